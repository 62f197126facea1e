#include "neuromarker/study/cohort.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/output.hpp"
#include "fmri/commands.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"
#include "report/fmri/illustrator.hpp"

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
cohort::CohortOptions without_excluded(const CohortPlan& cohort) {
  cohort::CohortOptions options = cohort.scans;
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
  cohort::CohortJob(without_excluded(cohort.plan)).check();
}

void make_connectomes(const CohortPlan& cohort, const Invocation& invocation, bool quiet) {
  cohort::CohortOptions options = without_excluded(cohort);
  options.invocation = invocation;
  options.tell = app::warner();
  const app::ReportIllustrator illustrator;
  const cohort::CohortJob job(options, illustrator);
  if (!quiet) app::print("{}: {}\n", cohort.name, job.overview());
  app::print_some(job.scans().notes);
  app::refuse_failures(app::participant_level(job, options.out_dir, quiet));
  // Only a whole cohort ends with the group step by itself.
  if (!options.participants.empty())
    app::print_group(run_group(options, illustrator), options.out_dir, quiet);
  if (!quiet) app::print("\n");
}

}  // namespace numerus::neuromarker::study
