#include "stats/psychophysics/weber_likelihood.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include <boost/math/tools/minima.hpp>
#include <boost/math/tools/toms748_solve.hpp>

#include "numerus/stats/distributions.hpp"

namespace numerus::stats::psychophysics {
namespace {

constexpr double grain = 0.02;
constexpr int points = 8;
// Points beyond each end of a range, for interpolating up to that end.
constexpr int margin = points / 2;

constexpr Grid padded_grid(double from, double to) {
  const auto steps = static_cast<arma::uword>((to - from + grain / 2) / grain);
  return {from - margin * grain, grain, steps + 1 + 2 * margin};
}

// A smaller separation is a guess at every w in range.
constexpr double least_log_separation = -8;
constexpr Grid stimuli = padded_grid(least_log_separation, 0);
constexpr Grid candidates = padded_grid(WeberLikelihood::lowest, WeberLikelihood::highest);

struct Stencil {
  arma::uword first;
  std::array<double, points> weights;
};

// Lagrange weights of the grid points around `value`.
Stencil stencil(const Grid& grid, double value) {
  constexpr std::array<double, points> scales = {-1. / 5040, 1. / 720, -1. / 240, 1. / 144,
                                                 -1. / 144,  1. / 240, -1. / 720, 1. / 5040};
  const double index = grid.index_of(value);
  Stencil result{static_cast<arma::uword>(index) - (margin - 1), scales};
  const double t = index - result.first;
  double before = 1;
  double after = 1;
  for (int k = 0; k < points; ++k) {
    result.weights[k] *= before;
    result.weights[points - 1 - k] *= after;
    before *= t - k;
    after *= t - (points - 1 - k);
  }
  return result;
}

// The asymptotic series of log Phi(-z), for where Phi(-z) itself would underflow.
double log_far_tail(double z) {
  const double u = 1 / (z * z);
  return -z * z / 2 - std::log(z * std::sqrt(2 * std::numbers::pi)) +
         std::log1p(-u * (1 - 3 * u * (1 - 5 * u)));
}

}  // namespace

double separation(double n1, double n2) {
  if (n1 == n2) return 0;
  const double larger = std::max(n1, n2);
  const double share = std::min(n1, n2) / larger;
  return std::abs(n1 - n2) / larger / std::sqrt(1 + share * share);
}

ResponseTable weber_table(double lapse) {
  return {stimuli, candidates, [lapse](double log_z) {
            const double z = std::pow(10, log_z);
            const double wrong = lapse / 2 + (1 - lapse) * normal_tail(z);
            return LogProbabilities{
                .wrong = lapse == 0 && z > 30 ? log_far_tail(z) : std::log(wrong),
                .right = std::log1p(-wrong)};
          }};
}

WeberLikelihood::WeberLikelihood(const ResponseTable& table, const arma::vec& separations,
                                 const arma::vec& correct)
    : values_(candidates.size, arma::fill::zeros) {
  arma::mat counts(stimuli.size, 2, arma::fill::zeros);
  for (arma::uword i = 0; i < separations.n_elem; ++i) {
    const auto [first, weights] =
        stencil(stimuli, std::max(std::log10(separations[i]), least_log_separation));
    double* count = counts.colptr(static_cast<arma::uword>(correct[i])) + first;
    for (int k = 0; k < points; ++k) count[k] += weights[k];
  }
  table.add(counts, values_);

  // With lapses there may be several peaks, so the grid picks one before it is refined.
  const double* best = std::max_element(values_.begin() + margin, values_.end() - margin);
  const double near = candidates.at(best - values_.begin());
  const auto [x, depth] = boost::math::tools::brent_find_minima(
      [this](double at_x) { return -at(at_x); }, std::max(near - grain, lowest),
      std::min(near + grain, highest), std::numeric_limits<double>::digits / 2);
  peak_x_ = x;
  peak_ = -depth;
}

double WeberLikelihood::at(double x) const {
  const auto [first, weights] = stencil(candidates, x);
  double sum = 0;
  for (int k = 0; k < points; ++k) sum += weights[k] * values_[first + k];
  return sum;
}

double WeberLikelihood::limit(double drop, int side) const {
  const auto excess = [&](double x) { return at(x) - (peak_ - drop); };
  double outside = side < 0 ? lowest : highest;
  if (excess(outside) >= 0) return side * std::numeric_limits<double>::infinity();

  // Walks in from the end, up to a point that is high enough or else to the peak.
  double inside = peak_x_;
  const int end = side < 0 ? margin : static_cast<int>(candidates.size) - 1 - margin;
  for (int j = end - side; side * (candidates.at(j) - peak_x_) > 0; j -= side) {
    if (values_[j] >= peak_ - drop) {
      inside = candidates.at(j);
      break;
    }
    outside = candidates.at(j);
  }
  // Rounding can put the crossing on a grid point, and then there is nothing to solve.
  if (excess(inside) <= 0) return inside;
  if (excess(outside) >= 0) return outside;
  std::uintmax_t most_steps = 50;
  const auto [low, high] = boost::math::tools::toms748_solve(
      excess, std::min(inside, outside), std::max(inside, outside),
      [](double a, double b) { return std::abs(b - a) < 1e-10; }, most_steps);
  return (low + high) / 2;
}

}  // namespace numerus::stats::psychophysics
