#include "numerus/imaging/grid.hpp"

namespace numerus::imaging {

Point Grid::position(std::size_t voxel) const {
  const auto [i, j, k] = indices(voxel);
  return apply_affine(world_from_voxel,
                      {static_cast<double>(i), static_cast<double>(j), static_cast<double>(k)});
}

Point Grid::voxel_size_mm() const {
  Point sizes{};
  for (arma::uword axis = 0; axis < 3; ++axis) sizes[axis] = arma::norm(world_from_voxel.col(axis));
  return sizes;
}

bool same_grid(const Grid& a, const Grid& b) {
  return a.shape == b.shape &&
         arma::approx_equal(a.world_from_voxel, b.world_from_voxel, "absdiff", 1e-3);
}

VoxelFinder::VoxelFinder(const Grid& grid) : shape_(grid.shape) {
  // Ties are settled by a nudge in the world, larger than the rounding of a header's floats.
  arma::mat44 nudged = grid.world_from_voxel;
  nudged.col(3) -= arma::vec4{1e-3, 0.7e-3, 0.4e-3, 0};
  voxel_from_world_ = arma::inv(nudged);
  voxel_from_world_.col(3) += arma::vec4{0.5, 0.5, 0.5, 0};
}

std::size_t VoxelFinder::operator()(const Point& point) const {
  const Point index = apply_affine(voxel_from_world_, point);
  std::size_t voxel = 0;
  for (std::size_t axis = 3; axis-- > 0;) {
    if (!(index[axis] >= 0 && index[axis] < static_cast<double>(shape_[axis]))) return outside;
    voxel = voxel * shape_[axis] + static_cast<std::size_t>(index[axis]);
  }
  return voxel;
}

}  // namespace numerus::imaging
