#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/reading.hpp"
#include "numerus/store/words.hpp"

namespace numerus::analysis {
namespace {

enum Position : std::size_t { r12, r13, r14, r23, r24, r34 };

Comparison overlapping(const std::vector<double>& r, std::size_t n,
                       std::array<std::string, 2> names, double confidence) {
  return {"overlapping",
          std::move(names),
          {n, n},
          stats::compare_overlapping(r[0], r[1], r[2], n, confidence)};
}

Comparison nonoverlapping(const std::vector<double>& r, std::size_t n,
                          std::array<std::string, 2> names, double confidence) {
  arma::mat matrix(4, 4, arma::fill::eye);
  const double* next = r.data();
  for (const auto& [i, j] : stats::all_pairs(4)) matrix(i, j) = matrix(j, i) = *next++;
  return {"non-overlapping",
          std::move(names),
          {n, n},
          stats::compare_nonoverlapping(matrix, n, confidence)};
}

Comparison independent(const std::vector<double>& r, std::array<std::size_t, 2> n,
                       std::array<std::string, 2> names, double confidence) {
  return {"independent", std::move(names), n,
          stats::compare_independent(r[0], n[0], r[1], n[1], confidence)};
}

Comparison steiger_from_values(const SteigerOptions& options) {
  std::vector<double> r;
  for (const std::optional<double>& value : options.r) {
    if (value) r.push_back(*value);
  }
  const bool has_first = options.n && options.r[r12];
  if (has_first && options.second_n && r.size() == 2 && options.r[r34]) {
    return independent(r, {*options.n, *options.second_n}, {"r12", "r34"}, options.confidence);
  }
  if (has_first && !options.second_n && r.size() == 3 && options.r[r13] && options.r[r23]) {
    return overlapping(r, *options.n, {"r12", "r13"}, options.confidence);
  }
  if (has_first && !options.second_n && r.size() == 6) {
    return nonoverlapping(r, *options.n, {"r12", "r34"}, options.confidence);
  }
  throw UsageError(
      "Give a table, or one of these:\n"
      "  r12 against r13, in one sample:        [[r12]] [[r13]] [[r23]] [[n]]\n"
      "  r12 against r34, in one sample:        [[r12]] [[r34]] [[r13]] [[r14]] [[r23]] [[r24]] "
      "[[n]]\n"
      "  r12 against r34, in separate samples:  [[r12]] [[n]] [[r34]] [[n34]]");
}

Comparison steiger_from_table(const SteigerOptions& options, TableInput& input, Result& findings) {
  if (options.n || options.second_n ||
      std::ranges::any_of(options.r, [](auto& r) { return r.has_value(); })) {
    throw UsageError("Give a table or r values, not both.");
  }
  const std::size_t count = options.columns.size();
  if (options.by.empty() ? count != 3 && count != 4 : count != 2) {
    throw UsageError(
        "Name the columns in one of these ways:\n"
        "  r(A, B) against r(A, C):         [[columns A,B,C]]\n"
        "  r(A, B) against r(C, D):         [[columns A,B,C,D]]\n"
        "  r(A, B) in the two groups of G:  [[columns A,B]] [[by G]]");
  }
  std::vector<ColumnRequest> requests = requests_for(options.columns, Use::number);
  if (!options.by.empty()) requests.push_back({options.by, Use::factor});
  const Columns columns = read_columns(input.table(), requests);
  columns.report_rows(findings);
  input.check_one_row_each(findings);
  stats::CorrelateOptions settings{.threads = input.threads()};
  for (const stats::Variable& variable : columns.variables) settings.names.push_back(variable.name);
  const auto name = [&](std::size_t i, std::size_t j) {
    return fmt::format("r({}, {})", settings.names[i], settings.names[j]);
  };
  std::vector<double> r;
  const auto add = [&](const stats::CorrelationTest& test, std::size_t i, std::size_t j) {
    if (1 - std::abs(test.r) < 1e-12) {
      throw InputError({.cause = fmt::format("'{}' is collinear with '{}'", settings.names[j],
                                             settings.names[i]),
                        .remedy = "Name columns that measure different things."});
    }
    r.push_back(test.r);
  };
  if (options.by.empty()) {
    const stats::ColumnPairs pairs = stats::all_pairs(count);
    const auto tests = stats::correlate_columns(columns.values, pairs, {}, settings);
    for (std::size_t k = 0; k < pairs.size(); ++k) add(tests[k], pairs[k].first, pairs[k].second);
    return count == 3
               ? overlapping(r, columns.values.n_rows, {name(0, 1), name(0, 2)}, options.confidence)
               : nonoverlapping(r, columns.values.n_rows, {name(0, 1), name(2, 3)},
                                options.confidence);
  }
  const stats::Variable& factor = columns.variables[2];
  require_two_levels(factor);
  const std::vector<arma::vec> x = split_by(columns.column(0), columns.column(2), 2);
  const std::vector<arma::vec> y = split_by(columns.column(1), columns.column(2), 2);
  std::array<std::string, 2> names;
  for (std::size_t g = 0; g < 2; ++g) {
    add(stats::correlate(x[g], y[g], {}, settings), 0, 1);
    names[g] = fmt::format("{} for {} {}", name(0, 1), factor.name, factor.levels[g]);
  }
  return independent(r, {x[0].n_elem, x[1].n_elem}, names, options.confidence);
}

CorrelationComparison analyze_steiger(const SteigerOptions& options, TableInput& input) {
  CorrelationComparison findings;
  const bool has_table = input.has_table() || !options.columns.empty() || !options.by.empty();
  const Comparison found =
      has_table ? steiger_from_table(options, input, findings) : steiger_from_values(options);
  const stats::CorrelationDifference& test = found.test;
  const bool separate = found.design == "independent";
  const std::size_t n = found.n[0] + (separate ? found.n[1] : 0);
  findings.title = fmt::format("Comparison of two {} correlations", found.design);
  Section both("correlations");
  for (std::size_t k = 0; k < 2; ++k) {
    both.next_row()
        .text("name", "Correlation", found.names[k])
        .count("n", "n", found.n[k])
        .ratio("r", "r", k == 0 ? test.first : test.second)
        .interval("", options.confidence, k == 0 ? test.first_interval : test.second_interval, 3);
  }
  findings.sections.push_back(std::move(both));
  findings.summary.text("design", "", found.design)
      .count("n", "", n)
      .ratio("difference", "Difference", test.difference)
      .interval("", options.confidence, test.interval, 3)
      .ratio("z", "z", test.z)
      .p("p", "p", test.p);
  if (!std::isnan(test.williams_df)) {
    findings.summary.ratio("williams_t", "Williams' t", test.williams_t)
        .count("williams_df", "df", test.williams_df)
        .p("williams_p", "p (Williams)", test.williams_p);
  }
  findings.sentence = fmt::format(
      "The difference between {} = {} and {} = {} was {}, Zou's {}, {} z = {}, {} (n = {}).",
      found.names[0], fixed(test.first, 2), found.names[1], fixed(test.second, 2),
      fixed(test.difference, 2), interval_text(options.confidence, test.interval, 2),
      separate ? "Fisher's" : "Steiger's", fixed(test.z, 2), p_clause(test.p), grouped(n));
  findings.compared = found;
  findings.confidence = options.confidence;
  return findings;
}

}  // namespace

void declare(OptionSet& set, SteigerOptions& options) {
  set.column("columns", options.columns,
             "For A,B,C: r(A, B) against r(A, C). For A,B,C,D: against r(C, D)");
  set.column("by", options.by, "With two columns: compare their r in two groups");
  add_confidence(set, options.confidence);
  set.heading("From r values, without a table");
  std::size_t k = 0;
  for (const auto& [i, j] : stats::all_pairs(4)) {
    set.option(fmt::format("r{}{}", i + 1, j + 1), options.r[k++],
               fmt::format("The correlation of variables {} and {}", i + 1, j + 1));
  }
  set.option("n", options.n, "The size of the sample");
  set.option("n34", options.second_n, "That of a separate sample, which gave [[r34]]");
}

CorrelationComparison steiger(TableInput input, const SteigerOptions& options) {
  return input.analyze(options, analyze_steiger);
}

}  // namespace numerus::analysis
