#pragma once

#include <optional>

#include "numerus/preprocess/anatomy.hpp"
#include "preprocess/geometry.hpp"

namespace numerus::preprocess {

/// A rigid move about `center`: three shifts in mm, then three turns in degrees, which move the
/// cortex about as far.
[[nodiscard]] arma::mat44 rigid_move(const std::vector<double>& parameters, const Point& center);

/// Refines a fit so that the EPI's contrast across the edge of the white matter is greatest (Greve
/// and Fischl 2009). Nothing if the EPI shows too little of that edge, or no contrast across it.
[[nodiscard]] std::optional<arma::mat44> fit_boundary(const Volume& epi, const Mask& signal,
                                                      const Anatomy& anatomy,
                                                      const arma::mat44& epi_from_t1);

}  // namespace numerus::preprocess
