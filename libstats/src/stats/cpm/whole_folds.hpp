#pragma once

#include <armadillo>

#include "numerus/stats/cpm.hpp"
#include "stats/cpm/folds.hpp"

namespace numerus::stats {

struct WholePredictions {
  arma::mat held_out;   ///< Subjects x score vectors.
  arma::mat baselines;  ///< The same: the mean of each one's training set.
  /// For the first score vector, with the held-out confounds too. Empty without any.
  arma::vec with_confounds;
};

/// How many score vectors to run at once. Each batch reduces every training set again.
[[nodiscard]] arma::uword whole_batch_size(arma::uword subjects);

/// The whole model of `options`, in every fold, for each column of `scores`.
[[nodiscard]] WholePredictions validate_whole(const Folds& folds, const arma::mat& scores,
                                              const CpmOptions& options, const Progress& progress);

/// Fits it to all subjects, and sets the `pattern` of its edges.
[[nodiscard]] WholeFit fit_whole(const arma::vec& scores, const CpmOptions& options,
                                 arma::vec& pattern);

}  // namespace numerus::stats
