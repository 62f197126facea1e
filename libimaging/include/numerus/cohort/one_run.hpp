#pragma once

#include <filesystem>
#include <string>

#include "numerus/cohort/options.hpp"
#include "numerus/store/options.hpp"
#include "numerus/store/result.hpp"

namespace numerus::cohort {

struct OneRunOptions {
  /// A file that is left empty is looked for beside the scan, as fMRIPrep and HCP name it. A mask
  /// or confounds table named "none" is not.
  imaging::RunFiles files;
  FmriOptions fmri;
};

void declare(OptionSet& set, OneRunOptions& options);

/// All that is known before a volume is read.
struct ScanInputs {
  imaging::ConnectomeOptions options;
  imaging::RunFiles files;
  imaging::Atlas atlas;
  std::vector<std::pair<std::string, std::filesystem::path>> roles;  ///< What each file is for.
};

[[nodiscard]] ScanInputs find_scan_inputs(const OneRunOptions& options);

struct ScanConnectome : Result {
  imaging::RunResult run;
};

/// Throws InputError if the run is excluded.
[[nodiscard]] ScanConnectome make_connectome(const OneRunOptions& options, const ScanInputs& inputs,
                                             const Progress& progress = {});

[[nodiscard]] inline ScanConnectome make_connectome(const OneRunOptions& options) {
  return make_connectome(options, find_scan_inputs(options));
}

}  // namespace numerus::cohort
