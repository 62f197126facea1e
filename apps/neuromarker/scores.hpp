#pragma once

// Behavioral scores as the paper treats and shows them.

#include <string>
#include <vector>

#include <armadillo>

#include "numerus/stats/jarque_bera.hpp"
#include "report/report.hpp"

namespace numerus::neuromarker {

inline constexpr double paper_outlier_sd = 3;

/// Each response time over its accuracy, in the units given: HCP's are ms and percent. NaN where
/// either is missing or the accuracy is 0.
[[nodiscard]] arma::vec inverse_efficiencies(const arma::vec& response_times,
                                             const arma::vec& accuracies);

/// The rows of `scores` (subjects x scores, all finite) that lie within `limit` SDs of the mean on
/// every score. The means and SDs come from all rows, once.
[[nodiscard]] arma::uvec rows_within_sd(const arma::mat& scores, double limit = paper_outlier_sd);

/// A row of the paper's Table 1.
struct ScoreSummary {
  std::string sample;   ///< Such as "HCP math".
  std::string measure;  ///< Such as "Inverse efficiency score".
  arma::vec values;
  stats::JarqueBeraResult normality;  ///< Its `sample` has n, mean, SD, min and max.
};

/// Throws InputError for fewer than four values, constant ones, or one that is not finite.
[[nodiscard]] ScoreSummary summarize_score(std::string sample, std::string measure,
                                           arma::vec values);

/// The counterparts of Table 1 and Figure 1B-E, with no heading.
void add_descriptives(const std::vector<ScoreSummary>& scores, app::Report& report);

}  // namespace numerus::neuromarker
