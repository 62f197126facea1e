#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "common/jobs.hpp"
#include "workflows/fmri/cohort/folder.hpp"
#include "workflows/fmri/cohort/run_set.hpp"

namespace numerus::app {

struct CohortFailure {
  std::string name;  ///< Of the run set or the subject.
  std::string error;
};

/// The counts are of run sets.
struct ParticipantsResult {
  std::size_t processed = 0;
  std::size_t up_to_date = 0;
  std::vector<CohortFailure> failures;
  std::vector<std::string> notes;  ///< Sentences on exclusions and on what was set aside.
};

/// The participant level: brings the connectomes and pages of the cohort's subjects up to date.
/// Other subjects, and sessions and tasks that `filter` does not cover, are left alone.
///
/// The folder must have been created. Before any slow work, everything that is out of date leaves
/// the folder, the group's tables too.
[[nodiscard]] ParticipantsResult run_participants(const imaging::Cohort& cohort,
                                                  const imaging::CohortFilter& filter,
                                                  const ConnectomeMaker& maker,
                                                  const CohortFolder& folder,
                                                  const JobLimits& limits,
                                                  const Progress& progress = {});

}  // namespace numerus::app
