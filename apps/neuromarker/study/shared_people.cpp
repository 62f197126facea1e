// One person in the discovery cohort and in another, as the files show before any is read.

#include <filesystem>

#include <fmt/format.h>

#include "neuromarker/study/cohort.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::neuromarker::study {
namespace {

std::string real_path(const std::filesystem::path& path) {
  std::error_code unknown;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, unknown);
  return unknown ? path : real;
}

/// Within one source, an ID is one person, whatever the session or run.
std::string connectome_source(const CohortPlan& plan) {
  if (plan.has_scans()) return real_path(plan.scans.bids_dir);
  std::string source = plan.inputs.id_pattern;
  for (const auto* paths : {&plan.inputs.connectomes, &plan.inputs.timeseries}) {
    for (const std::string& path : *paths) source += '\n' + real_path(path);
  }
  return source;
}

std::string score_source(const Cohort& cohort, std::size_t person) {
  if (cohort.fits) return cohort.people[person].trials_hash;
  return fmt::format("{}\n{}\n{}", real_path(cohort.table.file(person)),
                     cohort.plan.inputs.table.sheet, cohort.table.original_row(person));
}

}  // namespace

void refuse_shared_people(const Cohort& discovery, Cohort& cohort) {
  auto ids = collect<std::string>(
      cohort.analyzed, [&](const arma::uword person) { return cohort.people[person].id; });
  const auto namesakes = discovery.find(ids);
  const bool same_source = connectome_source(discovery.plan) == connectome_source(cohort.plan);
  std::vector<std::string> shared;
  std::vector<std::string> same_id;
  for (std::size_t k = 0; k < ids.size(); ++k) {
    const std::optional<std::size_t> other = namesakes[k];
    if (!other || discovery.people[*other].fate != Fate::analyzed) continue;
    const std::string scores = score_source(cohort, cohort.analyzed[k]);
    const bool same_scores = !scores.empty() && scores == score_source(discovery, *other);
    (same_source || same_scores ? shared : same_id).push_back(ids[k]);
  }
  if (!shared.empty()) {
    throw InputError(
        {.cause = fmt::format("it shares {} with the discovery cohort: {}",
                              counted(shared.size(), "participant"), tables::list_some(shared)),
         .remedy =
             "Only other people can validate a network. Separate them with where or exclude."});
  }
  if (same_id.empty() || !cohort.table.find(cohort.id_column)) return;
  cohort.notes.push_back(
      fmt::format("The discovery cohort has {} of these IDs too ({}), with other data. They were "
                  "taken as other people; "
                  "if they were only tested again, this is no validation.",
                  same_id.size(), tables::list_some(same_id, 3)));
}

}  // namespace numerus::neuromarker::study
