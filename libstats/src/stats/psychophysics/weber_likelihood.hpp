#pragma once

#include <armadillo>

#include "stats/psychophysics/grid.hpp"

namespace numerus::stats::psychophysics {

/// |n1 - n2| / sqrt(n1^2 + n2^2), so that the model's z is this over w.
[[nodiscard]] double separation(double n1, double n2);

[[nodiscard]] ResponseTable weber_table(double lapse);

/// The log likelihood of some trials as a smooth function of x = log10(w).
///
/// Each trial is spread over the nearest stimuli of the table, and values between candidates are
/// read back, both by polynomial interpolation. That gives w to about seven digits, at a cost per
/// trial that is paid once and not at each step of a search.
class WeberLikelihood {
 public:
  /// The range of x that is searched.
  static constexpr double lowest = -4;
  static constexpr double highest = 2;

  WeberLikelihood(const ResponseTable& table, const arma::vec& separations,
                  const arma::vec& correct);

  [[nodiscard]] double at(double x) const;
  [[nodiscard]] double peak_x() const { return peak_x_; }
  [[nodiscard]] double peak() const { return peak_; }

  /// The outermost x at which the curve is `drop` below its peak; infinite if it never falls so
  /// far.
  [[nodiscard]] double lower_limit(double drop) const { return limit(drop, -1); }
  [[nodiscard]] double upper_limit(double drop) const { return limit(drop, 1); }

 private:
  [[nodiscard]] double limit(double drop, int side) const;

  arma::vec values_;
  double peak_x_ = 0;
  double peak_ = 0;
};

}  // namespace numerus::stats::psychophysics
