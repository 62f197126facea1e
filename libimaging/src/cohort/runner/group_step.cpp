#include <algorithm>
#include <cstdio>
#include <fstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cohort/runner/levels.hpp"
#include "numerus/cohort/group.hpp"
#include "numerus/cohort/resources.hpp"
#include "numerus/core/error.hpp"
#include "numerus/store/provenance.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::cohort {
namespace {

constexpr const char* group_remedy =
    "The group step changes no connectome. Give the option to the participant level.";

/// The group step takes results as they are, so an option that they were not made with would
/// quietly do nothing.
void check_options_were_used(const CohortOptions& options, const Group& group) {
  const auto defaults = option_texts(FmriOptions().settings());
  const imaging::CohortFilter filter = cohort_filter(options);
  const std::vector<const SetResult*> sets = group.sets();
  for (const auto& option : option_texts(options.fmri.settings())) {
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
    throw UsageError(fmt::format("[[nodes]] needs [[atlas]]. {}", group_remedy));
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

Result summarize_group(const CohortOptions& options, const Illustrator& illustrator,
                       bool checks_options) {
  const CohortFolder folder = open_folder(options);
  const imaging::Cohort cohort = imaging::find_subjects(options.bids_dir, options.raw);
  GroupOutput out(folder.path(), options.tell);
  Group group = read_group(cohort, folder, options.limits.threads);
  if (checks_options) check_options_were_used(options, group);
  measure_edges(group, folder, options.limits.threads);
  if (checks_options) check_atlas_was_used(options, group);

  std::vector<std::filesystem::path> inputs;
  if (group.table) inputs.push_back(cohort.participants_table);
  for (const SetResult* set : group.sets()) {
    if (set->kept()) inputs.push_back(folder.path() / set->summary.connectome_file);
  }
  Result summary;
  const std::vector<std::string> input_columns = describe_group(group, out, summary);
  const Invocation invocation =
      options.invocation.value_or(Invocation{.options = resolve_options(options)});
  summary.summary.value("provenance", provenance(invocation, inputs, options.limits.threads));
  summary.write(out);
  illustrator.write_group_report(group, invocation, out);
  out.write("summary.json", json_text(summary.json()));
  out.commit_tables(input_columns);
  return summary;
}

Result run_group(const CohortOptions& options, const Illustrator& illustrator) {
  return summarize_group(options, illustrator, true);
}

namespace fs = std::filesystem;

GroupOutput::GroupOutput(const fs::path& folder, const decltype(OutputOptions::tell)& tell)
    : OutputFolder(folder, {.command = "numerus fmri run",
                            .names = {"participants.tsv", "connectomes.tsv", "runs.tsv",
                                      "nodes.tsv", "report.html", "summary.json"},
                            .wait = true,
                            .tell = tell}),
      copy_(folder / ".numerus/participants.tsv"),
      columns_(folder / ".numerus/input_columns.txt") {
  const fs::path table = folder / "participants.tsv";
  if (!fs::exists(table)) return;
  // A table that cannot be read is refused while it is still in its place.
  (void)tables::read_table(table).column("participant_id");
  tables::write_file(copy_, tables::read_file(table));
}

std::optional<tables::Table> GroupOutput::earlier_table() const {
  if (!fs::exists(copy_)) return std::nullopt;
  return tables::read_table(copy_);
}

std::vector<std::string> GroupOutput::earlier_input_columns() const {
  std::vector<std::string> names;
  std::ifstream lines(columns_);
  for (std::string name; std::getline(lines, name);) names.push_back(name);
  return names;
}

void GroupOutput::commit_tables(const std::vector<std::string>& input_columns) {
  commit();
  tables::write_file(columns_, fmt::format("{}\n", fmt::join(input_columns, "\n")));
  fs::remove(copy_);
}

}  // namespace numerus::cohort
