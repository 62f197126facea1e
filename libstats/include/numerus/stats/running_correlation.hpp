#pragma once

#include <armadillo>

namespace numerus::stats {

/// Pearson's r of many features with one score, from observations that come one at a time, so a
/// cohort never has to be in memory. Welford's updates keep the digits that sums of squares lose.
class RunningCorrelation {
 public:
  explicit RunningCorrelation(arma::uword features);

  /// A feature that is not finite, or any with a score that is not, misses this observation.
  ///
  /// Throws InputError if the number of features differs.
  void add(const arma::vec& features, double score);

  /// NaN for a feature that has under three observations, or where either side is constant.
  [[nodiscard]] arma::vec r() const;
  /// The observations that each feature has.
  [[nodiscard]] const arma::uvec& counts() const { return counts_; }

 private:
  arma::uvec counts_;
  arma::vec feature_means_, score_means_;
  arma::vec feature_squares_, score_squares_, products_;  ///< Sums about the means.
};

}  // namespace numerus::stats
