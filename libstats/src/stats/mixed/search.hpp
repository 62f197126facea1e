#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <armadillo>

#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/mixed.hpp"

namespace numerus::stats {

/// Minus twice a log likelihood, at some parameters.
struct Deviance {
  double value = undefined;
  arma::vec gradient;
  arma::mat covariance;  ///< Of fixed effects that are no parameters.
};

struct Minimum {
  arma::vec parameters;
  Deviance deviance;
  /// Parameters x directions, which times their transpose are the inverse of the Hessian. Those
  /// along which the deviance is flat, as in a singular fit, are left out.
  arma::mat directions;
  std::vector<arma::mat> covariance_slopes;  ///< Along each direction.
  bool converged = false;
};

/// BFGS, from a guess of the inverse Hessian. `objective.at()` was last called at the result.
template <class Objective>
void descend(Objective& objective, Minimum& best, arma::mat inverse, const Progress& progress) {
  constexpr int most_steps = 500;
  best.deviance = objective.at(best.parameters);
  for (int count = 0; count < most_steps; ++count) {
    if (progress && !progress(count, count + 10)) throw Canceled();
    arma::vec step = -inverse * best.deviance.gradient;
    if (!(-arma::dot(step, best.deviance.gradient) > 1e-9)) return;
    step /= std::max(1.0, arma::max(arma::abs(step) / (0.3 + arma::abs(best.parameters))));
    Deviance next = objective.at(best.parameters + step);
    // Near the end, the deviance of many rows is too coarse to show a gain, but its gradient is
    // not.
    const double rounding = 1e-12 * std::abs(best.deviance.value);
    for (int cuts = 0; !(next.value <= best.deviance.value + rounding); ++cuts) {
      if (cuts == 20) return static_cast<void>(objective.at(best.parameters));
      const double slope = arma::dot(step, best.deviance.gradient);
      step *= std::max(0.1, -slope / (2 * (next.value - best.deviance.value - slope)));
      next = objective.at(best.parameters + step);
    }
    const arma::vec change = next.gradient - best.deviance.gradient;
    if (const double curvature = arma::dot(step, change); curvature > 0) {
      const arma::mat turn = arma::eye(arma::size(inverse)) - step * change.t() / curvature;
      inverse = turn * inverse * turn.t() + step * step.t() / curvature;
    } else {
      inverse *= 2;
    }
    best.parameters += step;
    best.deviance = std::move(next);
  }
}

/// Descends, and then takes the Hessian from differences of the gradient. That shows a saddle, such
/// as a variance that stuck at zero, from which the descent starts again.
template <class Objective>
Minimum minimize(Objective& objective, const arma::vec& start, const arma::mat& curvature,
                 const MixedOptions& options) {
  constexpr double nudge = 1e-6;
  Minimum best = {start};
  for (int round = 0; round < 4; ++round) {
    // In a task, BLAS rounds the same for any thread count.
    parallel_for(1, 1, [&](std::size_t, unsigned) {
      descend(objective, best, arma::inv(curvature), options.progress);
    });
    const arma::vec scales = arma::clamp(arma::abs(best.parameters), 1, arma::datum::inf);
    std::vector<Deviance> nearby(start.n_elem);
    arma::mat hessian(start.n_elem, start.n_elem);
    parallel_for(
        start.n_elem, options.threads,
        [&](std::size_t k, unsigned) {
          arma::vec moved = best.parameters;
          moved[k] += nudge * scales[k];
          nearby[k] = Objective(objective).at(moved);
          hessian.col(k) = scales % (nearby[k].gradient - best.deviance.gradient) / nudge;
        },
        options.progress);
    arma::vec sizes;
    arma::mat axes;
    if (!hessian.is_finite() || !arma::eig_sym(sizes, axes, (hessian + hessian.t()) / 2))
      throw InputError(
          {.cause = "the fit did not converge: its likelihood has no peak",
           .remedy = "Take out random slopes, or terms that explain the response entirely."});
    const double flat = 1e-3 + 1e-9 * sizes.max();
    const arma::uvec curved = arma::find(sizes > flat);
    const arma::mat scaled = axes.cols(curved) * arma::diagmat(1 / arma::sqrt(sizes(curved)));
    best.directions = scaled.each_col() % scales;
    best.covariance_slopes.assign(scaled.n_cols, arma::zeros(arma::size(best.deviance.covariance)));
    for (arma::uword k = 0; k < scaled.n_rows; ++k) {
      for (arma::uword j = 0; j < scaled.n_cols; ++j)
        best.covariance_slopes[j] +=
            scaled(k, j) / nudge * (nearby[k].covariance - best.deviance.covariance);
    }
    const bool is_saddle = sizes[0] < -10 * flat;
    best.converged = !is_saddle && arma::norm(best.directions.t() * best.deviance.gradient) < 0.01;
    if (best.converged || round == 3) break;
    if (is_saddle) best.parameters += 0.1 * scales % axes.col(0);
  }
  return best;
}

}  // namespace numerus::stats
