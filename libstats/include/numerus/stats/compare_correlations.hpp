#pragma once

#include <armadillo>

#include "numerus/stats/inference.hpp"

namespace numerus::stats {

struct CorrelationDifference {
  double first = 0;
  double second = 0;
  Interval first_interval;
  Interval second_interval;
  double difference = 0;  ///< The first less the second.
  Interval interval;      ///< Of the difference (Zou 2007).
  double z = 0;           ///< Steiger's (1980), or Fisher's for independent samples.
  double p = 1;           ///< Two-sided.
  // Williams' test, for overlapping correlations only.
  double williams_t = undefined;
  double williams_df = undefined;
  double williams_p = undefined;
};

// Each throws InputError if an n is below 4, an r is not strictly between -1 and 1, or no data
// could give the correlations together.

/// Compares r12 with r13, which share variable 1, in one sample of `n`.
[[nodiscard]] CorrelationDifference compare_overlapping(double r12, double r13, double r23,
                                                        arma::uword n,
                                                        double confidence = default_confidence);

/// Compares r(0, 1) with r(2, 3) in the 4 x 4 correlation matrix of one sample of `n`.
[[nodiscard]] CorrelationDifference compare_nonoverlapping(const arma::mat& r, arma::uword n,
                                                           double confidence = default_confidence);

/// Compares the correlations of two separate samples.
[[nodiscard]] CorrelationDifference compare_independent(double first, arma::uword first_n,
                                                        double second, arma::uword second_n,
                                                        double confidence = default_confidence);

}  // namespace numerus::stats
