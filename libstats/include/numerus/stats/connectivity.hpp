#pragma once

#include <armadillo>

namespace numerus::stats {

struct PartialCorrelations {
  arma::mat r;
  double shrinkage = 0;  ///< The weight given to the identity, from 0 to 1.
};

/// The correlation of each pair of columns of `series` (observations x variables) given all the
/// others. The correlation matrix is first shrunk toward the identity (Ledoit and Wolf 2004), so it
/// can be inverted even with more variables than observations. A variable that is constant or not
/// finite is left out, and its row and column are NaN.
[[nodiscard]] PartialCorrelations shrunk_partial_correlations(const arma::mat& series);

/// Fisher's z of a correlation matrix, with a diagonal of 0. An r within 1e-12 of 1 or -1 comes
/// from two copies of one series, and gives NaN.
[[nodiscard]] arma::mat fisher_z_matrix(arma::mat r);

}  // namespace numerus::stats
