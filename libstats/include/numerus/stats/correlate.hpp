#pragma once

#include <string>
#include <utility>
#include <vector>

#include <armadillo>

#include "numerus/stats/correlation.hpp"
#include "numerus/stats/inference.hpp"
#include "numerus/stats/model.hpp"

namespace numerus::stats {

struct CorrelateOptions {
  /// Spearman ranks the confounds too. Ties share their mean rank.
  Correlation method = Correlation::pearson;
  double confidence = default_confidence;
  /// Over the pairs of correlate_columns().
  Adjustment adjustment = Adjustment::holm;
  /// Permutes y, or with confounds its residuals.
  PermutationOptions permutations;
  /// What the columns of the confounds hold. Empty means that all are covariates.
  std::vector<Variable> confounds;
  /// The names of the data's columns, for messages.
  std::vector<std::string> names;
  /// Zero uses every core. The result is the same for any count.
  unsigned threads = 0;
  Alternative alternative = Alternative::two_sided;
};

struct CorrelationTest {
  double r = 0;
  /// From Fisher's z, with the variance of Bonett and Wright (2000) for Spearman's r,
  /// and of Fieller et al. (1957) for Kendall's. If one-sided, it ends at -1 or 1.
  Interval interval;
  arma::uword n = 0;
  double t = 0;   ///< z for Kendall's tau.
  double df = 0;  ///< n - 2, less the confounds' coefficients.
  double p = 1;   ///< From Student's t, or see kendall().
  double p_permutation = undefined;
  double p_adjusted = 1;  ///< Of the permutation p where there is one.
};

/// Tests the correlation of x and y, partial if there are `confounds` (observations x variables).
/// A row with a NaN in any of them is left out.
///
/// Throws InputError for too few rows, an infinite value, a constant, or a side that the confounds
/// explain entirely.
[[nodiscard]] CorrelationTest correlate(const arma::vec& x, const arma::vec& y,
                                        const arma::mat& confounds = {},
                                        const CorrelateOptions& options = {});

using ColumnPairs = std::vector<std::pair<arma::uword, arma::uword>>;

/// (0, 1), (0, 2), ... (1, 2), ...
[[nodiscard]] ColumnPairs all_pairs(arma::uword columns);

/// Tests each of the `pairs` of columns of `data`, on the rows that the pair has.
[[nodiscard]] std::vector<CorrelationTest> correlate_columns(const arma::mat& data,
                                                             const ColumnPairs& pairs,
                                                             const arma::mat& confounds = {},
                                                             const CorrelateOptions& options = {});

}  // namespace numerus::stats
