#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/command.hpp"
#include "common/job_options.hpp"
#include "numerus/imaging/cohort.hpp"
#include "workflows/fmri/cohort/folder.hpp"
#include "workflows/fmri/options.hpp"
#include "workflows/fmri/preprocess/target.hpp"

namespace numerus::app {

enum class AnalysisLevel { participant, group };

/// The options of `numerus fmri run`.
struct CohortOptions {
  std::filesystem::path bids_dir;
  std::filesystem::path out_dir;
  AnalysisLevel level = AnalysisLevel::participant;
  std::vector<std::string> participants, sessions, tasks;
  std::string space;
  std::vector<std::string> filters;  ///< KEY=VALUE.
  FmriOptions fmri;
  bool raw = false;  ///< Takes raw scans even if there are preprocessed ones.
  PreprocessOptions preprocess;
  std::vector<std::string> t1_filters;  ///< KEY=VALUE.
  JobOptions jobs;
  bool json = false;
  bool silent = false;  ///< With `json`, leaves stdout to the study that the run is a step of.
};

/// The scans that the options choose. Throws UsageError for a bad --filter.
[[nodiscard]] imaging::CohortFilter cohort_filter(const CohortOptions& options);

/// Runs a level, or submits or describes it, and prints the outcome. The participant level of a
/// whole cohort ends with the group step.
///
/// Throws InputError at the end if any subject failed.
void run_cohort(const CohortOptions& options, const Invocation& invocation);

/// Throws InputError for the first file or column that the participant level would miss. Reads no
/// volume and writes nothing.
void check_cohort(const CohortOptions& options);

}  // namespace numerus::app
