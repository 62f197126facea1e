// Tests of ranks. In small samples p is exact, given the ties that there are. All throw InputError
// for a value that is not finite, and if every value is tied.
#pragma once

#include <vector>

#include <armadillo>

#include "numerus/stats/inference.hpp"

namespace numerus::stats {

struct RankTest {
  double statistic = 0;
  double df = undefined;  ///< Of a chi-square.
  double p = 1;
  bool is_exact = false;
  double p_asymptotic = 1;  ///< Corrected for ties, and where it is normal, for continuity.
  double effect_size = 0;
  arma::uword n = 0;
  arma::vec mean_ranks;  ///< Of each sample, where there are several.
};

/// Mann and Whitney's U of the first sample, with the rank-biserial r. Exact under 50 values each.
[[nodiscard]] RankTest mann_whitney(const arma::vec& first, const arma::vec& second,
                                    Alternative alternative = Alternative::two_sided);

/// Wilcoxon's sum of the positive ranks of first - second, with the rank-biserial r. Differences
/// that agree to 12 digits of the data are tied, and zeros are left out. Exact under 50 of them.
[[nodiscard]] RankTest signed_ranks(const arma::vec& first, const arma::vec& second,
                                    Alternative alternative = Alternative::two_sided);

/// H, with epsilon squared. Exact up to 20 million ways to deal out the values.
[[nodiscard]] RankTest kruskal_wallis(const std::vector<arma::vec>& samples);

/// Of subjects x conditions, with Kendall's W. Exact up to 30 subjects in three conditions, 10 in
/// four and 5 in five.
[[nodiscard]] RankTest friedman(const arma::mat& measures);

/// Kendall's tau-b, as the effect size, and z as the statistic. Exact under 50 pairs without ties,
/// and up to 9 with them.
[[nodiscard]] RankTest kendall(const arma::vec& x, const arma::vec& y,
                               Alternative alternative = Alternative::two_sided);

}  // namespace numerus::stats
