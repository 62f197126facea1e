#pragma once

#include <armadillo>

#include "numerus/stats/cell_moments.hpp"

namespace numerus::probes {

/// The level of each of the three tests in Rabiichuk (2022) and the studies before it.
inline constexpr double default_alpha = 0.01;

/// `units` x numbers: their mean responses over the sets. The first factor of `moments` is the
/// number, and the second the stimulus set.
[[nodiscard]] arma::mat number_tuning(const stats::CellMoments& moments, const arma::uvec& units);

struct Selectivity {
  arma::uvec units;  ///< The selective ones, in rising order.
  arma::mat tuning;  ///< Their number_tuning().
  /// The level of each one's largest mean response, from 0. A tie goes to the lower.
  arma::uvec preferred;
  arma::uword with_number_effect = 0;  ///< How many pass the first test, whatever the others say.
  arma::uword constant = 0;            ///< How many never vary. These are not selective.
};

/// A unit is selective if number has an effect at `alpha`, and neither the stimulus set nor the
/// interaction has.
///
/// Throws InputError if a response was not finite, a cell is empty or `alpha` is not in (0, 1).
[[nodiscard]] Selectivity number_selectivity(const stats::CellMoments& moments,
                                             double alpha = default_alpha, unsigned threads = 0);

/// Each row moved and stretched to run from 0 to 1; NaN for one that is flat or not finite.
[[nodiscard]] arma::mat scaled_curves(const arma::mat& curves);

/// An entry for each preferred number; NaN where it has no curve.
struct TuningWidths {
  arma::vec sd;  ///< Of the Gaussian, in the units of the axis.
  arma::vec r2;  ///< The share of the curve's variance that the Gaussian explains.
};

/// Row k of `curves` is the tuning curve of the units that prefer level k. Each is scaled from 0 to
/// 1, and fitted by least squares with a Gaussian of height 1 at `axis`[k]. Pass the numbers as
/// `axis`, or their logarithms. A width stays between 1/1000 of the axis' span and 10 times it.
///
/// Throws InputError unless `curves` is square and `axis` rises, with an entry for each level.
[[nodiscard]] TuningWidths tuning_widths(const arma::mat& curves, const arma::vec& axis);

}  // namespace numerus::probes
