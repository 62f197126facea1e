#include "preprocess/powell.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <armadillo>

namespace numerus::preprocess {
namespace {

struct LinePoint {
  double at;
  double cost;
};

/// Strides downhill until the cost rises again, and then closes in on the lowest point between.
/// Each cost takes a pass over an image, so none is asked for twice.
template <class Cost>
LinePoint search_line(const Cost& cost, double cost_at_zero, double step, double tolerance) {
  constexpr int most_trials = 12;
  const auto point = [&](double at) { return LinePoint{at, cost(at)}; };
  const auto stride = [&](LinePoint from, LinePoint to) {
    return point(to.at + std::numbers::phi * (to.at - from.at));
  };
  LinePoint low = {0, cost_at_zero};
  LinePoint best = point(step);
  if (!(best.cost < low.cost)) std::swap(low, best);
  LinePoint high = stride(low, best);
  for (int trial = 0; trial < most_trials && high.cost < best.cost; ++trial) {
    low = std::exchange(best, high);
    high = stride(low, best);
  }
  if (high.at < low.at) std::swap(low, high);

  for (int trial = 0; trial < most_trials && high.at - low.at > 2 * tolerance; ++trial) {
    const double below = best.at - low.at;
    const double above = high.at - best.at;
    const double wider = above > below ? above : -below;
    const double rise_below = (low.cost - best.cost) * above;
    const double rise_above = (high.cost - best.cost) * below;
    // To the vertex of the parabola, or where that makes slow headway, into the wider side.
    double move = (rise_below * above - rise_above * below) / (2 * (rise_below + rise_above));
    if (!(move > -below && move < above) || trial % 3 == 2) move = wider * (2 - std::numbers::phi);
    if (std::abs(move) < 0.9 * tolerance) move = std::copysign(0.9 * tolerance, wider);
    LinePoint next = point(best.at + move);
    if (next.cost < best.cost) std::swap(next, best);
    (next.at < best.at ? low : high) = next;
  }
  return best;
}

}  // namespace

Parameters minimize(const std::function<double(const Parameters&)>& cost, unsigned count,
                    double step, double tolerance) {
  constexpr int most_rounds = 10;
  const auto cost_of = [&](const arma::vec& at) { return cost({at.begin(), at.end()}); };
  arma::mat directions = arma::eye(count, count);
  arma::vec place(count);
  double lowest = cost_of(place);
  const auto descend = [&](const arma::vec& direction) {
    const auto along = [&](double distance) { return cost_of(place + distance * direction); };
    const LinePoint found = search_line(along, lowest, step, tolerance);
    place += found.at * direction;
    return std::exchange(lowest, found.cost) - found.cost;
  };
  for (int round = 0; round < most_rounds; ++round) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): descend() moves the place.
    const arma::vec start = place;
    const double before = lowest;
    arma::vec gains(count);
    for (unsigned k = 0; k < count; ++k) gains[k] = descend(directions.col(k));
    const double gain = before - lowest;
    if (!(gain > 1e-5 * std::abs(before))) break;
    // The round's whole move replaces its best direction, if Powell's (1964) test finds that the
    // set stays independent.
    const double beyond = cost_of(2 * place - start);
    const double curvature = before - 2 * lowest + beyond;
    if (beyond >= before || 2 * curvature * std::pow(gain - gains.max(), 2) >=
                                gains.max() * std::pow(before - beyond, 2))
      continue;
    directions.col(gains.index_max()) = arma::normalise(place - start);
    descend(directions.col(gains.index_max()));
  }
  return {place.begin(), place.end()};
}

}  // namespace numerus::preprocess
