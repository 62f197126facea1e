#pragma once

#include <armadillo>

#include "numerus/stats/group_moments.hpp"

// Responses are units x images, from any model and layer.
namespace numerus::probes {

/// How units respond to one variable, such as number, area or hull.
struct TuningCurves {
  arma::vec levels;   ///< In rising order. For a bin of several values, their mean.
  arma::uvec counts;  ///< Of images at each level.
  arma::mat mean;     ///< Units x levels.
  arma::mat sd;       ///< Over images.
  /// The share of each unit's variance that lies between levels; NaN for a constant unit.
  arma::vec explained;
};

struct TuningOptions {
  /// With more distinct values than this, neighbors are pooled into bins of about equal counts.
  arma::uword most_levels = 32;
  /// Zero uses every core. The result is the same for any count.
  unsigned threads = 0;
};

/// Gathers tuning curves a batch at a time, so that the responses never have to be held.
class TuningRecorder {
 public:
  /// `values` has the variable for every image that will be added, in order.
  ///
  /// Throws InputError if there is none, or one is not finite.
  TuningRecorder(const arma::vec& values, arma::uword units, const TuningOptions& options = {});

  /// The responses to the next images. Throws InputError if their shape is wrong.
  void add(const arma::fmat& responses);
  /// Throws InputError if images are still to come.
  [[nodiscard]] TuningCurves curves() const;

 private:
  arma::uvec level_of_image_;
  arma::vec levels_;
  stats::GroupMoments moments_;
  arma::uword added_ = 0;
  unsigned threads_;
};

[[nodiscard]] TuningCurves tuning_curves(const arma::fmat& responses, const arma::vec& values,
                                         const TuningOptions& options = {});

/// The sum over units, 1 x images: one unit, whose tuning can be recorded like any other's.
[[nodiscard]] arma::fmat total_activity(const arma::fmat& responses);

// These take curves as units x levels, and give NaN for a flat one.

/// The largest change between neighboring levels, over the curve's range: 1 for a step, and
/// 1 / (levels - 1) for a ramp.
[[nodiscard]] arma::vec steepness(const arma::mat& curves);

/// Spearman's r with the level: 1 for a curve that always rises, -1 for one that always falls.
[[nodiscard]] arma::vec trend(const arma::mat& curves);

/// How far the highest level stands above both ends, over the curve's range: 0 for a curve that is
/// highest at an end, and 1 for a peak between two lowest ends.
[[nodiscard]] arma::vec peak_height(const arma::mat& curves);

}  // namespace numerus::probes
