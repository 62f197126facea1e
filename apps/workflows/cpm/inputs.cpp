#include "workflows/cpm/inputs.hpp"

#include <algorithm>
#include <cmath>

#include <set>
#include <span>

#include <fmt/format.h>

#include "common/text.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/stats/anatomy.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/cohort.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/ids.hpp"
#include "workflows/cpm/overlap.hpp"
#include "workflows/cpm/undefined_edges.hpp"
#include "workflows/cpm/variables.hpp"

namespace numerus::workflows {
namespace {

using app::counted;
using tables::Member;
using tables::Table;

template <typename Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

std::optional<CpmVariables> read_variables(const CpmInputOptions& options,
                                           const tables::CohortFiles& cohort, bool optional) {
  if (optional && options.behavior.empty() && options.targets.empty()) return std::nullopt;
  if (options.behavior.empty() && cohort.participants_table.empty()) {
    throw InputError({.cause = "there are no scores to predict",
                      .remedy = "Name a table with --behavior, and its column with --target."});
  }
  tables::TableOptions reading = options.table;
  reading.threads = options.threads;
  const auto files =
      options.behavior.empty() ? std::vector{cohort.participants_table} : options.behavior;
  return CpmVariables(tables::read_tables(files, reading), options, cohort.participants_table);
}

tables::Roster make_roster(const tables::CohortFiles& cohort,
                           const std::optional<tables::ConnectomeStack>& stack,
                           const std::optional<CpmVariables>& variables,
                           const CpmInputOptions& options) {
  if (options.roster) return *options.roster;
  const tables::MatchOptions matching = {options.table.id, options.id_pattern, options.session};
  if (!variables) {
    return stack ? tables::list_stack(*stack, options.subjects, matching)
                 : tables::list_cohort(cohort, matching);
  }
  return stack ? tables::match_stack(*stack, options.subjects, variables->table(), matching)
               : tables::match_cohort(cohort, variables->table(), matching);
}

/// Sets the subjects and their variables.
void set_subjects(const std::vector<Member>& members, const std::optional<CpmVariables>& variables,
                  const CpmInputOptions& options, CpmInputs& inputs) {
  inputs.subjects.clear();
  inputs.sessions.clear();
  for (const Member& member : members) {
    inputs.subjects.push_back(member.id);
    if (options.session == "each") inputs.sessions.push_back(member.session);
  }
  if (variables) variables->fill(members, inputs);
  if (members.empty()) throw InputError({.cause = "no subject is left"});
}

tables::Connectomes read_edges(std::optional<tables::ConnectomeStack>& stack,
                               std::span<const Member> members,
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

/// Keeps some subjects and edges, and takes the others off `members`.
void keep_only(const Complete& complete, std::vector<Member>& members, CpmInputs& inputs) {
  const auto edges = arma::conv_to<arma::uvec>::from(complete.edges);
  if (edges.n_elem == inputs.edges.n_cols && edges.is_sorted() && complete.dropped.empty()) return;
  require_memory(sizeof(double) * complete.subjects.size() * edges.n_elem,
                 "a copy of the edges that are kept");
  inputs.edge_nodes = inputs.edge_nodes.rows(edges).eval();
  inputs.edges =
      inputs.edges.submat(arma::conv_to<arma::uvec>::from(complete.subjects), edges).eval();
  append(inputs.dropped_subjects, complete.dropped);
  std::vector<Member> kept;
  kept.reserve(complete.subjects.size());
  for (const std::size_t i : complete.subjects) kept.push_back(members[i]);
  members = std::move(kept);
}

void keep_complete(const CpmInputOptions& options, std::vector<Member>& members,
                   CpmInputs& inputs) {
  const Complete complete = find_complete(inputs.edges, inputs.edge_nodes, inputs.subjects,
                                          options.missing, options.max_missing_nodes);
  inputs.dropped_edges = inputs.edges.n_cols - complete.edges.size();
  keep_only(complete, members, inputs);
  const arma::uvec degrees =
      stats::node_degrees(inputs.edge_nodes, arma::regspace<arma::uvec>(0, inputs.edges.n_cols - 1),
                          inputs.node_labels.size());
  inputs.dropped_nodes = arma::conv_to<std::vector<std::size_t>>::from(arma::find(degrees == 0));
}

bool is_named_z(const CpmInputOptions& options, const tables::CohortFiles& cohort) {
  const std::string name = std::filesystem::path(cohort.files[0]).filename();
  return tables::bids_entity(name, "stat") == "fisherz" && options.timeseries.empty();
}

/// In real connectomes about one z in a hundred passes 1. A few show too little: the next cohort of
/// that kind may have none.
EdgeScale scale_of(const arma::mat& edges) {
  const auto beyond = std::ranges::count_if(edges, [](double z) { return std::abs(z) > 1; });
  if (beyond == 0) return EdgeScale::may_be_r;
  return beyond > 10 + 1e-4 * edges.n_elem ? EdgeScale::z : EdgeScale::unclear;
}

/// One text file whose array is square is one subject, whom only a fitted model can use.
bool is_one_matrix(const std::string& file) {
  constexpr std::uintmax_t largest_bytes = 200 << 20;
  const std::filesystem::path path = tables::source_file(file);
  if (!is_regular_file(path) || file_size(path) > largest_bytes || path.extension() == ".npy" ||
      path.extension() == ".mat")
    return false;
  return tables::read_array(file).values.is_square();
}

void read_nodes(const CpmInputOptions& options, const tables::CohortFiles& cohort,
                CpmInputs& inputs) {
  const std::string name = std::filesystem::path(cohort.files[0]).filename();
  inputs.atlas =
      tables::bids_entity(name, "atlas").value_or(tables::bids_entity(name, "seg").value_or(""));
  const std::string& file = options.node_table.empty() ? cohort.nodes_table : options.node_table;
  if (!file.empty()) {
    inputs.nodes = tables::read_node_table(file, inputs.node_labels, options.network_column);
  } else if (!options.network_column.empty()) {
    throw InputError(
        {.cause = "--network-column needs a node table", .remedy = "Name it with --node-table."});
  }
  if (!options.node_table.empty() && inputs.nodes.divisions.empty()) {
    inputs.nodes.notes.emplace_back(
        "The node table gives no hemisphere, lobe, network or centroid, so there is no anatomy.");
  }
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

/// An ID on two rows is one person only where the table lists sessions.
auto table_places(const Table& table, const std::string& sheet,
                  const std::vector<Member>& members) {
  const bool has_sessions = table.find("session_id").has_value();
  decltype(CpmInputs::table_places) places;
  for (const Member& member : members) {
    places.emplace_back(table.file(member.row),
                        fmt::format("{}\n{}\n{}", sheet, member.id,
                                    has_sessions ? 0 : table.original_row(member.row)));
  }
  return places;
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
  if (!options.timeseries.empty() && options.edge_order != tables::EdgeOrder::automatic) {
    throw InputError({.cause = "--edge-order applies to rows of edges, not to time series"});
  }
  if (!is_stack && !options.subjects.empty()) {
    throw InputError(
        {.cause = "--subjects applies to a stack: files are matched by the IDs in their names",
         .remedy = "To use only some subjects, filter the table with --where."});
  }
}

}  // namespace

std::size_t CpmInputs::people() const {
  std::set<std::string> distinct;
  for (const std::string& id : subjects) distinct.insert(tables::split_visit(id).person);
  return distinct.size();
}

CpmInputs read_cpm_inputs(const CpmInputOptions& options, const EdgeChoice& needed) {
  if (options.connectomes.empty() == options.timeseries.empty()) {
    throw InputError({.cause = "CPM needs either --connectomes or --timeseries"});
  }
  const bool series = !options.timeseries.empty();
  tables::CohortFiles cohort = tables::find_cohort_files(
      series ? options.timeseries : options.connectomes, series, options.filters);
  if (needed && cohort.is_stack && options.layout == tables::Layout::automatic)
    cohort.is_stack = !is_one_matrix(cohort.files[0]);
  check_options(options, cohort.is_stack);
  const std::optional<CpmVariables> variables = read_variables(options, cohort, needed != nullptr);
  const Table* table = variables ? &variables->table() : nullptr;

  const bool named_z = is_named_z(options, cohort);
  const tables::ConnectomeOptions reading = {
      .timeseries = series,
      .layout = options.layout,
      .fisher = named_z && options.fisher == tables::Fisher::automatic ? tables::Fisher::no
                                                                       : options.fisher,
      .threads = options.threads,
      .progress = options.progress,
      .working_bytes_per_value = options.working_bytes_per_value,
      // An edge's nodes, and its results unless a model is only applied.
      .working_bytes_per_edge = needed ? 24.0 : 80.0,
      .edge_order = options.edge_order};
  std::optional<tables::ConnectomeStack> stack;
  if (cohort.is_stack) {
    stack.emplace(cohort.files[0], reading,
                  table ? std::vector{table->row_count(), table->original_row_count()}
                        : options.likely_subjects);
  }
  tables::Roster roster = make_roster(cohort, stack, variables, options);
  std::vector<Member>& members = roster.members;
  CpmInputs inputs = {.dropped_subjects = roster.left_out, .unmatched_rows = roster.unmatched_rows};
  if (variables) variables->drop_incomplete(members, inputs.dropped_subjects);
  // Once before the slow reading, and again after it, which may cost subjects.
  set_subjects(members, variables, options, inputs);

  std::vector<std::string> sources = stack ? cohort.files : std::vector<std::string>();
  for (const Member& member : members) {
    for (const std::string& file : files_of(member))
      append(sources, {file, series ? tables::outliers_file(file) : ""});
  }
  const std::size_t count = std::min(members.size(), options.outline ? 10 : members.size());
  tables::Connectomes connectomes = read_edges(stack, std::span(members).first(count), reading);
  inputs.is_stack = cohort.is_stack;
  inputs.has_ids = roster.has_ids;
  inputs.edges = std::move(connectomes.edges);
  inputs.node_labels = connectomes.node_labels;
  inputs.edge_nodes = tables::edge_nodes(inputs.node_labels.size());
  inputs.fisher_transformed = connectomes.fisher_transformed;
  inputs.scale = named_z || inputs.fisher_transformed ? EdgeScale::z : scale_of(inputs.edges);
  read_nodes(options, cohort, inputs);
  if (needed) {
    keep_only(find_needed(inputs.edges, needed(inputs), inputs.subjects, options.missing), members,
              inputs);
  } else if (!options.outline) {
    keep_complete(options, members, inputs);
  }
  set_subjects(members, variables, options, inputs);
  if (!needed && !options.outline) refuse_copies(inputs);

  for (const Member& member : members) {
    for (const std::string& file : stack ? cohort.files : files_of(member)) {
      inputs.matches.push_back({member.id, file});
      if (table == nullptr) continue;
      inputs.matches.back().table_file = table->file(member.row);
      inputs.matches.back().table_row = table->original_row(member.row) + 1;
    }
  }
  if (!options.permutation_file.empty()) {
    inputs.permutations = read_permutations(options.permutation_file, members.size());
  }
  if (table != nullptr) {
    inputs.table_places = table_places(*table, options.table.sheet, members);
    inputs.notes = table->notes();
    append(sources, table->files());
  }
  append(inputs.notes, roster.notes);
  append(inputs.notes, connectomes.notes);
  if (!needed) append(inputs.notes, inputs.nodes.notes);
  append(sources, {options.subjects, options.permutation_file, options.node_table,
                   cohort.participants_table, cohort.nodes_table});
  set_files(sources, inputs);
  return inputs;
}

}  // namespace numerus::workflows
