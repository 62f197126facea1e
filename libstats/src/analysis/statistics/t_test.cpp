#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/reading.hpp"
#include "numerus/store/words.hpp"

namespace numerus::analysis {
namespace {

Samples from_two_columns(const TTestOptions& options, TableInput& input, Result& findings) {
  const Columns columns = read_columns(
      input.table(), requests_for({options.x, options.y}, Use::number, !options.paired));
  Samples samples;
  std::size_t empty = 0;
  for (std::size_t j = 0; j < 2; ++j) {
    arma::vec& values = samples.values.emplace_back(columns.values.n_rows, arma::fill::none);
    const auto end =
        std::ranges::remove_copy_if(columns.column(j), values.begin(), [](double value) {
          return std::isnan(value);
        }).out;
    empty += values.end() - end;
    values.resize(end - values.begin());
    samples.names.push_back(columns.variables[j].name);
  }
  columns.report_rows(findings);
  if (options.paired) return samples;
  findings.notes.emplace_back(
      "The columns are taken as separate samples. If each row is one subject, add [[paired]].");
  if (empty > 0)
    findings.notes.push_back(fmt::format("Left out {}.", counted(empty, "missing value")));
  return samples;
}

Samples from_groups(const TTestOptions& options, TableInput& input, Result& findings) {
  std::vector<ColumnRequest> requests = {{options.column}};
  if (options.paired) requests.push_back({input.source().table.id, Use::factor});
  requests.push_back({options.by, Use::factor});
  Columns columns = read_columns(input.table(), requests);
  const stats::Variable& factor = columns.variables.back();
  require_two_levels(factor);
  Samples samples{{}, factor.levels, columns.variables[0].name, factor.name};
  if (!options.paired) {
    samples.values = split_by(columns.column(0), columns.column(1), 2);
    columns.report_rows(findings);
    return samples;
  }
  const stats::RepeatedData data = gather_subjects(
      columns.columns(0, 1), columns.columns(1, 2),
      {std::move(columns.variables[1]), {factor}, {}, options.drop_incomplete, input.threads()},
      findings);
  samples.values = {data.measures.col(0), data.measures.col(1)};
  columns.report_rows(findings, data.rows_left_out);
  return samples;
}

Samples read_samples(const TTestOptions& options, TableInput& input, Result& findings) {
  if (!options.paired)
    input.check_one_row_each(findings, "For two values of each subject, add [[paired]].");
  if (!options.y.empty()) return from_two_columns(options, input, findings);
  if (!options.by.empty()) return from_groups(options, input, findings);
  if (options.paired || options.test.equal_variances) {
    throw UsageError("Two samples need [[x]] and [[y]], or [[column]] and [[by]].");
  }
  const Columns columns = read_columns(input.table(), {{options.column}});
  columns.report_rows(findings);
  return {{columns.values}, {columns.variables[0].name}, columns.variables[0].name};
}

std::string t_test_sentence(const TTestOptions& options, const Samples& samples,
                            const stats::TTestResult& test, const std::string& kind,
                            const std::string& result) {
  const auto sample = [&](std::size_t k) {
    const stats::Moments& m = k == 0 ? test.first : test.second;
    return fmt::format("{} (M = {}, SD = {}, n = {})", samples.names[k], number(m.mean),
                       number(m.sd), grouped(m.n));
  };
  const bool one = samples.values.size() == 1;
  const stats::Alternative side = options.test.alternative;
  const std::string compared =
      one ? fmt::format("{} with {}", sample(0), number(options.test.null_value))
      : samples.factor.empty() ? fmt::format("{} with {}", sample(0), sample(1))
                               : fmt::format("{} between {} {} and {}", samples.measure,
                                             samples.factor, sample(0), sample(1));
  const std::string against =
      one || options.test.null_value == 0 ? "" : " against " + number(options.test.null_value);
  return fmt::format("A {} compared {}: mean{} = {}, {}, {}{}{}, d = {}.", kind, compared,
                     one ? "" : " difference", number(test.estimate),
                     interval_text(options.confidence, test.interval), result, against,
                     side == stats::Alternative::two_sided ? "" : " (one-sided)", fixed(test.d, 2));
}

TTest analyze_t_test(const TTestOptions& options, TableInput& input) {
  TTest findings;
  const Samples& samples = findings.samples = read_samples(options, input, findings);
  const std::vector<arma::vec>& values = samples.values;
  stats::TTestOptions settings = options.test;
  settings.confidence = options.confidence;
  const bool one = values.size() == 1;
  const stats::TTestResult test = one ? stats::one_sample_t_test(values[0], settings)
                                  : options.paired
                                      ? stats::paired_t_test(values[0], values[1], settings)
                                      : stats::two_sample_t_test(values[0], values[1], settings);
  const std::string method = one                        ? "one-sample"
                             : options.paired           ? "paired"
                             : settings.equal_variances ? "Student"
                                                        : "Welch";
  findings.title = fmt::format("t test ({}){}{}", method, samples.measure.empty() ? "" : " of ",
                               samples.measure);
  Section groups("groups");
  for (std::size_t k = 0; k < values.size(); ++k) {
    const stats::Moments& sample = k == 0 ? test.first : test.second;
    groups.next_row()
        .text("name", samples.factor.empty() ? "Column" : samples.factor, samples.names[k])
        .count("n", "n", sample.n)
        .real("mean", "Mean", sample.mean)
        .real("sd", "SD", sample.sd);
  }
  findings.sections.push_back(std::move(groups));
  findings.summary.text("method", "", method)
      .count("n", "", test.first.n + (options.paired ? 0 : test.second.n))
      .real("estimate", one ? "Mean" : "Difference", test.estimate)
      .real("se", "SE", test.se)
      .interval("", options.confidence, test.interval)
      .ratio("t", "t", test.t)
      .count("df", "df", test.df)
      .p("p", "p", test.p)
      .ratio("d", "Cohen's d", test.d)
      .interval("d_", options.confidence, test.d_interval, 3)
      .ratio("hedges_g", "Hedges' g", test.hedges_g);
  const std::string result =
      fmt::format("t({}) = {}, {}", df_text(test.df), fixed(test.t, 2), p_clause(test.p));
  findings.sentence = t_test_sentence(options, samples, test, method + " t test", result);
  const bool one_sided = settings.alternative != stats::Alternative::two_sided;
  if (one_sided) findings.notes.emplace_back("The interval of d is two-sided.");
  findings.test = test;
  findings.paired = options.paired;
  findings.null_value = settings.null_value;
  findings.statistic_text = result + (one_sided ? " (one-sided)" : "");
  return findings;
}

}  // namespace

void declare(OptionSet& set, TTestOptions& options) {
  using stats::Alternative;

  set.column("column", options.column, "The values to test");
  set.column("by", options.by, "Compare the two groups or conditions in this column");
  set.column("x", options.x, "Instead, compare this column with [[y]]")
      .needs("y")
      .excludes("column", "by");
  set.column("y", options.y, "The second column").needs("x");
  set.flag("paired", options.paired,
           "Pair [[x]] and [[y]] by row, or the levels of [[by]] by [[id]]");
  set.flag("drop_incomplete", options.drop_incomplete,
           "Leave out a subject who lacks a level of [[by]]")
      .needs("paired");
  set.flag("equal_variances", options.test.equal_variances, "Student's test, in place of Welch's")
      .excludes("paired");
  set.option("mu", options.test.null_value, "The mean, or difference, under the null hypothesis");
  set.choice("alternative", options.test.alternative,
             {{"two-sided", Alternative::two_sided},
              {"less", Alternative::less},
              {"greater", Alternative::greater}},
             "For a one-sided test: where the first mean is expected to lie");
  add_confidence(set, options.confidence);
}

TTest t_test(TableInput input, const TTestOptions& options) {
  return input.analyze(options, analyze_t_test);
}

}  // namespace numerus::analysis
