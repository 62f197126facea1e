#pragma once

#include <cstdint>
#include <vector>

#include <armadillo>

#include "numerus/core/random.hpp"
#include "numerus/stats/inference.hpp"
#include "numerus/stats/weber.hpp"

// A network as an observer. Classes count from 0. Each function throws InputError if its arrays
// differ in length, a value is not finite, or a class is past the last.
namespace numerus::probes {

/// True classes x answers. A row sums to 1, or is NaN for a class that was never shown, and the
/// diagonal is the accuracy.
[[nodiscard]] arma::mat response_distribution(const arma::uvec& truth, const arma::uvec& answers,
                                              arma::uword classes);

/// The area baseline of Creatore, Sabathiel and Solstad (2021), for any cue of discrete values:
/// for each class n, the sum over values a of P(a | n) P(n | a). It is the accuracy of an observer
/// who guesses each class as often as it goes with the value.
[[nodiscard]] arma::vec matching_baseline(const arma::vec& cue, const arma::uvec& truth,
                                          arma::uword classes);

/// The answers of the best observer of one discrete cue: for each of `test_cue`, the commonest
/// class at the nearest value of `training_cue`. Ties go to the lower value and class.
[[nodiscard]] arma::uvec best_guesses(const arma::vec& training_cue,
                                      const arma::uvec& training_truth, const arma::vec& test_cue);

struct ComparisonOptions {
  /// Of the larger number to the smaller. People are tested up to 2.
  double largest_ratio = 2;
  std::uint64_t seed = default_seed;
};

/// Trials of "which image has more?", as stats::fit_weber() takes them.
struct ComparisonTrials {
  arma::vec n1;
  arma::vec n2;
  arma::vec correct;
};

/// Pairs images of different numbers at random. The network picks the one with the larger of its
/// `estimates`, which may be on any rising scale, and guesses on a tie. No image is shown twice,
/// so the trials are independent. Empty images are left out.
[[nodiscard]] ComparisonTrials comparison_trials(const arma::vec& numbers,
                                                 const arma::vec& estimates,
                                                 const ComparisonOptions& options = {});

/// The maximum likelihood fit that people get, on those trials.
[[nodiscard]] stats::WeberFit weber_fraction(const arma::vec& numbers, const arma::vec& estimates,
                                             const ComparisonOptions& options = {});

/// NaN where a variable is constant, or the others leave nothing of it.
struct CueEffect {
  double r2 = stats::undefined;  ///< The share of the answers' variance that it explains alone.
  /// For a cue, its correlation with the answers given the number: how far it sways them. For the
  /// number, its correlation given all the cues.
  double partial_r = stats::undefined;
  stats::Interval interval;  ///< Of `partial_r`.
};

struct CueEffects {
  CueEffect number;
  std::vector<CueEffect> cues;
};

/// How far the number and each column of `cues` (images x cues) explain a network's `answers`.
[[nodiscard]] CueEffects cue_effects(const arma::vec& answers, const arma::vec& numbers,
                                     const arma::mat& cues);

}  // namespace numerus::probes
