#include "numerus/probes/selectivity.hpp"

#include <cmath>
#include <utility>

#include "numerus/core/error.hpp"
#include "numerus/stats/distributions.hpp"

namespace numerus::probes {
namespace {

/// F is NaN for an absent effect where there is no error at all, and so never passes.
arma::uvec is_significant(const stats::TwoWayEffect& effect, double error_df, double alpha) {
  return effect.f > stats::critical_f(alpha, effect.df, error_df);
}

/// The SD that fits best, and its sum of squared errors. A curve with a spike on a ramp has two
/// minima, so the whole range is searched before the grid is narrowed.
std::pair<double, double> fit_gaussian(const arma::vec& distances, const arma::vec& curve) {
  constexpr arma::uword points = 101;
  const double span = arma::range(distances);
  arma::vec grid = arma::linspace(std::log(span / 1000), std::log(span * 10), points);
  for (int round = 0;; ++round) {
    arma::vec errors(points);
    for (arma::uword k = 0; k < points; ++k) {
      const arma::vec gaussian = arma::exp(-0.5 * arma::square(distances / std::exp(grid[k])));
      errors[k] = arma::accu(arma::square(curve - gaussian));
    }
    const arma::uword best = errors.index_min();
    if (round == 3) return {std::exp(grid[best]), errors[best]};
    grid = arma::linspace(grid[best - (best > 0)], grid[best + (best + 1 < points)], points);
  }
}

}  // namespace

arma::mat number_tuning(const stats::CellMoments& moments, const arma::uvec& units) {
  const arma::uword numbers = moments.counts().n_rows;
  const arma::uword sets = moments.counts().n_cols;
  const arma::mat means = moments.means().rows(units);
  arma::mat tuning(units.n_elem, numbers);
  for (arma::uword set = 0; set < sets; ++set) {
    tuning += means.cols(set * numbers, (set + 1) * numbers - 1);
  }
  return tuning / sets;
}

Selectivity number_selectivity(const stats::CellMoments& moments, double alpha, unsigned threads) {
  if (!(alpha > 0 && alpha < 1)) throw InputError({.cause = "alpha must lie between 0 and 1"});
  if (!moments.residual_ss().is_finite()) {
    throw InputError({.cause = "a unit has a response that is not finite"});
  }
  const stats::TwoWayResult anova =
      stats::two_way_anova(moments, {.p_values = false, .threads = threads});
  const arma::uvec number = is_significant(anova.first, anova.error_df, alpha);
  const arma::uvec others = is_significant(anova.second, anova.error_df, alpha) +
                            is_significant(anova.interaction, anova.error_df, alpha);
  const arma::vec total_ss =
      anova.first.ss + anova.second.ss + anova.interaction.ss + moments.residual_ss();
  Selectivity result = {.units = arma::find(number && others == 0),
                        .with_number_effect = arma::accu(number),
                        .constant = arma::accu(total_ss == 0)};
  result.tuning = number_tuning(moments, result.units);
  if (!result.units.is_empty()) result.preferred = arma::index_max(result.tuning, 1);
  return result;
}

arma::mat scaled_curves(const arma::mat& curves) {
  arma::mat scaled(arma::size(curves), arma::fill::value(arma::datum::nan));
  for (arma::uword k = 0; k < curves.n_rows; ++k) {
    const arma::rowvec curve = curves.row(k);
    if (curve.is_finite()) scaled.row(k) = (curve - curve.min()) / arma::range(curve);
  }
  return scaled;
}

TuningWidths tuning_widths(const arma::mat& curves, const arma::vec& axis) {
  if (!curves.is_square() || axis.n_elem != curves.n_cols || axis.n_elem < 2 || !axis.is_finite() ||
      !axis.is_sorted("strictascend")) {
    throw InputError(
        {.cause = "tuning widths need a rising axis, and a curve for each level of it"});
  }
  const arma::mat scaled = scaled_curves(curves);
  const arma::vec none(axis.n_elem, arma::fill::value(arma::datum::nan));
  TuningWidths widths = {none, none};
  for (arma::uword k = 0; k < axis.n_elem; ++k) {
    const arma::vec curve = scaled.row(k).t();
    if (!curve.is_finite()) continue;
    const auto [sd, error] = fit_gaussian(axis - axis[k], curve);
    widths.sd[k] = sd;
    widths.r2[k] = 1 - error / arma::accu(arma::square(curve - arma::mean(curve)));
  }
  return widths;
}

}  // namespace numerus::probes
