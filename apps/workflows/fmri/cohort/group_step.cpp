#include "workflows/fmri/cohort/group_step.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/provenance.hpp"
#include "numerus/core/error.hpp"
#include "workflows/fmri/cohort/group.hpp"
#include "workflows/fmri/resources.hpp"

namespace numerus::app {
namespace {

constexpr std::size_t most_messages = 20;

constexpr const char* group_remedy =
    "The group step changes no connectome. Give the option to the participant level.";

/// The group step takes results as they are, so an option that they were not made with would
/// quietly do nothing.
void check_options_were_used(const CohortOptions& options, const Group& group) {
  const auto defaults = option_texts(options_json(FmriOptions().resolve()));
  const imaging::CohortFilter filter = cohort_filter(options);
  const std::vector<const SetResult*> sets = group.sets();
  for (const auto& option : option_texts(options_json(options.fmri.resolve()))) {
    if (std::ranges::count(defaults, option) > 0) continue;
    const auto used = [&](const SetResult* set) {
      return std::ranges::count(set->summary.options, option) > 0;
    };
    const auto comparable = [&](const SetResult* set) {
      return set->status.state == StageState::done && filter.covers(set->name);
    };
    if (std::ranges::any_of(sets, used) || std::ranges::none_of(sets, comparable)) continue;
    throw InputError({.file = options.out_dir,
                      .cause = fmt::format("its results were not made with {} = {}", option.first,
                                           option.second),
                      .remedy = group_remedy});
  }
}

/// The same for an atlas or a list of nodes.
void check_atlas_was_used(const CohortOptions& options, const Group& group) {
  const GroupNodes& used = group.nodes;
  const FmriOptions& fmri = options.fmri;
  if (fmri.atlas.empty() && !fmri.atlas_options.nodes.empty()) {
    throw UsageError(fmt::format("--nodes needs --atlas. {}", group_remedy));
  }
  if (fmri.atlas.empty() || used.labels.empty()) return;
  std::string space;
  for (const SetResult* set : group.sets()) {
    if (set->kept() && fmri.atlas_options.transforms.empty() && fmri.atlas_options.space.empty())
      space = imaging::space_in_name(set->summary.connectome_file);
  }
  const imaging::Atlas atlas =
      imaging::load_atlas(find_atlas(fmri.atlas, space), fmri.atlas_options);
  bool same = atlas.nodes.size() == used.labels.size();
  for (std::size_t i = 0; same && i < atlas.nodes.size(); ++i) {
    const imaging::Node& node = atlas.nodes[i];
    // NaN on a surface, where the labels alone decide.
    const double shift_mm = arma::accu(arma::abs(
        arma::rowvec(node.centroid.data(), node.centroid.size()) - used.centroids.row(i)));
    same = std::to_string(node.label) == used.labels[i] && !(shift_mm > 1e-6);
  }
  if (same) return;
  throw InputError({.file = options.out_dir,
                    .cause = fmt::format("its results were not made with these {} of {}",
                                         counted(atlas.nodes.size(), "node"),
                                         atlas.header.file.filename().string()),
                    .remedy = group_remedy});
}

}  // namespace

void print_some(const std::vector<std::string>& messages) {
  for (std::size_t i = 0; i < std::min(messages.size(), most_messages); ++i) {
    fmt::print(stderr, "{}\n", messages[i]);
  }
  if (messages.size() <= most_messages) return;
  fmt::print(stderr, "And {} more, which the group's tables list.\n",
             messages.size() - most_messages);
}

Json run_group(const CohortOptions& options, const Invocation& invocation,
               const CohortFolder& folder) {
  const imaging::Cohort cohort = imaging::find_subjects(options.bids_dir, options.raw);
  GroupOutput out(folder.path());
  Group group = read_group(cohort, folder, options.jobs.threads);
  if (options.level == AnalysisLevel::group) check_options_were_used(options, group);
  measure_edges(group, folder, options.jobs.threads);
  if (options.level == AnalysisLevel::group) check_atlas_was_used(options, group);

  std::vector<std::filesystem::path> inputs;
  if (group.table) inputs.push_back(cohort.participants_table);
  for (const SetResult* set : group.sets()) {
    if (set->kept()) inputs.push_back(folder.path() / set->summary.connectome_file);
  }
  Json summary = group_json(group);
  summary["provenance"] = provenance(invocation, inputs, options.jobs.threads);
  const std::vector<std::string> input_columns = write_group_tables(group, out);
  group_report(group).command(invocation).write(out);
  out.write("summary.json", json_text(summary));
  out.commit_tables(input_columns);

  if (group.table) print_some(group.table->notes());
  print_some(group.notes);
  if (!options.json) {
    fmt::print("Kept {} of {}; participants.tsv says who and why.\nReport: {}\n",
               grouped(group.kept_subjects()), counted(group.subjects.size(), "subject"),
               (folder.path() / "report.html").string());
  }
  return summary;
}

void group_level(const CohortOptions& options, const Invocation& invocation,
                 const CohortFolder& folder) {
  for (const char* name : {"--shard", "--slurm", "--dry-run"}) {
    if (!invocation.given(name)) continue;
    throw UsageError(fmt::format("{} belongs to the participant level.", name));
  }
  if (!options.participants.empty() || !options.sessions.empty() || !options.tasks.empty()) {
    fmt::print(stderr, "The group step covers all results in the folder, whatever the filters.\n");
  }
  const Json summary = run_group(options, invocation, folder);
  if (options.json && !options.silent) fmt::print("{}", json_text(summary));
}

}  // namespace numerus::app
