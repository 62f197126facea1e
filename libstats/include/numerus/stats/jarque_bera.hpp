#pragma once

#include <armadillo>

#include "numerus/stats/descriptives.hpp"

namespace numerus::stats {

/// The largest sample that the simulated table covers.
inline constexpr arma::uword jarque_bera_table_limit = 2000;

struct JarqueBeraResult {
  Moments sample;
  double statistic = 0;  ///< n (skewness^2 + excess_kurtosis^2 / 4) / 6.
  /// From the simulated null distribution at this n, or from chi-square past the table's limit.
  double p = 1;
  /// The statistic lies past the table's last column, so the true p is below `p`, which is 0.0001.
  bool p_is_bound = false;
  /// From chi-square with 2 degrees of freedom, which is poor below some thousands of values.
  double p_asymptotic = 1;
};

/// Tests whether `values` come from a normal distribution.
///
/// Throws InputError for fewer than four values, constant values, or one that is not finite.
[[nodiscard]] JarqueBeraResult jarque_bera(const arma::vec& values);

/// The values that a normal Q-Q plot sets against a sorted sample of `count`: R's qqnorm().
[[nodiscard]] double normal_score(arma::uword position, arma::uword count);

}  // namespace numerus::stats
