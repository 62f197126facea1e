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
  double p_exact = undefined;  ///< For a 2 x 2 table, Fisher's test, or if paired, McNemar's.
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

/// Tests whether changes are as common in one direction as in the other, in a square table of two
/// ratings: McNemar's test, which with more categories is Bowker's. The effect size is the odds of
/// a change from the first category to the second, against the reverse.
[[nodiscard]] ChiSquareResult chi_square_symmetry(const arma::mat& counts,
                                                  const ChiSquareOptions& options = {});

struct BinomialTest {
  double p = 1;       ///< If two-sided, the chance of any count that is no more likely.
  Interval interval;  ///< Of the proportion, by Clopper and Pearson.
};

[[nodiscard]] BinomialTest binomial_test(double count, double trials, double chance = 0.5,
                                         Alternative alternative = Alternative::two_sided,
                                         double confidence = default_confidence);

}  // namespace numerus::stats
