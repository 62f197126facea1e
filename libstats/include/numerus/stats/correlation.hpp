#pragma once

#include <armadillo>

namespace numerus::stats {

/// Only correlate() takes Kendall's.
enum class Correlation { pearson, spearman, kendall };

/// Pearson's r; NaN if either side is constant.
///
/// Throws InputError if the lengths differ or are below two, or a value is not finite.
[[nodiscard]] double pearson(const arma::vec& x, const arma::vec& y);

/// Pearson's r of the mid-ranks.
[[nodiscard]] double spearman(const arma::vec& x, const arma::vec& y);

/// Pearson's r between all columns of `series` (observations x variables). The row and column of
/// a variable that is constant or not finite are NaN.
[[nodiscard]] arma::mat correlation_matrix(const arma::mat& series);

/// atanh(r): infinite at 1 and -1, NaN beyond.
[[nodiscard]] double fisher_z(double r);

/// The size of r at which its two-sided t test gives exactly `p`.
[[nodiscard]] double critical_r(double p, double degrees_of_freedom);

}  // namespace numerus::stats
