#pragma once

#include <filesystem>
#include <string>

#include "common/command.hpp"
#include "workflows/fmri/options.hpp"

namespace numerus::app {

struct OneRunOptions {
  /// A file that is left empty is looked for beside the scan, as fMRIPrep and HCP name it. A mask
  /// or confounds table named "none" is not.
  imaging::RunFiles files;
  FmriOptions fmri;
  std::filesystem::path out;
  bool json = false;
};

/// Writes one run's series, connectome and report, and returns the text for stdout.
[[nodiscard]] std::string write_connectome(const OneRunOptions& options,
                                           const Invocation& invocation);

}  // namespace numerus::app
