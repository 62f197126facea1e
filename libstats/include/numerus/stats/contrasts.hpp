#pragma once

#include <string>
#include <vector>

#include "numerus/stats/anova.hpp"

namespace numerus::stats {

/// A view of either kind of fit that has means.
struct FittedMeans {
  FittedMeans(const AnovaResult& result) : anova(&result), estimates(result.welch.get()) {}
  FittedMeans(const Estimates& fitted) : estimates(&fitted) {}

  const AnovaResult* anova = nullptr;
  const Estimates* estimates = nullptr;  ///< They come first.
};

struct MarginalMean {
  std::vector<std::string> levels;  ///< One for each factor that was named.
  double mean = 0;
  double se = 0;
  Interval interval;
  double df = 0;
};

/// The model's mean for each combination of the named factors, the last changing fastest. Other
/// factors are averaged with equal weights, and covariates are held at their means. In a repeated
/// design the errors come from the covariance of the measures, and so assume no sphericity.
///
/// Throws InputError if a name is not a factor of the model, or there are over 1,000 combinations.
[[nodiscard]] std::vector<MarginalMean> marginal_means(const FittedMeans& fit,
                                                       const std::vector<std::string>& factors,
                                                       double confidence = default_confidence);

struct ContrastOptions {
  /// Compares separately, as a family of its own, within each combination of these factors.
  std::vector<std::string> by;
  /// Tukey's intervals hold together. The other adjustments give Bonferroni's intervals.
  Adjustment adjustment = Adjustment::tukey;
  double confidence = default_confidence;
  unsigned threads = 0;
  /// Means x planned contrasts, in place of all pairs. Tukey's adjustment then stands for none.
  arma::mat weights;
};

struct Contrast {
  std::vector<std::string> by;     ///< The levels of ContrastOptions::by.
  std::vector<std::string> first;  ///< Both are empty for a planned contrast.
  std::vector<std::string> second;
  double estimate = 0;  ///< The first mean less the second.
  double se = 0;
  Interval interval;
  double t = 0;
  double df = 0;
  double p = 1;  ///< Adjusted.
  double p_unadjusted = 1;
};

/// Levels x up to six orthogonal polynomials in `scores`: linear, quadratic and so on. They are the
/// smallest whole numbers where there are such, and otherwise have length 1.
[[nodiscard]] arma::mat trend_weights(const arma::vec& scores);

/// Compares every pair of the marginal means of `factors`.
///
/// Throws InputError as marginal_means() does, and for over 100 means in one family.
[[nodiscard]] std::vector<Contrast> compare_means(const FittedMeans& fit,
                                                  const std::vector<std::string>& factors,
                                                  const ContrastOptions& options = {});

}  // namespace numerus::stats
