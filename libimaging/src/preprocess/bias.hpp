#pragma once

#include "numerus/preprocess/volume.hpp"

namespace numerus::preprocess {

/// The spacing at which a bias field is estimated.
inline constexpr double bias_spacing_mm = 4;

/// The smooth factor that the coil has put on `image`, by N4 (Tustison et al. 2010) within `mask`.
/// Each level halves the mesh, which starts as one cell around the mask. `expected`, such as a
/// template on the image's grid, only sets the field that N4 starts from.
[[nodiscard]] Volume estimate_bias(const Volume& image, const Mask& mask, int levels,
                                   const Volume* expected = nullptr);

/// The same before a mask is known, from all that is brighter than air.
[[nodiscard]] Volume estimate_head_bias(const Volume& image, int levels);

/// `field` may be on any grid.
[[nodiscard]] Volume without_bias(Volume image, const Volume& field, unsigned threads = 1);

}  // namespace numerus::preprocess
