#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/parts.hpp"
#include "analysis/statistics/reading.hpp"
#include "numerus/analysis/connectomes.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/text.hpp"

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

/// With the same categories on both sides, since one side may lack some.
Counts squared(const Counts& found) {
  Counts square = found;
  std::vector<std::string>& levels = square.rows.levels;
  const auto places = collect<arma::uword>(found.columns.levels, [&](const std::string& level) {
    const auto same = std::ranges::find_if(
        levels, [&](auto& known) { return tables::equal_ignoring_case(known, level); });
    const arma::uword place = same - levels.begin();
    if (same == levels.end()) levels.push_back(level);
    return place;
  });
  if (levels.size() == found.counts.n_rows + found.counts.n_cols && levels.size() > 2)
    throw InputError({.cause = "a paired test needs the same categories in both columns"});
  square.columns.levels = levels;
  square.counts.zeros(levels.size(), levels.size());
  for (arma::uword j = 0; j < places.size(); ++j)
    square.counts.col(places[j]).head(found.counts.n_rows) = found.counts.col(j);
  return square;
}

void report_symmetry(const ChiSquareOptions& options, ChiSquare& findings) {
  const Counts& found = findings.observed;
  const stats::ChiSquareResult& test = findings.test =
      stats::chi_square_symmetry(found.counts, {!options.no_yates});
  const char* name = found.counts.n_rows == 2 ? "McNemar's test" : "Bowker's test of symmetry";
  findings.title = name;
  findings.sections.push_back(cells_of(found, test));
  findings.summary.count("n", "n", test.n)
      .ratio("statistic", "Chi-square", test.statistic)
      .count("df", "df", test.df)
      .p("p", "p", test.p)
      .p("p_exact", "p (exact)", test.p_exact)
      .ratio("odds_ratio", "Odds ratio", test.effect_size)
      .value("yates", test.corrected);
  findings.statistic_text = fmt::format("χ²({}, N = {}) = {}, {}", df_text(test.df),
                                        grouped(static_cast<std::size_t>(test.n)),
                                        fixed(test.statistic, 2), p_clause(test.p));
  findings.sentence =
      fmt::format("{} of {} against {}{} gave {}{}.", name, found.rows.name, found.columns.name,
                  test.corrected ? ", with a continuity correction," : "", findings.statistic_text,
                  std::isnan(test.p_exact) ? "" : " (exact " + p_clause(test.p_exact) + ")");
}

/// Of the first of two categories.
void add_binomial_test(const ChiSquareOptions& options, const Counts& found, ChiSquare& findings) {
  const double n = findings.test.n;
  const double chance = findings.test.expected[0] / n;
  const stats::BinomialTest test =
      stats::binomial_test(found.counts[0], n, chance, options.alternative, options.confidence);
  findings.summary.ratio("proportion", "Share of " + found.rows.levels[0], found.counts[0] / n)
      .interval("", options.confidence, test.interval, 3);
  findings.summary.p("p_exact", "p (binomial)", findings.test.p_exact = test.p);
  findings.sentence += fmt::format(
      " The share of {} {} was {}, {}, and a binomial test against {} gave {}{}.", found.rows.name,
      found.rows.levels[0], fixed(found.counts[0] / n, 3),
      interval_text(options.confidence, test.interval, 3), fixed(chance, 3), p_clause(test.p),
      options.alternative == stats::Alternative::two_sided ? "" : " (one-sided)");
}

ChiSquare analyze_chi_square(const ChiSquareOptions& options, TableInput& input) {
  if (!options.counts.empty() && input.has_table())
    throw UsageError("Give a table or [[counts]], not both.");
  ChiSquare findings;
  const Counts found = options.counts.empty() ? chi_square_from_table(options, input, findings)
                                              : chi_square_from_values(options);
  const bool crossed = found.columns.is_factor();
  const bool is_binomial = !crossed && found.counts.n_elem == 2;
  if (!is_binomial && options.alternative != stats::Alternative::two_sided)
    throw UsageError("[[alternative]] is for the binomial test, of two categories.");
  if (options.paired) {
    if (!crossed)
      throw UsageError("[[paired]] needs [[x]] and [[y]], or [[counts]] with [[rows]].");
    findings.observed = squared(found);
    report_symmetry(options, findings);
    return findings;
  }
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
      .p("p", "p", test.p);
  if (!is_binomial) findings.summary.p("p_exact", "p (Fisher's exact)", test.p_exact);
  findings.summary.ratio(crossed ? "cramers_v" : "cohens_w", effect, test.effect_size)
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
  if (is_binomial) add_binomial_test(options, found, findings);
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
  set.flag("paired", options.paired, "McNemar's test, for two ratings of the same subjects")
      .excludes("expected");
  add_alternative(set, options.alternative,
                  "For a one-sided binomial test: where the first category's share is expected");
  add_confidence(set, options.confidence);
  set.flag("no_yates", options.no_yates, "No continuity correction for a 2 x 2 table");
}

ChiSquare chi_square(TableInput input, const ChiSquareOptions& options) {
  return input.analyze(options, analyze_chi_square);
}

}  // namespace numerus::analysis
