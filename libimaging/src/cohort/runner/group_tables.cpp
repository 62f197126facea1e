#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cohort/runner/levels.hpp"
#include "numerus/cohort/group.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::cohort {

namespace {

std::string session_id(const SetResult& set) {
  const std::string label = set.name.value("ses");
  return label.empty() ? "" : "ses-" + label;
}

std::vector<std::string> with_scores(std::vector<std::string> names,
                                     std::span<const FitScoreColumn> scores) {
  for (const FitScoreColumn& score : scores) names.emplace_back(score.name);
  return names;
}

/// The last participants.tsv, which may hold what no other file does.
class EarlierTable {
 public:
  explicit EarlierTable(std::optional<tables::Table> table) : table_(std::move(table)) {
    if (!table_) return;
    const std::size_t id = table_->column("participant_id");
    const auto session = table_->find("session_id");
    for (std::size_t row = 0; row < table_->row_count(); ++row) {
      auto [person, visit] = tables::split_visit(std::string(table_->text(row, id)));
      if (session && !table_->is_missing(row, *session)) visit = table_->text(row, *session);
      rows_[tables::loose_id(person)].emplace(visit.substr(visit.starts_with("ses-") ? 4 : 0), row);
    }
  }

  [[nodiscard]] std::vector<std::string> names_but(const std::vector<std::string>& taken) const {
    std::vector<std::string> names = table_ ? table_->names() : std::vector<std::string>();
    for (const std::string& name : taken) {
      if (const auto column = table_ ? table_->find(name) : std::nullopt)
        std::erase(names, table_->name(*column));
    }
    return names;
  }

  /// A subject's rows by visit.
  [[nodiscard]] std::map<std::string, std::size_t> rows(const std::string& label) const {
    const auto own = rows_.find(tables::loose_id(tables::split_visit(label).person));
    return own == rows_.end() ? std::map<std::string, std::size_t>() : own->second;
  }

  [[nodiscard]] std::string_view cell(std::optional<std::size_t> row,
                                      const std::string& name) const {
    const auto column = row ? table_->find(name) : std::nullopt;
    return column ? table_->text(*row, *column) : "";
  }

 private:
  std::optional<tables::Table> table_;
  std::map<std::string, std::map<std::string, std::size_t>> rows_;
};

/// The row of a visit, or else the one that serves them all.
std::optional<std::size_t> row_of(const std::map<std::string, std::size_t>& rows,
                                  const std::string& visit) {
  for (const std::string& wanted : {visit, std::string()}) {
    for (const auto& [own, row] : rows) {
      if (tables::session_key(own) == tables::session_key(wanted)) return row;
    }
  }
  return std::nullopt;
}

/// The visits that either table has a row for; one without a name if there are none.
std::vector<std::string> visits_of(const GroupSubject& subject, const EarlierTable& earlier) {
  if (!tables::split_visit(subject.label).session.empty()) return {""};
  std::map<std::string, std::string> visits;
  for (const auto& rows : {subject.table_rows, earlier.rows(subject.label)}) {
    for (const auto& row : rows) visits.emplace(tables::session_key(row.first), row.first);
  }
  std::vector<std::string> labels;
  for (const auto& [key, label] : visits) {
    if (!key.empty()) labels.push_back(label);
  }
  return labels.empty() ? std::vector<std::string>(1) : labels;
}

/// Returns the names of the columns that came from the input.
std::vector<std::string> add_participants(const Group& group, const GroupOutput& out,
                                          Result& result) {
  const std::span<const FitScoreColumn> scores = group.scores();
  const std::vector<std::string> measures = {"mean_fd", "mean_relative_rms", "kept", "reason"};
  const auto ours = with_scores(measures, scores);
  const EarlierTable earlier(out.earlier_table());
  const bool by_visit = std::ranges::any_of(group.subjects, [&](const GroupSubject& subject) {
    return !visits_of(subject, earlier)[0].empty();
  });
  std::vector<std::string> names{"participant_id"};
  if (by_visit) names.emplace_back("session_id");
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; group.table && column < group.table->column_count(); ++column) {
    if (column == participant_column(*group.table)) continue;
    const std::string& name = group.table->name(column);
    const bool clashes = std::ranges::count(ours, tables::lower_case(name)) > 0 ||
                         (by_visit && name == "session_id");
    names.push_back(clashes ? "input_" + name : name);
    columns.push_back(column);
  }
  std::vector<std::string> input_columns = names;
  std::vector<std::string> taken = with_scores(measures, fit_columns);
  append(taken, names);
  // For a subject whom the input does not list, this is the last copy of its columns.
  if (std::ranges::none_of(group.subjects,
                           [](auto& subject) { return subject.table_rows.empty(); }))
    append(taken, out.earlier_input_columns());
  append(names, earlier.names_but(taken));
  const std::vector<std::string> copied(names.begin() + (by_visit ? 2 : 1), names.end());
  append(names, ours);

  Section table = Section::saved_as("participants.tsv", names);
  for (const GroupSubject& subject : group.subjects) {
    for (const std::string& visit : visits_of(subject, earlier)) {
      table.row("sub-" + subject.label);
      if (by_visit) table.row(visit.empty() ? "" : "ses-" + visit);
      const auto row = row_of(subject.table_rows, visit);
      const auto before =
          row_of(earlier.rows(subject.label),
                 visit.empty() ? tables::split_visit(subject.label).session : visit);
      for (std::size_t k = 0; k < copied.size(); ++k) {
        table.row(row && k < columns.size() ? group.table->text(*row, columns[k])
                                            : earlier.cell(before, copied[k]));
      }
      table.row(mean_over_runs(subject.runs(), &RunSummary::mean_fd),
                mean_over_runs(subject.runs(), &RunSummary::mean_relative_rms), subject.kept(),
                subject.reason);
      for (const FitScoreColumn& score : scores) table.row(least_score(subject.runs(), score.name));
    }
  }
  result.sections.push_back(std::move(table));
  return input_columns;
}

Section connectomes_table(const Group& group) {
  Section table = Section::saved_as(
      "connectomes.tsv", {"participant_id", "session_id", "task", "runs", "runs_used", "minutes",
                          "mean_fd", "mean_relative_rms", "kept", "reason", "file"});
  for (const SetResult* set : group.sets()) {
    std::size_t used = 0;
    double minutes = 0;
    for (const RunSummary& run : set->summary.runs) {
      if (!run.exclusion.empty()) continue;
      ++used;
      minutes += run.minutes;
    }
    table.row("sub-" + set->name.value("sub"), session_id(*set), set->name.value("task"),
              set->summary.runs.size(), used, minutes,
              mean_over_runs(runs_of(*set), &RunSummary::mean_fd),
              mean_over_runs(runs_of(*set), &RunSummary::mean_relative_rms), set->kept(),
              set->reason(), set->summary.connectome_file);
  }
  return table;
}

Section runs_table(const Group& group) {
  const std::span<const FitScoreColumn> scores = group.scores();
  Section table = Section::saved_as(
      "runs.tsv",
      with_scores({"participant_id", "session_id", "task", "run", "tr", "volumes", "kept_frames",
                   "minutes", "degrees_of_freedom", "mean_fd", "max_fd", "mean_relative_rms",
                   "mean_dvars", "mean_coverage", "undefined_nodes", "kept", "reason"},
                  scores));
  for (const SetResult* set : group.sets()) {
    for (const RunSummary& run : set->summary.runs) {
      table.row("sub-" + set->name.value("sub"), session_id(*set), set->name.value("task"),
                run.name, run.tr_seconds, run.volumes, run.kept_frames, run.minutes,
                run.degrees_of_freedom, run.mean_fd, run.max_fd, run.mean_relative_rms,
                run.mean_dvars, run.mean_coverage, run.undefined_nodes, run.exclusion.empty(),
                run.exclusion);
      for (const FitScoreColumn& score : scores) table.row(least_score({&run}, score.name));
    }
  }
  return table;
}

Section group_nodes_table(const GroupNodes& nodes) {
  std::vector<std::string> columns = {"label", "name",          "x",           "y",
                                      "z",     "mean_coverage", "undefined_in"};
  if (!nodes.networks.empty()) columns.emplace_back("network");
  Section table = Section::saved_as("nodes.tsv", columns);
  for (std::size_t i = 0; i < nodes.labels.size(); ++i) {
    table.row(nodes.labels[i], nodes.names[i], nodes.centroids(i, 0), nodes.centroids(i, 1),
              nodes.centroids(i, 2), nodes.mean_coverage(i), nodes.undefined(i));
    if (!nodes.networks.empty()) table.row(nodes.networks[i]);
  }
  return table;
}

Json group_json(const Group& group) {
  Json not_kept = Json::array();
  for (const GroupSubject& subject : group.subjects) {
    if (subject.kept()) continue;
    not_kept.push_back({{"subject", "sub-" + subject.label}, {"reason", subject.reason}});
  }
  Json tasks = Json::object();
  for (const TaskEdges& task : group.tasks) {
    tasks[task.task] = {{"subjects", task.subjects},
                        {"median_absolute_r", task.median_absolute_r},
                        {"significant_share", task.significant_share},
                        {"distance_rho", task.distance_rho}};
  }
  return {{"subjects", group.subjects.size()},
          {"kept", group.kept_subjects()},
          {"connectomes", std::ranges::count_if(group.sets(), &SetResult::kept)},
          {"nodes", group.nodes.labels.size()},
          {"not_kept", not_kept},
          {"edges_and_motion", tasks},
          {"notes", group.notes}};
}

}  // namespace

std::vector<std::string> describe_group(const Group& group, const GroupOutput& out,
                                        Result& result) {
  result.summary.values(group_json(group));
  result.sections = {connectomes_table(group), runs_table(group)};
  if (!group.nodes.labels.empty()) result.sections.push_back(group_nodes_table(group.nodes));
  result.prose = {fmt::format("Kept {} of {}; participants.tsv says who and why.",
                              grouped(group.kept_subjects()),
                              counted(group.subjects.size(), "subject"))};
  if (group.table) result.notes = group.table->notes();
  append(result.notes, group.notes);
  return add_participants(group, out, result);
}

}  // namespace numerus::cohort
