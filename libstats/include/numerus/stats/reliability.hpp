#pragma once

#include <array>

#include <armadillo>

#include "numerus/stats/inference.hpp"

namespace numerus::stats {

struct ReliabilityFigure {
  double value = undefined;
  Interval interval;
};

struct IntraclassCorrelation : ReliabilityFigure {
  const char* type = "";  ///< As R's psych names it.
  double f = undefined;
  double df = undefined;
  double error_df = undefined;
  double p = undefined;
};

struct Reliability {
  ReliabilityFigure alpha;  ///< Cronbach's, with Feldt's interval.
  double standardized_alpha = undefined;
  /// The correlation of the odd items' sum with the even items', stepped up by Spearman and Brown.
  ReliabilityFigure split_half;
  /// The six of Shrout and Fleiss (1979): ICC1, ICC2 and ICC3, and then those of the mean.
  std::array<IntraclassCorrelation, 6> icc;
  arma::vec alpha_without;  ///< For each item.
  arma::vec r_with_rest;
};

/// Of subjects x items, raters or sessions.
///
/// Throws InputError for under two items or three subjects, or if the subjects' sums do not vary.
[[nodiscard]] Reliability reliability(const arma::mat& scores,
                                      double confidence = default_confidence);

}  // namespace numerus::stats
