#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/parts.hpp"
#include "analysis/statistics/reading.hpp"
#include "numerus/stats/descriptives.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::analysis {
namespace {

void check_trials(const tables::Table& table, const Columns& columns, std::size_t time) {
  for (std::size_t row = 0; row < columns.values.n_rows; ++row) {
    if (columns.values.at(row, time + 1) == 0 || columns.values.at(row, time) >= 0) continue;
    throw table.error(columns.table_row(row), table.column(columns.variables[time].name),
                      "a correct trial needs a time of 0 or more",
                      "Correct the row, or leave it out with [[where]].");
  }
}

}  // namespace

Descriptives describe_trials(const DescribeOptions& options, const tables::Table& table) {
  std::vector<ColumnRequest> requests = requests_for(options.by, Use::factor);
  append(requests, {{options.rt[0], Use::number, true}, {options.correct, Use::response}});
  const Columns columns = read_columns(table, requests);
  const std::size_t time = options.by.size();
  check_trials(table, columns, time);
  const RowGroups groups = find_groups(columns, time);
  arma::vec times = columns.column(time) + 0;
  times.replace(stats::undefined, 0);  // Only wrong trials lack one, and theirs is not used.
  const auto group_times = split_by(times, groups.of_row, groups.levels.size());
  const auto outcomes = split_by(columns.column(time + 1), groups.of_row, groups.levels.size());

  auto names = collect<std::string>(columns.variables_at(0, time),
                                    [&](const stats::Variable& factor) { return factor.name; });
  const std::string heading = joined(names, ", ");
  names.insert(names.end(), {"trials", "rt", "accuracy", "ies"});
  tables::TsvWriter tsv(names);
  Descriptives findings{
      {"Inverse efficiency: the mean time of correct trials over the share correct",
       {Section("efficiency")}}};
  std::vector<double> scores;
  for (std::size_t g = 0; g < outcomes.size(); ++g) {
    const stats::TrialEfficiency found = stats::inverse_efficiency(group_times[g], outcomes[g]);
    findings.sections[0]
        .next_row()
        .text("group", heading, joined(groups.levels[g], ", "))
        .count("trials", "Trials", outcomes[g].n_elem)
        .real("rt", "Time", found.response_time)
        .ratio("accuracy", "Accuracy", found.accuracy)
        .real("ies", "IES", found.score);
    for (const std::string& level : groups.levels[g]) tsv.add(level);
    tsv.row(outcomes[g].n_elem, found.response_time, found.accuracy, found.score);
    if (!std::isnan(found.score)) scores.push_back(found.score);
  }
  if (!options.save.empty()) tsv.save(options.save);
  columns.report_rows(findings);
  const stats::Moments all = stats::moments(scores);
  findings.sentence =
      all.n == 1 ? fmt::format("The inverse efficiency score was {}.", number(all.mean))
                 : fmt::format("The mean inverse efficiency score was {} (SD = {}, n = {}).",
                               number(all.mean), number(all.sd), grouped(all.n));
  findings.samples = {arma::vec(scores)};
  findings.columns = {"Inverse efficiency score"};
  findings.groups = {""};
  return findings;
}

}  // namespace numerus::analysis
