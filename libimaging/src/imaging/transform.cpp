#include "numerus/imaging/transform.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace numerus::imaging {

DisplacementField::DisplacementField(const Grid& grid, std::vector<float> shifts)
    : grid_(grid), voxel_from_world_(arma::inv(grid.world_from_voxel)), shifts_(std::move(shifts)) {
  if (shifts_.size() != 3 * grid.voxels()) {
    throw std::invalid_argument("a displacement field needs three shifts for each voxel");
  }
}

Point DisplacementField::operator()(const Point& point) const {
  const Point index = apply_affine(voxel_from_world_, point);
  std::array<std::array<std::size_t, 2>, 3> offsets{};
  std::array<std::array<double, 2>, 3> weights{};
  std::size_t stride = 3;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // As in ITK, the field reaches half a voxel past its outer centers, at their values.
    const auto last = static_cast<double>(grid_.shape[axis] - 1);
    if (!(index[axis] >= -0.5 && index[axis] < last + 0.5)) return point;
    const double inside = std::clamp(index[axis], 0.0, last);
    const auto below = static_cast<std::size_t>(inside);
    const double past = inside - static_cast<double>(below);
    offsets[axis] = {below * stride, std::min(below + 1, grid_.shape[axis] - 1) * stride};
    weights[axis] = {1 - past, past};
    stride *= grid_.shape[axis];
  }
  Point moved = point;
  for (std::size_t corner = 0; corner < 8; ++corner) {
    const std::size_t i = corner & 1U;
    const std::size_t j = (corner >> 1U) & 1U;
    const std::size_t k = corner >> 2U;
    const float* shift = &shifts_[offsets[0][i] + offsets[1][j] + offsets[2][k]];
    const double weight = weights[0][i] * weights[1][j] * weights[2][k];
    for (std::size_t axis = 0; axis < 3; ++axis) moved[axis] += weight * shift[axis];
  }
  return moved;
}

Point Transform::operator()(Point point) const {
  for (const auto& step : steps) {
    const auto* affine = std::get_if<arma::mat44>(&step);
    point = affine ? apply_affine(*affine, point) : std::get<DisplacementField>(step)(point);
  }
  return point;
}

}  // namespace numerus::imaging
