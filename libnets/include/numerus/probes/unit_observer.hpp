#pragma once

#include <armadillo>

#include "numerus/probes/answers.hpp"
#include "numerus/probes/number_units.hpp"

namespace numerus::probes {

/// The share of right answers to "which has more?", over all pairs of images whose numbers differ
/// by a ratio of 2 at most. A tie counts half. NaN where there is no such pair.
struct PairAccuracy {
  // By whether the image with more objects has over 1.1 times the other's area, or under 1 / 1.1.
  double area_agrees = stats::undefined;
  double area_equal = stats::undefined;
  double area_opposes = stats::undefined;  ///< 0 for an observer of area alone.
  double overall = stats::undefined;
};

/// Throws InputError if the lengths differ.
[[nodiscard]] PairAccuracy pair_accuracy(const arma::vec& numbers, const arma::vec& areas,
                                         const arma::vec& estimates);

/// Units as an observer. A ridge regression learns log number from their responses to the first
/// half of the main sets' repeats, and then answers for the second half of every set's. Everything
/// is NaN, and the estimates are empty, if no unit varies.
struct UnitObserver {
  arma::mat estimates;    ///< Numbers x sets: the geometric mean of the answers.
  stats::WeberFit weber;  ///< On the main sets.
  PairAccuracy accuracy;  ///< On the main sets.
  /// On the control set, which the readout has never seen.
  double control_accuracy = stats::undefined;
  // Partial rank correlations with the answers, on the main sets.
  double number_given_area = stats::undefined;
  arma::vec cues_given_number;  ///< For each cue.
};

/// `responses` is one matrix of a UnitSample of `design`. `cues` has a row for each of its images,
/// with positive values: area first, and then any others.
///
/// Throws InputError if the shapes do not fit.
[[nodiscard]] UnitObserver observe_with_units(const arma::fmat& responses, const UnitDesign& design,
                                              const arma::mat& cues,
                                              std::uint64_t seed = default_seed);

/// The share of the units that are tuned most strongly to number, and then to each cue, by the
/// variance that a tuning curve explains. Constant units are left out. Arguments are as above.
[[nodiscard]] arma::vec strongest_tuning(const arma::fmat& responses, const UnitDesign& design,
                                         const arma::mat& cues);

}  // namespace numerus::probes
