#pragma once

#include <armadillo>

#include "numerus/stats/inference.hpp"

namespace numerus::stats {

struct ChiSquareOptions {
  /// Yates' correction of a 2 x 2 table, which R and SciPy also apply by default.
  bool continuity_correction = true;
};

struct ChiSquareResult {
  double statistic = 0;
  double df = 0;
  double p = 1;
  double n = 0;
  bool corrected = false;  ///< Whether Yates' correction was applied.
  /// Cramér's V for a table, and Cohen's w for a goodness of fit. Neither uses the correction.
  double effect_size = 0;
  double p_exact = undefined;  ///< Fisher's two-sided test, for a 2 x 2 table.
  arma::mat expected;          ///< In the shape of the counts. Below 5, p is only rough.
  arma::mat residuals;         ///< Observed less expected, over the SE of that difference.
};

/// Tests counts against the shares in `expected`, which may have any scale; empty means equal.
///
/// Throws InputError unless there are two or more counts, all whole and not negative, and every
/// share is positive.
[[nodiscard]] ChiSquareResult chi_square_fit(const arma::vec& counts,
                                             const arma::vec& expected = {});

/// Tests whether the rows and columns of a table of counts are independent.
///
/// Throws InputError if the table is smaller than 2 x 2 or has an empty row or column.
[[nodiscard]] ChiSquareResult chi_square_independence(const arma::mat& counts,
                                                      const ChiSquareOptions& options = {});

}  // namespace numerus::stats
