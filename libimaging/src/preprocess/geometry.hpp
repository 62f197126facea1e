#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "numerus/preprocess/volume.hpp"

namespace numerus::preprocess {

using imaging::Point;
using Shape = std::array<std::size_t, 3>;

inline const arma::mat44 identity(arma::fill::eye);
inline constexpr double degree = 3.14159265358979323846 / 180;

[[nodiscard]] inline arma::vec3 as_vector(const Point& point) { return arma::vec3(point.data()); }
[[nodiscard]] inline Point as_point(const arma::vec3& v) { return {v[0], v[1], v[2]}; }

/// Positions in millimeters, with an array for each axis.
struct Points {
  std::array<std::vector<float>, 3> along;

  [[nodiscard]] std::size_t size() const { return along[0].size(); }
  [[nodiscard]] Point operator[](std::size_t i) const {
    return {along[0][i], along[1][i], along[2][i]};
  }
  void add(const Point& point) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      along[axis].push_back(static_cast<float>(point[axis]));
    }
  }
  [[nodiscard]] Point center() const;
};

/// About `count` places within the voxels of a mask, the same on every call. They lie off the
/// voxel centers, where interpolation would favor no movement.
[[nodiscard]] Points scattered_points(const Grid& grid, const Mask& mask, std::size_t count);

[[nodiscard]] arma::mat44 product(const arma::mat44& second, const arma::mat44& first);
[[nodiscard]] arma::mat44 inverse(const arma::mat44& affine);
[[nodiscard]] arma::mat44 translation(const Point& shift);
[[nodiscard]] arma::mat44 scaling(double factor);
/// Rx Ry Rz, each right-handed.
[[nodiscard]] arma::mat44 rotation(const Point& radians);
[[nodiscard]] Point rotation_angles(const arma::mat44& rigid);
/// Applies `linear` about `from`, then moves that point to `to`.
[[nodiscard]] arma::mat44 carrying(const Point& from, const arma::mat44& linear, const Point& to);
/// Turns in steps of 15 degrees: nodding to 45 either way, and the other two to 30.
[[nodiscard]] std::vector<arma::mat44> head_turns();

[[nodiscard]] double voxel_ml(const Grid& grid);
[[nodiscard]] double mask_ml(const Grid& grid, const Mask& mask);

/// The first and last voxel indices of a mask that is not empty.
[[nodiscard]] std::array<Shape, 2> bounds(const Grid& grid, const Mask& mask);
/// A grid with the axes of `grid` that holds the mask and a margin. A spacing of 0 keeps its
/// voxels.
[[nodiscard]] Grid grid_around(const Grid& grid, const Mask& mask, double margin_mm,
                               double spacing_mm = 0);
/// Cubic voxels over the same field of view, however its axes are stored.
[[nodiscard]] Grid with_spacing(const Grid& grid, double spacing_mm);

}  // namespace numerus::preprocess
