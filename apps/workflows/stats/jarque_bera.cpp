#include "numerus/stats/jarque_bera.hpp"

#include <memory>

#include <fmt/format.h>

#include "common/plot.hpp"
#include "common/text.hpp"
#include "numerus/tables/text.hpp"
#include "workflows/stats/columns.hpp"
#include "workflows/stats/commands.hpp"

namespace numerus::app {
namespace {

struct JarqueBeraOptions : StatsOptions {
  std::string column;
};

std::string quantile_plot(const arma::vec& values, const stats::Moments& sample,
                          const std::string& name, const std::string& note) {
  const arma::vec sorted = arma::sort(values);
  arma::vec expected(sorted.n_elem);
  for (arma::uword i = 0; i < expected.n_elem; ++i) expected[i] = stats::normal_score(i, sample.n);
  const arma::vec ends = {expected.front(), expected.back()};
  const arma::vec line = sample.mean + sample.sd * ends;
  Plot plot({.label = "Normal quantile"}, {.label = name});
  plot.line(ends, line, {.color = color::gray, .dashed = true});
  return plot.points(expected, sorted).note(note).svg();
}

Findings analyze_jarque_bera(const JarqueBeraOptions& options, StatsInput& input) {
  const auto columns =
      std::make_shared<const Columns>(read_columns(input.table(), {{options.column}}));
  const std::string& column = columns->variables[0].name;
  // The columns of an array are called 1, 2, ...
  const std::string name = tables::parse_number(column) ? "column " + column : column;
  const stats::JarqueBeraResult test = stats::jarque_bera(columns->column(0));
  const bool simulated = test.sample.n <= stats::jarque_bera_table_limit;
  // The bound itself would print as an equality.
  const double shown_p = test.p_is_bound ? 0 : test.p;
  Findings findings{.title = "Jarque-Bera test of normality: " + name};
  findings.summary.text("column", "", column)
      .count("n", "n", test.sample.n)
      .real("mean", "Mean", test.sample.mean)
      .real("sd", "SD", test.sample.sd)
      .ratio("skewness", "Skew", test.sample.skewness)
      .ratio("excess_kurtosis", "Ex. kurt.", test.sample.excess_kurtosis)
      .ratio("statistic", "JB", test.statistic)
      .p("p", "", test.p)
      .p("", "p", shown_p)
      .p("p_asymptotic", "p (chi-square)", test.p_asymptotic)
      .flag("p_is_bound", test.p_is_bound)
      .text("p_method", "", simulated ? "simulated" : "chi-square");
  columns->report_rows(findings);
  const std::string result =
      fmt::format("JB = {}, {}", fixed(test.statistic, 2), p_clause(shown_p));
  findings.sentence = fmt::format(
      "A Jarque-Bera test {} that {} departs from a normal distribution, {} (n = {}, p from the {} "
      "distribution).",
      test.p < 0.05 ? "showed" : "gave no evidence", name, result, grouped(test.sample.n),
      simulated ? "finite-sample" : "chi-square");
  findings.draw = [=] { return quantile_plot(columns->column(0), test.sample, name, result); };
  return findings;
}

}  // namespace

void add_jarque_bera(Command& parent) {
  Command& command =
      parent.subcommand("jarque-bera", "Test whether a column is normally distributed");
  auto& options = command.make<JarqueBeraOptions>();
  command.option("--column", options.column, "The column to test, unless there is only one")
      .value_name("COLUMN");
  command.example("numerus stats jarque-bera scores.csv --column weber");
  finish_stats_command(command, options, "a normal Q-Q plot", [&options](StatsInput& input) {
    return analyze_jarque_bera(options, input);
  });
}

}  // namespace numerus::app
