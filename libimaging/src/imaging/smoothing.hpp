#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "numerus/imaging/parcels.hpp"

namespace numerus::imaging {

/// A Gaussian average over the usable voxels of a grid.
class MaskedSmoothing {
 public:
  MaskedSmoothing(const Grid& grid, Mask usable, double fwhm_mm);

  /// The sum of the smoothed values at `voxels`, which must be usable, as a weighted sum of
  /// values that are not smoothed. Calls `add(voxel, weight)` by rising voxel.
  void fold(const std::vector<std::uint32_t>& voxels,
            const std::function<void(std::size_t voxel, double weight)>& add) const;

  /// Whether a voxel that is usable in `actual` alone would have changed the sum of a node.
  [[nodiscard]] bool misses(const Mask& actual, const std::vector<std::int32_t>& node_at) const;

 private:
  using Shape = std::array<std::size_t, 3>;

  void blur(const Shape& shape, std::vector<double>& values) const;

  Grid grid_;
  Mask usable_;
  std::array<std::vector<double>, 3> kernels_;  ///< From the center outward.
  std::vector<double> totals_;                  ///< The weight that each voxel gathers.
};

}  // namespace numerus::imaging
