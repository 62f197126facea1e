#pragma once

#include <array>
#include <cstddef>

#include <armadillo>

namespace numerus::imaging {

/// A position in the world: millimeters to the right, anterior and superior (RAS).
using Point = std::array<double, 3>;

[[nodiscard]] inline Point apply_affine(const arma::mat44& affine, const Point& point) {
  Point moved{};
  for (arma::uword row = 0; row < 3; ++row) {
    moved[row] = affine.at(row, 0) * point[0] + affine.at(row, 1) * point[1] +
                 affine.at(row, 2) * point[2] + affine.at(row, 3);
  }
  return moved;
}

/// Where the voxels of a volume lie. The first axis varies fastest in memory.
struct Grid {
  std::array<std::size_t, 3> shape{};
  arma::mat44 world_from_voxel{arma::fill::eye};

  [[nodiscard]] std::size_t voxels() const { return shape[0] * shape[1] * shape[2]; }
  /// The three indices of the voxel stored at `voxel`.
  [[nodiscard]] std::array<std::size_t, 3> indices(std::size_t voxel) const {
    return {voxel % shape[0], voxel / shape[0] % shape[1], voxel / (shape[0] * shape[1])};
  }
  [[nodiscard]] Point position(std::size_t voxel) const;
  [[nodiscard]] Point voxel_size_mm() const;
};

/// Whether the voxels lie at the same places in the same order, to a thousandth of a millimeter.
[[nodiscard]] bool same_grid(const Grid& a, const Grid& b);

/// Finds the voxel of a grid that holds a point. A point midway between two voxels goes to the
/// same side of the world however the grid's axes are stored.
class VoxelFinder {
 public:
  static constexpr std::size_t outside = static_cast<std::size_t>(-1);

  explicit VoxelFinder(const Grid& grid);
  /// The voxel's place in memory, or `outside`.
  [[nodiscard]] std::size_t operator()(const Point& point) const;

 private:
  std::array<std::size_t, 3> shape_;
  arma::mat44 voxel_from_world_;
};

}  // namespace numerus::imaging
