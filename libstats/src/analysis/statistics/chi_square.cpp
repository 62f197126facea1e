#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/reading.hpp"
#include "numerus/analysis/connectomes.hpp"
#include "numerus/store/words.hpp"

namespace numerus::analysis {
namespace {

constexpr std::size_t most_cells = 100'000;

Counts chi_square_from_values(const ChiSquareOptions& options) {
  if (options.rows == 1)
    return {arma::vec(options.counts), {"category", numbered_labels(options.counts.size())}};
  if (options.counts.size() % options.rows != 0) {
    throw UsageError(fmt::format("{} do not fill {} rows.", counted(options.counts.size(), "count"),
                                 options.rows));
  }
  const std::size_t columns = options.counts.size() / options.rows;
  return {arma::mat(options.counts.data(), columns, options.rows).t(),
          {"row", numbered_labels(options.rows)},
          {"column", numbered_labels(columns)}};
}

Counts chi_square_from_table(const ChiSquareOptions& options, TableInput& input, Result& findings) {
  const bool crossed = !options.y.empty();
  std::vector<ColumnRequest> requests = {{options.x, Use::factor}};
  if (crossed) requests.push_back({options.y, Use::factor});
  if (!options.weights.empty()) requests.push_back({options.weights});
  const Columns columns = read_columns(input.table(), requests);
  columns.report_rows(findings);
  input.check_one_row_each(findings);
  Counts found{{}, columns.variables[0], crossed ? columns.variables[1] : stats::Variable()};
  const std::size_t width = std::max<std::size_t>(found.columns.levels.size(), 1);
  if (found.rows.levels.size() * width > most_cells) {
    throw InputError(
        {.cause = fmt::format("the categories pass the limit of {} cells", grouped(most_cells)),
         .remedy = "Check that the columns hold categories, not measurements."});
  }
  found.counts.zeros(found.rows.levels.size(), width);
  const arma::mat& values = columns.values;
  const double* const x = values.colptr(0);
  const double* const y = crossed ? values.colptr(1) : nullptr;
  const double* const weights =
      options.weights.empty() ? nullptr : values.colptr(values.n_cols - 1);
  for (std::size_t row = 0; row < values.n_rows; ++row) {
    if (weights != nullptr && (weights[row] < 0 || weights[row] != std::floor(weights[row]))) {
      throw input.table().error(columns.table_row(row), input.table().column(options.weights),
                                "a count must be a whole number, 0 or more");
    }
    found.counts.at(static_cast<int>(x[row]), crossed ? static_cast<int>(y[row]) : 0) +=
        weights != nullptr ? weights[row] : 1;
  }
  return found;
}

Section cells_of(const Counts& found, const stats::ChiSquareResult& test) {
  Section section("cells");
  for (arma::uword i = 0; i < found.counts.n_rows; ++i) {
    for (arma::uword j = 0; j < found.counts.n_cols; ++j) {
      Section& record = section.next_row().text("x", found.rows.name, found.rows.levels[i]);
      if (found.columns.is_factor()) record.text("y", found.columns.name, found.columns.levels[j]);
      record.count("observed", "Observed", found.counts(i, j))
          .real("expected", "Expected", test.expected(i, j))
          .ratio("residual", "Residual (z)", test.residuals(i, j));
    }
  }
  return section;
}

ChiSquare analyze_chi_square(const ChiSquareOptions& options, TableInput& input) {
  if (!options.counts.empty() && input.has_table())
    throw UsageError("Give a table or [[counts]], not both.");
  ChiSquare findings;
  const Counts found = options.counts.empty() ? chi_square_from_table(options, input, findings)
                                              : chi_square_from_values(options);
  const bool crossed = found.columns.is_factor();
  const stats::ChiSquareResult test =
      crossed ? stats::chi_square_independence(found.counts, {!options.no_yates})
              : stats::chi_square_fit(found.counts, options.expected);
  findings.title =
      crossed ? "Chi-square test of independence" : "Chi-square test of goodness of fit";
  findings.sections.push_back(cells_of(found, test));
  const char* effect = crossed ? "Cramér's V" : "Cohen's w";
  findings.summary.count("n", "n", test.n)
      .ratio("statistic", "Chi-square", test.statistic)
      .count("df", "df", test.df)
      .p("p", "p", test.p)
      .p("p_exact", "p (Fisher's exact)", test.p_exact)
      .ratio(crossed ? "cramers_v" : "cohens_w", effect, test.effect_size)
      .value("yates", test.corrected);
  if (test.corrected)
    findings.notes.emplace_back("Yates' correction was applied; [[no_yates]] turns it off.");
  if (test.expected.min() < 5) {
    findings.notes.push_back(
        fmt::format("An expected count is only {}, so the chi-square p is rough.",
                    number(test.expected.min(), 2)));
  }
  const std::string result = fmt::format("χ²({}, N = {}) = {}, {}", df_text(test.df),
                                         grouped(static_cast<std::size_t>(test.n)),
                                         fixed(test.statistic, 2), p_clause(test.p));
  const std::string question =
      crossed ? fmt::format("the independence of {} and {}", found.rows.name, found.columns.name)
              : fmt::format("the counts by {} against {} shares", found.rows.name,
                            options.expected.empty() ? "equal" : "the expected");
  const bool needs_exact = test.expected.min() < 5 && !std::isnan(test.p_exact);
  findings.sentence = fmt::format(
      "A chi-square test of {}{} gave {}, {} = {}{}.", question,
      test.corrected ? ", with Yates' correction," : "", result, effect, fixed(test.effect_size, 2),
      needs_exact ? fmt::format(" (Fisher's exact {})", p_clause(test.p_exact)) : "");
  findings.observed = found;
  findings.test = test;
  findings.statistic_text = result;
  return findings;
}

}  // namespace

void declare(OptionSet& set, ChiSquareOptions& options) {
  set.column("x", options.x, "The categories to count");
  set.column("y", options.y, "Test whether these are independent of [[x]]").needs("x");
  set.column("count_column", options.weights, "How many cases each row stands for").needs("x");
  set.option("counts", options.counts, "Counts, in place of a table", "N").commas().excludes("x");
  set.option("rows", options.rows, "Read [[counts]] as a table with this many rows, row by row")
      .at_least(1)
      .needs("counts");
  set.option("expected", options.expected, "The shares to fit, in the order of the output", "SHARE")
      .commas()
      .default_text("equal")
      .excludes("y", "rows");
  set.flag("no_yates", options.no_yates, "No continuity correction for a 2 x 2 table");
}

ChiSquare chi_square(TableInput input, const ChiSquareOptions& options) {
  return input.analyze(options, analyze_chi_square);
}

}  // namespace numerus::analysis
