// A formula's data and fit, of any family, as `regress` reports and compares them.
#pragma once

#include "analysis/statistics/reading.hpp"

namespace numerus::analysis {

struct FormulaData {
  FormulaData(const std::string& text, TableInput& input, stats::Family family);

  stats::Formula formula;
  ModelData data;  ///< After the formula's variables come its groups, failures and offset.
  std::vector<stats::RandomTerm> random;
  stats::Outcomes outcomes;

  [[nodiscard]] bool is_least_squares(stats::Family family) const {
    return family == stats::Family::normal && random.empty();
  }
  [[nodiscard]] stats::MixedResult fit(const stats::MixedOptions& options) const;
  /// Takes any offset from the response.
  [[nodiscard]] stats::RegressionResult least_squares(
      const stats::RegressionOptions& options) const;
  [[nodiscard]] arma::vec observed() const {
    return outcomes.trials.is_empty() ? outcomes.response : outcomes.response / outcomes.trials;
  }
};

/// Adds the fit's own sections, summary and sentence.
void report_least_squares(const RegressOptions& options, const FormulaData& source,
                          Regression& findings);
void report_mixed(const RegressOptions& options, const FormulaData& source, Regression& findings);

/// Adds the log likelihood, AIC and BIC to the summary.
void add_likelihood(Section& record, double log_likelihood, double parameters, double n,
                    bool is_shown);

/// Tests the model against `options.compare`, on the same rows.
void report_comparison(const RegressOptions& options, const FormulaData& source, TableInput& input,
                       Regression& findings);

}  // namespace numerus::analysis
