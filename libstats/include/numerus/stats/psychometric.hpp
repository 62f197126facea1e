#pragma once

#include <optional>
#include <vector>

#include <armadillo>

#include "numerus/stats/inference.hpp"
#include "numerus/stats/psychophysics.hpp"

namespace numerus::stats {

/// Each passes one half at zero. Gumbel's shape over log levels is Weibull's function.
enum class CurveShape { logistic, normal, gumbel };

/// P = lapse x blind + (1 - lapse) (chance + (1 - chance) F(slope (level - midpoint))), where a
/// blind answer is right at the rate `chance`, or if that is zero, half the time.
struct PsychometricOptions {
  CurveShape shape = CurveShape::logistic;
  double chance = 0;
  std::optional<double> lapse;  ///< Unset is fitted, from 0 to `most_lapses`.
  double most_lapses = 0.2;
  std::optional<double> midpoint;  ///< Unset is fitted.
  double confidence = default_confidence;
  /// Zero uses every core. The result is the same for any count.
  unsigned threads = 0;
};

/// With a profile likelihood interval, whose ends are infinite where the trials leave it open.
struct CurveParameter {
  double value = undefined;
  Interval interval;
};

/// All but the count and the flag are NaN when flagged.
struct PsychometricFit {
  CurveParameter midpoint;
  CurveParameter slope;  ///< Negative if the curve falls, and NaN if a step fits best.
  CurveParameter lapse;
  double log_likelihood = undefined;  ///< Of the single trials.
  arma::uword trials = 0;
  FitFlag flag = FitFlag::none;
};

[[nodiscard]] double psychometric_p(double level, double midpoint, double slope, double lapse,
                                    const PsychometricOptions& options);

/// Half the distance between the shape's quartiles, at a slope of 1.
[[nodiscard]] double quartile_spread(CurveShape shape);

/// Fits each group of trials by maximum likelihood. A response is 0 or 1.
///
/// Throws InputError if the lengths differ, a level is not finite, or an option is out of range.
[[nodiscard]] std::vector<PsychometricFit> fit_psychometric(
    const arma::vec& levels, const arma::vec& responses, const TrialGroups& groups,
    const PsychometricOptions& options = {});

}  // namespace numerus::stats
