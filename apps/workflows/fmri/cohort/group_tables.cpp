#include <algorithm>

#include <nlohmann/json.hpp>

#include "numerus/tables/text.hpp"
#include "numerus/tables/tsv.hpp"
#include "workflows/fmri/cohort/group.hpp"

namespace numerus::app {

namespace {

const char* truth(bool value) { return value ? "true" : "false"; }

std::string session_id(const SetResult& set) {
  const std::string label = set.name.value("ses");
  return label.empty() ? "" : "ses-" + label;
}

std::vector<std::string> with_scores(std::vector<std::string> names,
                                     std::span<const FitScoreColumn> scores) {
  for (const FitScoreColumn& score : scores) names.emplace_back(score.name);
  return names;
}

std::string participants_tsv(const Group& group) {
  const std::span<const FitScoreColumn> scores = group.scores();
  const auto ours = with_scores({"mean_fd", "mean_relative_rms", "kept", "reason"}, scores);
  std::vector<std::string> names{"participant_id"};
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; group.table && column < group.table->column_count(); ++column) {
    if (column == participant_column(*group.table)) continue;
    const std::string& name = group.table->name(column);
    names.push_back(std::ranges::count(ours, tables::lower_case(name)) > 0 ? "input_" + name
                                                                           : name);
    columns.push_back(column);
  }
  names.insert(names.end(), ours.begin(), ours.end());

  tables::TsvWriter tsv(names);
  for (const GroupSubject& subject : group.subjects) {
    tsv.add("sub-" + subject.label);
    for (const std::size_t column : columns) {
      tsv.add(subject.table_row ? group.table->text(*subject.table_row, column) : "");
    }
    tsv.row(mean_over_runs(subject.runs(), &RunSummary::mean_fd),
            mean_over_runs(subject.runs(), &RunSummary::mean_relative_rms), truth(subject.kept()),
            subject.reason);
    for (const FitScoreColumn& score : scores) tsv.add(least_score(subject.runs(), score.name));
  }
  return tsv.text();
}

std::string connectomes_tsv(const Group& group) {
  tables::TsvWriter tsv({"participant_id", "session_id", "task", "runs", "runs_used", "minutes",
                         "mean_fd", "mean_relative_rms", "kept", "reason", "file"});
  for (const SetResult* set : group.sets()) {
    std::size_t used = 0;
    double minutes = 0;
    for (const RunSummary& run : set->summary.runs) {
      if (!run.exclusion.empty()) continue;
      ++used;
      minutes += run.minutes;
    }
    tsv.row("sub-" + set->name.value("sub"), session_id(*set), set->name.value("task"),
            set->summary.runs.size(), used, minutes,
            mean_over_runs(runs_of(*set), &RunSummary::mean_fd),
            mean_over_runs(runs_of(*set), &RunSummary::mean_relative_rms), truth(set->kept()),
            set->reason(), set->summary.connectome_file);
  }
  return tsv.text();
}

std::string runs_tsv(const Group& group) {
  const std::span<const FitScoreColumn> scores = group.scores();
  tables::TsvWriter tsv(
      with_scores({"participant_id", "session_id", "task", "run", "tr", "volumes", "kept_frames",
                   "minutes", "degrees_of_freedom", "mean_fd", "max_fd", "mean_relative_rms",
                   "mean_dvars", "mean_coverage", "undefined_nodes", "kept", "reason"},
                  scores));
  for (const SetResult* set : group.sets()) {
    for (const RunSummary& run : set->summary.runs) {
      tsv.row("sub-" + set->name.value("sub"), session_id(*set), set->name.value("task"), run.name,
              run.tr_seconds, run.volumes, run.kept_frames, run.minutes, run.degrees_of_freedom,
              run.mean_fd, run.max_fd, run.mean_relative_rms, run.mean_dvars, run.mean_coverage,
              run.undefined_nodes, truth(run.exclusion.empty()), run.exclusion);
      for (const FitScoreColumn& score : scores) tsv.add(least_score({&run}, score.name));
    }
  }
  return tsv.text();
}

std::string group_nodes_tsv(const GroupNodes& nodes) {
  tables::TsvWriter tsv({"label", "name", "x", "y", "z", "mean_coverage", "undefined_in"});
  for (std::size_t i = 0; i < nodes.labels.size(); ++i) {
    tsv.row(nodes.labels[i], nodes.names[i], nodes.centroids(i, 0), nodes.centroids(i, 1),
            nodes.centroids(i, 2), nodes.mean_coverage(i), nodes.undefined(i));
  }
  return tsv.text();
}

}  // namespace

void write_group_tables(const Group& group, const OutputFolder& out) {
  out.write("participants.tsv", participants_tsv(group));
  out.write("connectomes.tsv", connectomes_tsv(group));
  out.write("runs.tsv", runs_tsv(group));
  if (!group.nodes.labels.empty()) out.write("nodes.tsv", group_nodes_tsv(group.nodes));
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

}  // namespace numerus::app
