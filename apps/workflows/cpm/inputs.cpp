#include "workflows/cpm/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "common/text.hpp"
#include "numerus/stats/cpm.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/cohort.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"
#include "workflows/cpm/undefined_edges.hpp"

namespace numerus::workflows {
namespace {

using app::counted;
using tables::Member;
using tables::Table;

template <typename Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

Table rows_of(const Table& table, const std::vector<Member>& members) {
  std::vector<std::size_t> rows(members.size());
  std::ranges::transform(members, rows.begin(), &Member::row);
  return table.select_rows(rows);
}

Table read_behavior(const CpmInputOptions& options, const tables::CohortFiles& cohort) {
  tables::TableOptions table = options.table;
  table.threads = options.threads;
  if (!options.behavior.empty()) return tables::read_tables(options.behavior, table);
  if (!cohort.participants_table.empty())
    return tables::read_table(cohort.participants_table, table);
  throw InputError({.cause = "there are no scores to predict",
                    .remedy = "Name a table with --behavior, and its column with --target."});
}

std::size_t target_column(const Table& table, const CpmInputOptions& options) {
  if (!options.target.empty() || table.column_count() == 1) return table.column(options.target);
  throw InputError({.file = table.file(0),
                    .cause = "the table has several columns",
                    .remedy = fmt::format("Name the score with --target: one of {}.",
                                          tables::list_some(table.names(), 20))});
}

/// Moves those without a score or a fold to the dropped subjects.
void drop_incomplete(std::vector<Member>& members, const Table& table, std::size_t target,
                     std::optional<std::size_t> fold, CpmInputs& inputs) {
  const arma::vec scores = rows_of(table, members).scores(target);
  std::vector<Member> kept;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (std::isnan(scores[i])) {
      inputs.dropped_subjects.push_back({members[i].id, "no score"});
    } else if (fold && table.is_missing(members[i].row, *fold)) {
      inputs.dropped_subjects.push_back({members[i].id, "no fold"});
    } else {
      kept.push_back(std::move(members[i]));
    }
  }
  members = std::move(kept);
}

/// The scores of the members, if CPM can run on them.
arma::vec usable_scores(const Table& table, const std::vector<Member>& members, std::size_t target,
                        const std::vector<DroppedSubject>& dropped) {
  constexpr std::size_t fewest = stats::cpm_min_training_subjects + 1;
  if (members.size() < fewest) {
    std::vector<std::string> reasons;
    reasons.reserve(dropped.size());
    for (const auto& [subject, reason] : dropped)
      reasons.push_back(fmt::format("{} ({})", subject, reason));
    throw InputError(
        {.cause = fmt::format(
             "too few subjects: {} with both a connectome and a score, where CPM needs at least {}",
             members.size(), fewest),
         .remedy =
             reasons.empty() ? "" : fmt::format("Left out: {}.", tables::list_some(reasons))});
  }
  arma::vec scores = rows_of(table, members).numbers(target);
  if (scores.min() < scores.max()) return scores;
  throw InputError({.file = table.file(members[0].row),
                    .place = fmt::format("column '{}'", table.name(target)),
                    .cause = fmt::format("the score is constant: all {} have {}",
                                         counted(scores.n_elem, "subject"), scores[0]),
                    .remedy = "Pick another --target."});
}

tables::Connectomes read_edges(std::optional<tables::ConnectomeStack>& stack,
                               const std::vector<Member>& members,
                               const tables::ConnectomeOptions& options) {
  if (stack) {
    std::vector<std::size_t> positions(members.size());
    std::ranges::transform(members, positions.begin(), &Member::position);
    return stack->read(positions);
  }
  std::vector<tables::SubjectFiles> files(members.size());
  std::ranges::transform(members, files.begin(), &Member::files);
  return tables::read_connectomes(files, options);
}

/// Sets the edges, and takes those who lack too many off `members`.
void keep_complete(arma::mat all_edges, const CpmInputOptions& options,
                   std::vector<Member>& members, CpmInputs& inputs) {
  const arma::umat pairs = tables::edge_nodes(inputs.node_labels.size());
  std::vector<std::string> ids(members.size());
  std::ranges::transform(members, ids.begin(), &Member::id);
  const Complete complete =
      find_complete(all_edges, pairs, ids, options.missing, options.max_missing_nodes);
  const auto subjects = arma::conv_to<arma::uvec>::from(complete.subjects);
  const auto edges = arma::conv_to<arma::uvec>::from(complete.edges);
  inputs.dropped_edges = pairs.n_rows - edges.n_elem;
  inputs.edge_nodes = pairs.rows(edges);
  if (inputs.dropped_edges == 0 && complete.dropped.empty()) {
    inputs.edges = std::move(all_edges);
    return;
  }
  inputs.edges = all_edges.submat(subjects, edges);
  append(inputs.dropped_subjects, complete.dropped);
  std::vector<Member> kept;
  kept.reserve(complete.subjects.size());
  for (const std::size_t i : complete.subjects) kept.push_back(members[i]);
  members = std::move(kept);
  const std::set<std::size_t> connected(inputs.edge_nodes.begin(), inputs.edge_nodes.end());
  for (std::size_t node = 0; node < inputs.node_labels.size(); ++node) {
    if (!connected.contains(node)) inputs.dropped_nodes.push_back(node);
  }
}

void set_folds(const Table& rows, std::size_t column, CpmInputs& inputs) {
  const tables::Categories folds = rows.categories(column);
  if (folds.levels.size() < 2) {
    throw rows.error(0, column, "every subject is in the same fold",
                     "A fold column needs two or more values.");
  }
  inputs.fold_labels = folds.levels;
  inputs.folds = arma::conv_to<arma::uvec>::from(folds.codes);
}

arma::umat read_permutations(const std::string& file, std::size_t subjects) {
  arma::mat lines = tables::read_array(file).values;
  if (lines.n_cols == 1) arma::inplace_trans(lines);
  if (lines.n_cols != subjects) {
    throw InputError(
        {.file = file,
         .cause = fmt::format("a permutation has {}, but {} are used",
                              counted(lines.n_cols, "number"), counted(subjects, "subject")),
         .remedy = "Write one permutation a line, of the subjects who are not left out."});
  }
  arma::umat permutations(subjects, lines.n_rows);
  for (std::size_t line = 0; line < lines.n_rows; ++line) {
    std::vector<bool> used(subjects + 1);
    for (std::size_t k = 0; k < subjects; ++k) {
      const double value = lines.at(line, k);
      const bool in_range = value >= 1 && value <= subjects && value == std::trunc(value);
      if (!in_range || used[static_cast<std::size_t>(value)]) {
        throw InputError(
            {.file = file,
             .place = fmt::format("permutation {}", line + 1),
             .cause = fmt::format("{} {}", value, in_range ? "appears twice" : "is not a subject"),
             .remedy = fmt::format("A line holds each of 1 to {} once; subjects count from 1.",
                                   subjects)});
      }
      used[static_cast<std::size_t>(value)] = true;
      permutations.at(k, line) = static_cast<arma::uword>(value) - 1;
    }
  }
  return permutations;
}

std::vector<std::string> files_of(const Member& member) {
  std::vector<std::string> files;
  for (const std::vector<std::string>& runs : member.files) append(files, runs);
  return files;
}

void set_files(const std::vector<std::string>& sources, CpmInputs& inputs) {
  std::set<std::filesystem::path> seen = {""};
  for (const std::string& source : sources) {
    const std::filesystem::path file = tables::source_file(source);
    if (seen.insert(file).second) inputs.files.push_back(file);
  }
}

void check_options(const CpmInputOptions& options, bool is_stack) {
  if (is_stack && (!options.session.empty() || !options.id_pattern.empty())) {
    throw InputError(
        {.cause = "--session and --id-pattern apply to files of one subject each, not to a stack"});
  }
  if (!is_stack && !options.subjects.empty()) {
    throw InputError(
        {.cause = "--subjects applies to a stack: files are matched by the IDs in their names",
         .remedy = "To use only some subjects, filter the table with --where."});
  }
}

}  // namespace

CpmInputs read_cpm_inputs(const CpmInputOptions& options) {
  if (options.connectomes.empty() == options.timeseries.empty()) {
    throw InputError({.cause = "CPM needs either --connectomes or --timeseries"});
  }
  const bool series = !options.timeseries.empty();
  const tables::CohortFiles cohort = tables::find_cohort_files(
      series ? options.timeseries : options.connectomes, series, options.filters);
  check_options(options, cohort.is_stack);
  const Table table = read_behavior(options, cohort);
  const std::size_t target = target_column(table, options);
  std::optional<std::size_t> fold;
  if (!options.fold_column.empty()) fold = table.column(options.fold_column);

  const tables::ConnectomeOptions reading = {series, options.layout, options.fisher,
                                             options.threads, options.progress};
  const tables::MatchOptions matching = {options.table.id, options.id_pattern, options.session};
  std::optional<tables::ConnectomeStack> stack;
  if (cohort.is_stack)
    stack.emplace(cohort.files[0], reading,
                  std::vector{table.row_count(), table.original_row_count()});
  tables::Roster roster = stack ? tables::match_stack(*stack, options.subjects, table, matching)
                                : tables::match_cohort(cohort, table, matching);
  std::vector<Member>& members = roster.members;
  CpmInputs inputs = {.target = table.name(target),
                      .dropped_subjects = roster.left_out,
                      .unmatched_rows = roster.unmatched_rows};
  drop_incomplete(members, table, target, fold, inputs);
  // Once before the slow reading, and again after it, which may cost subjects.
  inputs.scores = usable_scores(table, members, target, inputs.dropped_subjects);

  std::vector<std::string> sources = stack ? cohort.files : std::vector<std::string>();
  for (const Member& member : members) append(sources, files_of(member));
  tables::Connectomes connectomes = read_edges(stack, members, reading);
  inputs.node_labels = connectomes.node_labels;
  inputs.fisher_transformed = connectomes.fisher_transformed;
  keep_complete(std::move(connectomes.edges), options, members, inputs);
  inputs.scores = usable_scores(table, members, target, inputs.dropped_subjects);

  for (const Member& member : members) {
    inputs.subjects.push_back(member.id);
    for (const std::string& file : stack ? cohort.files : files_of(member)) {
      inputs.matches.push_back(
          {member.id, file, table.file(member.row), table.original_row(member.row) + 1});
    }
  }
  if (fold) set_folds(rows_of(table, members), *fold, inputs);
  if (!options.permutation_file.empty())
    inputs.permutations = read_permutations(options.permutation_file, members.size());
  if (!cohort.nodes_table.empty())
    inputs.node_names = tables::read_node_names(cohort.nodes_table, inputs.node_labels);
  inputs.notes = table.notes();
  append(inputs.notes, roster.notes);
  append(inputs.notes, connectomes.notes);
  append(sources, table.files());
  append(sources, {options.subjects, options.permutation_file, cohort.participants_table,
                   cohort.nodes_table});
  set_files(sources, inputs);
  return inputs;
}

}  // namespace numerus::workflows
