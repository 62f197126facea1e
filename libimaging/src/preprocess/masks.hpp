#pragma once

#include <span>

#include "preprocess/geometry.hpp"

namespace numerus::preprocess {

/// By a rough ball, in whole voxels. The faces of the grid erode nothing.
[[nodiscard]] Mask dilated(const Grid& grid, Mask mask, double radius_mm);
[[nodiscard]] Mask eroded(const Grid& grid, Mask mask, double radius_mm);
[[nodiscard]] Mask without_holes(const Grid& grid, Mask mask);

[[nodiscard]] Mask both(Mask a, const Mask& b);
[[nodiscard]] Mask either(Mask a, const Mask& b);
[[nodiscard]] Mask without(Mask a, Mask b);
/// The volume, with 0 outside the mask.
[[nodiscard]] Volume masked(Volume volume, const Mask& mask);

/// The largest piece that is clearly brighter than air. Empty of voxels if the volume is blank.
[[nodiscard]] Mask foreground(const Volume& volume);

/// Pearson's r within a mask; 0 if either side is constant there.
[[nodiscard]] double correlation_within(std::span<const float> a, std::span<const float> b,
                                        const Mask& mask);

}  // namespace numerus::preprocess
