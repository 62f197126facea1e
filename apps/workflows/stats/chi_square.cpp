#include "numerus/stats/chi_square.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "common/plot.hpp"
#include "common/text.hpp"
#include "workflows/stats/columns.hpp"
#include "workflows/stats/commands.hpp"

namespace numerus::app {
namespace {

constexpr std::size_t most_cells = 100'000;

struct ChiSquareCommand : StatsOptions {
  std::string x;
  std::string y;
  std::string weights;
  std::vector<double> counts;
  std::size_t rows = 1;
  std::vector<double> expected;
  bool no_yates = false;
};

/// A goodness of fit has one column of counts, and `columns` has no levels.
struct Counts {
  arma::mat counts;
  stats::Variable rows;
  stats::Variable columns = {};
};

stats::Variable numbered(std::string name, std::size_t count) {
  stats::Variable factor{std::move(name)};
  for (std::size_t k = 1; k <= count; ++k) factor.levels.push_back(std::to_string(k));
  return factor;
}

Counts chi_square_from_values(const ChiSquareCommand& options) {
  if (!options.files.empty()) throw UsageError("Give a table or --counts, not both.");
  if (options.rows == 1)
    return {arma::vec(options.counts), numbered("category", options.counts.size())};
  if (options.counts.size() % options.rows != 0) {
    throw UsageError(fmt::format("{} do not fill {} rows.", counted(options.counts.size(), "count"),
                                 options.rows));
  }
  const std::size_t columns = options.counts.size() / options.rows;
  return {arma::mat(options.counts.data(), columns, options.rows).t(),
          numbered("row", options.rows), numbered("column", columns)};
}

Counts chi_square_from_table(const ChiSquareCommand& options, StatsInput& input,
                             Findings& findings) {
  const bool crossed = !options.y.empty();
  std::vector<ColumnRequest> requests = {{options.x, Use::factor}};
  if (crossed) requests.push_back({options.y, Use::factor});
  if (!options.weights.empty()) requests.push_back({options.weights});
  const Columns columns = read_columns(input.table(), requests);
  columns.report_rows(findings);
  input.check_one_row_each(findings, "Keep one row each with --where.");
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
  Section section{"cells"};
  for (arma::uword i = 0; i < found.counts.n_rows; ++i) {
    for (arma::uword j = 0; j < found.counts.n_cols; ++j) {
      Record& record =
          section.records.emplace_back().text("x", found.rows.name, found.rows.levels[i]);
      if (found.columns.is_factor()) record.text("y", found.columns.name, found.columns.levels[j]);
      record.count("observed", "Observed", found.counts(i, j))
          .real("expected", "Expected", test.expected(i, j))
          .ratio("residual", "Residual (z)", test.residuals(i, j));
    }
  }
  return section;
}

std::string bars_svg(const Counts& found, const arma::mat& expected, const std::string& note) {
  Plot plot({.label = found.rows.name, .categories = found.rows.levels},
            {.label = "Count", .whole_numbers = true});
  const double width = 1.0 / found.counts.n_cols;
  arma::mat places(arma::size(found.counts));
  for (arma::uword j = 0; j < places.n_cols; ++j) {
    const arma::vec x = arma::regspace(0, places.n_rows - 1.0) + 0.8 * (width * (j + 0.5) - 0.5);
    const arma::vec heights = found.counts.col(j);
    const std::string label =
        found.columns.is_factor() ? found.columns.name + " " + found.columns.levels[j] : "Observed";
    plot.bars(x, heights, {.label = label, .color = color::series(j), .size = width});
    places.col(j) = x;
  }
  plot.points({places.memptr(), places.n_elem}, {expected.memptr(), expected.n_elem},
              {.label = "Expected", .color = color::black, .size = 1.3});
  return plot.note(note).svg();
}

Findings analyze_chi_square(const ChiSquareCommand& options, StatsInput& input) {
  Findings findings;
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
      .flag("yates", test.corrected);
  if (test.corrected)
    findings.notes.emplace_back("Yates' correction was applied; --no-yates turns it off.");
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
  findings.draw = [=] { return bars_svg(found, test.expected, result); };
  return findings;
}

}  // namespace

void add_chi_square(Command& parent) {
  Command& command =
      parent.subcommand("chi-square", "Test counts for independence or goodness of fit");
  auto& options = command.make<ChiSquareCommand>();
  command.option("--x", options.x, "The categories to count").value_name("COLUMN");
  command.option("--y", options.y, "Test whether these are independent of --x")
      .value_name("COLUMN")
      .needs("--x");
  command.option("--count-column", options.weights, "How many cases each row stands for")
      .value_name("COLUMN")
      .needs("--x");
  command.option("--counts", options.counts, "Counts, in place of a table")
      .commas()
      .value_name("N")
      .excludes("--x");
  command.option("--rows", options.rows, "Read --counts as a table with this many rows, row by row")
      .at_least(1)
      .needs("--counts");
  command.option("--expected", options.expected, "The shares to fit, in the order of the output")
      .commas()
      .value_name("SHARE")
      .default_text("equal")
      .excludes("--y")
      .excludes("--rows");
  command.flag("--no-yates", options.no_yates, "No continuity correction for a 2 x 2 table");
  command.example("numerus stats chi-square scores.csv --x group --y sex");
  command.example("numerus stats chi-square --counts 50,30");
  command.example("numerus stats chi-square --counts 12,5,7,16 --rows 2");
  finish_stats_command(
      command, options, "the observed and expected counts",
      [&options](StatsInput& input) { return analyze_chi_square(options, input); });
}

}  // namespace numerus::app
