#include "workflows/neuromarker/study/scans.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::neuromarker::study {
namespace {

std::vector<std::string> scanned_subjects(const CohortPlan& cohort) {
  std::vector<std::string> ids;
  for (const auto& subject :
       imaging::find_subjects(cohort.scans.bids_dir, cohort.scans.raw).subjects) {
    ids.push_back("sub-" + subject.label);
  }
  return ids;
}

/// Passes over those whom the study file excludes, since a damaged scan is a common reason.
app::CohortOptions without_excluded(const CohortPlan& cohort) {
  app::CohortOptions options = cohort.scans;
  if (cohort.exclude.empty()) return options;
  const std::vector<std::string> ids = scanned_subjects(cohort);
  const auto excluded = tables::match_ids(cohort.exclude, ids);
  for (std::size_t k = 0; k < ids.size(); ++k) {
    if (std::ranges::count(excluded, std::optional(k)) == 0) options.participants.push_back(ids[k]);
  }
  return options;
}

}  // namespace

void check_scans(const Cohort& cohort) {
  const std::vector<std::string> ids = scanned_subjects(cohort.plan);
  (void)cohort.table.column(cohort.id_column);
  if (std::ranges::count(cohort.find(ids), std::optional<std::size_t>()) == std::ssize(ids)) {
    throw InputError(
        {.file = cohort.plan.scans.bids_dir,
         .cause = fmt::format("none of its subjects ({}) has scores, whose IDs are like '{}'",
                              tables::list_some(ids, 3), cohort.people[0].id)});
  }
  for (const std::string& id : cohort.plan.exclude) {
    if (cohort.find({id})[0] || tables::match_ids({id}, ids)[0]) continue;
    throw InputError({.cause = fmt::format("exclude names '{}', who is not in the cohort", id)});
  }
  app::check_cohort(without_excluded(cohort.plan));
}

void make_connectomes(const CohortPlan& cohort, const app::Invocation& invocation) {
  app::CohortOptions options = without_excluded(cohort);
  app::run_cohort(options, invocation);
  if (options.participants.empty()) return;
  // Only a whole cohort ends with the group step by itself.
  options.participants.clear();
  options.sessions.clear();
  options.tasks.clear();
  options.level = app::AnalysisLevel::group;
  app::run_cohort(options, invocation);
}

}  // namespace numerus::neuromarker::study
