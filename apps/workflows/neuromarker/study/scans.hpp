#pragma once

#include "common/command.hpp"
#include "workflows/neuromarker/study/cohort.hpp"

// The cohorts that start from scans, through the workflow of `numerus fmri run`.
namespace numerus::neuromarker::study {

/// Throws InputError if a scan lacks a file or a column, or if the IDs do not fit the scans.
void check_scans(const Cohort& cohort);

/// Brings the connectomes up to date.
void make_connectomes(const CohortPlan& cohort, const app::Invocation& invocation);

}  // namespace numerus::neuromarker::study
