#pragma once

#include <filesystem>
#include <string>

#include "numerus/imaging/connectome.hpp"
#include "numerus/store/json.hpp"
#include "numerus/store/options.hpp"

namespace numerus::cohort {

/// The options that `fmri connectome` and `fmri run` share: all but a run's own files.
struct FmriOptions {
  std::filesystem::path atlas;
  imaging::AtlasOptions atlas_options;
  /// The text below, where there is any, takes the place of its band and motion limits.
  imaging::ConnectomeOptions connectome;
  std::string band;
  std::string fd_threshold;
  std::string max_motion;

  /// The options for the library. Throws UsageError if no run could use them.
  [[nodiscard]] imaging::ConnectomeOptions resolve() const;
  /// All that can change a result, but for the atlas's content. Results are cached under it.
  [[nodiscard]] Json settings() const;
};

void declare(OptionSet& set, FmriOptions& options);

/// The options that `fmri preprocess` and `fmri run` share.
struct PreprocessOptions {
  std::filesystem::path template_image;  ///< Empty, with an empty mask, is mni152.
  std::filesystem::path template_mask;
  std::string template_space;
  bool no_slice_timing = false;
  bool save_bold = false;

  bool operator==(const PreprocessOptions&) const = default;

  /// Text that changes when a result could, but for the template's content.
  [[nodiscard]] std::string settings() const;
};

void declare(OptionSet& set, PreprocessOptions& options);

}  // namespace numerus::cohort
