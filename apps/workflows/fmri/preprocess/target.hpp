#pragma once

#include <filesystem>
#include <string>

#include "common/command.hpp"
#include "numerus/preprocess/anatomy.hpp"

namespace numerus::app {

/// The options that `fmri preprocess` and `fmri run` share.
struct PreprocessOptions {
  std::filesystem::path template_image;  ///< Empty, with an empty mask, is mni152.
  std::filesystem::path template_mask;
  std::string template_space;
  bool no_slice_timing = false;
  bool save_bold = false;

  bool operator==(const PreprocessOptions&) const = default;
};

void add_preprocess_options(Command& command, PreprocessOptions& options);

/// The template that the options chose.
struct Target {
  explicit Target(const PreprocessOptions& options);

  std::filesystem::path image_file;
  std::filesystem::path mask_file;
  std::string space;  ///< Empty if unknown.
  preprocess::Template loaded;

  [[nodiscard]] std::string label() const { return space.empty() ? "template" : space; }
};

}  // namespace numerus::app
