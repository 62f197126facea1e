#include "neuromarker/scores.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "numerus/stats/descriptives.hpp"
#include "report/plot.hpp"

namespace numerus::neuromarker {
namespace {

TextTable descriptives_table(const std::vector<ScoreSummary>& scores) {
  TextTable table{
      .header = {"Sample", "Measure", "n", "Mean", "SD", "Lowest", "Highest", "Jarque-Bera", "p"}};
  for (const ScoreSummary& score : scores) {
    const stats::JarqueBeraResult& test = score.normality;
    const stats::Moments& sample = test.sample;
    table.rows.push_back({score.sample, score.measure, grouped(sample.n), number(sample.mean),
                          number(sample.sd), number(sample.min), number(sample.max),
                          fixed(test.statistic, 2), p_value(test.p_is_bound ? 0 : test.p)});
  }
  return table;
}

}  // namespace

arma::vec inverse_efficiencies(const arma::vec& response_times, const arma::vec& accuracies) {
  arma::vec scores(response_times.n_elem);
  std::ranges::transform(response_times, accuracies, scores.begin(), [](double time, double share) {
    return stats::inverse_efficiency(time, share);
  });
  return scores;
}

arma::uvec rows_within_sd(const arma::mat& scores, double limit) {
  arma::uvec kept(scores.n_rows, arma::fill::ones);
  for (arma::uword column = 0; column < scores.n_cols; ++column) {
    kept(stats::outliers_by_sd(scores.col(column), limit).positions).zeros();
  }
  return arma::find(kept);
}

ScoreSummary summarize_score(std::string sample, std::string measure, arma::vec values) {
  const stats::JarqueBeraResult normality = stats::jarque_bera(values);
  return {std::move(sample), std::move(measure), std::move(values), normality};
}

void add_descriptives(const std::vector<ScoreSummary>& scores, app::Report& report) {
  report.table(descriptives_table(scores),
               "The scores (the paper's Table 1). A small p says that a score is not normal. It "
               "comes from the test's distribution at this sample size, not from chi-square.");
  for (std::size_t k = 0; k < scores.size(); ++k) {
    const ScoreSummary& score = scores[k];
    app::Plot plot({score.measure}, {.label = "Participants", .whole_numbers = true}, {470, 260});
    plot.title(score.sample)
        .note(fmt::format("n = {}", grouped(score.values.n_elem)))
        .histogram(score.values);
    report.figure(fmt::format("scores_{}", k + 1), plot.svg(),
                  fmt::format("{}: the scores (the paper's Figure 1B-E).", score.sample));
  }
}

}  // namespace numerus::neuromarker
