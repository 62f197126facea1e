#pragma once

#include <armadillo>

#include "numerus/stats/cpm.hpp"
#include "stats/cpm/scoring.hpp"

namespace numerus::stats {

/// The score vectors of a test: number 0 is the observed one, the rest are null. With confounds or
/// groups, a null vector is the confounds' fit plus the residuals under a random sign for each
/// group. Otherwise it is a permutation. It keeps references to the scores and options.
class ScoreSource {
 public:
  /// Throws InputError if a given permutation is not one, or the confounds leave no residuals.
  ScoreSource(const arma::vec& observed, const CpmOptions& options);

  [[nodiscard]] arma::uword count() const;
  /// Subjects x `count`, from number `first` on.
  [[nodiscard]] arma::mat batch(arma::uword first, arma::uword count) const;

 private:
  void rearrange(arma::uword permutation, std::span<double> values) const;

  const arma::vec& observed_;
  const CpmOptions& options_;
  Folds groups_;
  arma::vec flipped_;  ///< Each score with its residual reversed; empty for permutations.
};

}  // namespace numerus::stats
