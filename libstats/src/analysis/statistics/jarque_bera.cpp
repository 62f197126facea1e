#include <fmt/format.h>

#include "analysis/statistics/reading.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::analysis {
namespace {

JarqueBera analyze_jarque_bera(const JarqueBeraOptions& options, TableInput& input) {
  Columns columns = read_columns(input.table(), {{options.column}});
  const std::string& column = columns.variables[0].name;
  // The columns of an array are called 1, 2, ...
  const std::string name = tables::parse_number(column) ? "column " + column : column;
  const stats::JarqueBeraResult test = stats::jarque_bera(columns.column(0));
  const bool simulated = test.sample.n <= stats::jarque_bera_table_limit;
  // The bound itself would print as an equality.
  const double shown_p = test.p_is_bound ? 0 : test.p;
  JarqueBera findings{{"Jarque-Bera test of normality: " + name}, test, name};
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
      .value("p_is_bound", test.p_is_bound)
      .text("p_method", "", simulated ? "simulated" : "chi-square");
  columns.report_rows(findings);
  const std::string result =
      fmt::format("JB = {}, {}", fixed(test.statistic, 2), p_clause(shown_p));
  findings.sentence = fmt::format(
      "A Jarque-Bera test {} that {} departs from a normal distribution, {} (n = {}, p from the {} "
      "distribution).",
      test.p < 0.05 ? "showed" : "gave no evidence", name, result, grouped(test.sample.n),
      simulated ? "finite-sample" : "chi-square");
  findings.values = columns.values;
  findings.statistic_text = result;
  return findings;
}

}  // namespace

void declare(OptionSet& set, JarqueBeraOptions& options) {
  set.column("column", options.column, "The column to test, unless there is only one");
}

JarqueBera jarque_bera(TableInput input, const JarqueBeraOptions& options) {
  return input.analyze(options, analyze_jarque_bera);
}

}  // namespace numerus::analysis
