#pragma once

#include "common/slurm.hpp"
#include "workflows/fmri/cohort/run.hpp"
#include "workflows/fmri/cohort/run_set.hpp"

namespace numerus::app {

/// An array over the cohort's subjects, with memory for its largest scans, and then the group step.
[[nodiscard]] SlurmPlan slurm_plan(const CohortOptions& options, Invocation invocation,
                                   const imaging::Cohort& cohort, const ConnectomeMaker& maker);

/// Submits both jobs, and prints their IDs.
void submit_to_slurm(const SlurmPlan& plan, const CohortFolder& folder,
                     const std::filesystem::path& source, bool json);

}  // namespace numerus::app
