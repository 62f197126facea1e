#pragma once

#include <armadillo>

#include "numerus/stats/cpm.hpp"

namespace numerus::stats {

/// The score vectors of a permutation test: number 0 is the observed one, the rest are null. It
/// keeps references to its arguments.
class ScoreSource {
 public:
  /// Throws InputError if a given permutation is not one.
  ScoreSource(const arma::vec& observed, const CpmOptions& options);

  [[nodiscard]] arma::uword count() const;
  /// Subjects x `count`, from number `first` on.
  [[nodiscard]] arma::mat batch(arma::uword first, arma::uword count) const;

 private:
  const arma::vec& observed_;
  const CpmOptions& options_;
};

}  // namespace numerus::stats
