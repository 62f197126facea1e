#pragma once

#include "numerus/preprocess/anatomy.hpp"

namespace numerus::preprocess {

/// Both fields and the Jacobian lie on one grid around the template's brain, and there is no shift
/// at its faces.
struct WarpFit {
  imaging::DisplacementField forward;  ///< Moves a template point before the affine does.
  imaging::DisplacementField backward;
  Volume jacobian;  ///< Of `forward`; positive everywhere.
};

/// The spacing of the warp's finest level.
[[nodiscard]] double warp_spacing_mm(const Template& target);

/// Deforms the template until it matches a T1 in local correlation, in small composed steps from
/// coarse to fine. `t1` has the finest level's spacing and no bias.
[[nodiscard]] WarpFit fit_warp(const Volume& t1, const Template& target,
                               const arma::mat44& t1_from_template, unsigned threads);

}  // namespace numerus::preprocess
