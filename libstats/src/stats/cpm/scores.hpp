#pragma once

#include <functional>
#include <span>

#include <armadillo>

#include "numerus/stats/cpm.hpp"
#include "stats/cpm/null_scores.hpp"
#include "stats/cpm/scoring.hpp"

namespace numerus::stats {

/// The score vectors of a test: number 0 is the observed one, and the rest are null in the way that
/// the design calls for. It keeps references to the scores and options.
class ScoreSource {
 public:
  /// Throws InputError if a given permutation is not one, or the confounds leave no residuals.
  ScoreSource(const arma::vec& observed, const CpmOptions& options);

  [[nodiscard]] CpmNull kind() const { return kind_; }
  [[nodiscard]] arma::uword count() const;
  /// Subjects x `count`, from number `first` on.
  [[nodiscard]] arma::mat batch(arma::uword first, arma::uword count) const;

 private:
  void rearrange(arma::uword permutation, std::span<double> values) const;

  const arma::vec& observed_;
  const CpmOptions& options_;
  CpmNull kind_;
  NullScores draw_;
};

}  // namespace numerus::stats
