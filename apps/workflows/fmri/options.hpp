#pragma once

#include <filesystem>
#include <string>

#include "common/command.hpp"
#include "common/json.hpp"
#include "numerus/imaging/connectome.hpp"

namespace numerus::app {

/// The options that `fmri connectome` and `fmri run` share: all but a run's own files.
struct FmriOptions {
  std::filesystem::path atlas;
  imaging::AtlasOptions atlas_options;
  /// Its band and motion limits are typed as the text below; resolve() reads them.
  imaging::ConnectomeOptions connectome;
  std::string band;
  std::string fd_threshold;
  std::string max_motion;

  /// The options for the library. Throws UsageError if no run could use them.
  [[nodiscard]] imaging::ConnectomeOptions resolve() const;
};

/// Declares the options, --atlas among them (not as required), but not --threads, --out or --json.
void add_fmri_options(Command& command, FmriOptions& options);

/// Everything in `options` that can change a result, in a fixed order.
[[nodiscard]] Json options_json(const imaging::ConnectomeOptions& options);

}  // namespace numerus::app
