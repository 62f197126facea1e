#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/parts.hpp"
#include "analysis/statistics/reading.hpp"
#include "numerus/store/words.hpp"

namespace numerus::analysis {
namespace {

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
  if (options.test.equal_variances && options.y.empty() && options.by.empty())
    throw UsageError("Two samples need [[x]] and [[y]], or [[column]] and [[by]].");
  const Samples& samples = findings.samples = read_samples(options, input, findings, true);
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
  add_samples(set, options);
  set.flag("equal_variances", options.test.equal_variances, "Student's test, in place of Welch's")
      .excludes("paired");
  set.option("mu", options.test.null_value, "The mean, or difference, under the null hypothesis");
  add_alternative(set, options.test.alternative,
                  "For a one-sided test: where the first mean is expected to lie");
  add_confidence(set, options.confidence);
}

TTest t_test(TableInput input, const TTestOptions& options) {
  return input.analyze(options, analyze_t_test);
}

}  // namespace numerus::analysis
