#pragma once

#include <armadillo>

#include "numerus/stats/psychometric.hpp"

namespace numerus::stats::psychophysics {

/// The midpoint, the log of 1 / slope, and the lapse rate, for levels that run from 0 to 1.
using Curve = arma::vec3;

struct CurvePoint {
  double yes, no;               ///< The chance of each response.
  double shape, density, bend;  ///< F, and its first two derivatives.
};

[[nodiscard]] CurvePoint curve_point(double z, double lapse, const PsychometricOptions& options);

/// The log likelihood of one observer's trials.
class CurveLikelihood {
 public:
  /// `counts` has a column for each distinct level, in rising order: the level, and how often the
  /// response was 0 and 1. A parameter whose bounds are equal is fixed.
  CurveLikelihood(arma::mat counts, const Curve& low, const Curve& high,
                  const PsychometricOptions& options)
      : counts_(std::move(counts)), low_(low), high_(high), options_(options) {}

  /// Moves `curve` to the nearest peak, and returns its height. The parameter `held` stays.
  double climb(Curve& curve, arma::uword held = 3) const;
  /// Where the profile of one parameter falls `drop` below the peak, on the side -1 or 1. Infinite
  /// if that lies past its bound.
  [[nodiscard]] double limit(const Curve& peak, arma::uword parameter, int side, double drop) const;
  /// The height that a curve nears as it becomes a step, and a steep curve at that step.
  [[nodiscard]] std::pair<double, Curve> best_step() const;

 private:
  struct Slopes {
    double height = 0;
    Curve gradient{arma::fill::zeros};
    arma::mat33 products{arma::fill::zeros};  ///< The part of minus the Hessian that is positive.
    arma::mat33 rest{arma::fill::zeros};
  };
  [[nodiscard]] Slopes at(const Curve& curve) const;
  /// As climb(), but if that ends below `enough`, also from a steeper and a shallower curve.
  double climb_widely(Curve& curve, arma::uword held, double enough) const;

  arma::mat counts_;
  Curve low_, high_;
  const PsychometricOptions& options_;
};

}  // namespace numerus::stats::psychophysics
