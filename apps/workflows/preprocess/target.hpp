#pragma once

#include <filesystem>
#include <string>

#include "numerus/preprocess/anatomy.hpp"
#include "workflows/fmri/cohort/raw_scans.hpp"

namespace numerus::app {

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
