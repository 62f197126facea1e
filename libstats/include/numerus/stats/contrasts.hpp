#pragma once

#include <string>
#include <vector>

#include "numerus/stats/anova.hpp"

namespace numerus::stats {

struct MarginalMean {
  std::vector<std::string> levels;  ///< One for each factor that was named.
  double mean = 0;
  double se = 0;
  Interval interval;
};

/// The model's mean for each combination of the named factors, the last changing fastest. Other
/// factors are averaged with equal weights, and covariates are held at their means. In a repeated
/// design the errors come from the covariance of the measures, and so assume no sphericity.
///
/// Throws InputError if a name is not a factor of the model, or there are over 1,000 combinations.
[[nodiscard]] std::vector<MarginalMean> marginal_means(const AnovaResult& result,
                                                       const std::vector<std::string>& factors,
                                                       double confidence = default_confidence);

struct ContrastOptions {
  /// Compares separately, as a family of its own, within each combination of these factors.
  std::vector<std::string> by;
  /// Tukey's intervals hold together. The other adjustments give Bonferroni's intervals.
  Adjustment adjustment = Adjustment::tukey;
  double confidence = default_confidence;
  unsigned threads = 0;
};

struct Contrast {
  std::vector<std::string> by;  ///< The levels of ContrastOptions::by.
  std::vector<std::string> first;
  std::vector<std::string> second;
  double estimate = 0;  ///< The first mean less the second.
  double se = 0;
  Interval interval;
  double t = 0;
  double df = 0;
  double p = 1;  ///< Adjusted.
  double p_unadjusted = 1;
};

/// Compares every pair of the marginal means of `factors`.
///
/// Throws InputError as marginal_means() does, and for over 100 means in one family.
[[nodiscard]] std::vector<Contrast> compare_means(const AnovaResult& result,
                                                  const std::vector<std::string>& factors,
                                                  const ContrastOptions& options = {});

}  // namespace numerus::stats
