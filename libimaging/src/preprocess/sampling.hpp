#pragma once

#include <limits>
#include <span>
#include <vector>

#include "preprocess/filters.hpp"
#include "preprocess/kernels.hpp"

namespace numerus::preprocess {

inline constexpr Outside missing_outside = {.value = std::numeric_limits<float>::quiet_NaN()};

[[nodiscard]] Lookup make_lookup(const Grid& grid, const float* values,
                                 const arma::mat44& world_from_point, Outside outside);

/// Interpolates linearly at each of `points`, moved by `world_from_point`.
[[nodiscard]] std::vector<float> sample(const Volume& volume, const arma::mat44& world_from_point,
                                        const Points& points, Outside outside = {});

/// The voxel centers of a mask, moved by `transform`.
[[nodiscard]] Points voxel_centers(const Grid& grid, const Mask& mask,
                                   const Transform& transform = {});
[[nodiscard]] Points voxel_centers(const Grid& grid);

/// A cubic B-spline over the volumes of a run, one after another.
class Spline {
 public:
  /// Passes through the voxels' values.
  explicit Spline(const Grid& grid);
  /// Blurs them by about `sigma_mm`, and equally wherever a sample falls between voxels.
  Spline(const Grid& grid, double sigma_mm);

  void fit(std::span<const float> volume);
  [[nodiscard]] std::vector<float> sample(const arma::mat44& world_from_point, const Points& points,
                                          Outside outside) const;

 private:
  Grid grid_;
  Kernels kernels_;
  std::vector<float> padded_;
  std::vector<float> coefficients_;
};

}  // namespace numerus::preprocess
