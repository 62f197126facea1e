#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "numerus/imaging/parcels.hpp"
#include "numerus/imaging/transform.hpp"

namespace numerus::preprocess {

using imaging::Grid;
using imaging::Mask;
using imaging::Transform;

struct Volume {
  Grid grid;
  std::vector<float> values;
};

/// Reads one volume on its own grid. A value that is not finite becomes 0.
///
/// Throws InputError if the file holds several, or does not say where its voxels lie.
[[nodiscard]] Volume read_volume(const std::filesystem::path& file);

/// What a sample gets that lies over `margin` voxels beyond the outermost voxel centers. Nearer
/// ones get the value at the edge.
struct Outside {
  float value = 0;
  float margin = 0.5F;
};
inline constexpr Outside nearest_edge = {.margin = 1e30F};

/// Interpolates `source` linearly at each voxel of `grid`.
[[nodiscard]] Volume resample(const Volume& source, const Grid& grid,
                              const Transform& source_from_grid = {}, Outside outside = {},
                              unsigned threads = 1);

[[nodiscard]] Mask above(const Volume& volume, float threshold);
[[nodiscard]] Volume to_volume(const Grid& grid, const Mask& mask);

/// Interpolates between order statistics of the values in `mask`, or of all if it is empty. Of a
/// large volume it takes an even sample. NaN if there is no value.
[[nodiscard]] double quantile(std::span<const float> values, const Mask& mask, double probability);

}  // namespace numerus::preprocess
