#pragma once

#include <functional>
#include <span>

#include <armadillo>

#include "numerus/core/random.hpp"
#include "stats/cpm/folds.hpp"

// Scores that keep their ties to confounds, groups and folds, and lose any other tie to the edges.
namespace numerus::stats {

struct NullDesign {
  const arma::mat& confounds;
  Folds groups;      ///< A group for each subject, if there are none.
  arma::uvec folds;  ///< Labels of the folds whose balance must be kept; may be empty.
};

/// Turns a copy of the observed scores into null ones. Threads may share it.
using NullScores = std::function<void(RandomStream&, std::span<double>)>;

/// Whether the members of each group all have one score, as a patient's scans do.
[[nodiscard]] bool is_uniform_within(const Folds& groups, const arma::vec& scores);

/// The confounds with the terms for their curves, as the null scores' fit takes them.
///
/// Throws InputError if they leave no residuals.
[[nodiscard]] arma::mat curved_terms(const arma::vec& scores, const arma::mat& confounds);

/// Gives the residuals a random sign for each group. The result has the observed fit to the
/// confounds and residuals of the observed length, so with normal errors the test is close to the
/// exact one that conditions on both.
///
/// Throws InputError if the confounds leave no residuals.
[[nodiscard]] NullScores flipped_residuals(const arma::vec& scores, const NullDesign& design);

/// Deals the observed scores out again. Blocks of one size trade their scores, and each block
/// shuffles its own; a block is a group, or else a fold. With confounds, a subject's chance of the
/// higher of two classes follows a logistic fit to them, as in the conditional permutation test
/// (Berrett et al. 2020).
///
/// Throws InputError if the confounds leave no residuals.
[[nodiscard]] NullScores dealt_scores(const arma::vec& scores, const NullDesign& design);

}  // namespace numerus::stats
