#pragma once

#include <array>
#include <cstddef>

// The loops that take most of the time, in vector code.
namespace numerus::preprocess {

/// out[i] = the sum over t of weights[t] * rows[t][i].
void weighted_sum(const float* const* rows, const float* weights, std::size_t taps, float* out,
                  std::size_t count);

[[nodiscard]] double dot_product(const float* a, const float* b, std::size_t count);

/// The voxels that a cubic spline's coefficients have beyond each face of the volume.
inline constexpr int spline_border = 2;

/// Where and how to sample a volume with at least two voxels along each axis.
struct Lookup {
  const float* values;
  std::array<int, 3> shape;                ///< Without the border.
  std::array<float, 12> voxel_from_point;  ///< Row by row.
  float outside_value;
  float outside_margin;
};
using Coordinates = std::array<const float*, 3>;

void sample_linear(const Lookup& lookup, Coordinates points, float* out, std::size_t count);
/// `lookup.values` are the coefficients of a cubic B-spline, with their border.
void sample_cubic(const Lookup& lookup, Coordinates points, float* out, std::size_t count);

/// The distance in memory to the next voxel along each axis. The two kernels below read that far
/// on either side of their range.
using Strides = std::array<std::size_t, 3>;

/// The template f and the warped scan m, with means over a window around each voxel.
struct LocalMoments {
  const float *f, *mean_f, *variance_f;
  const float *m, *mean_m, *mean_mm, *mean_fm;
  const float* weight;
  const float* jacobian;
};

/// The slope of the local correlation with respect to each voxel's shift. It fades where
/// the warp has already squeezed the tissue hard.
void correlation_force(const LocalMoments& in, Strides strides, std::array<float*, 3> force,
                       std::size_t first, std::size_t count);

/// next(x) = v(x) + u(x + v(x)) to first order, for v = `gain` * `force` held under half a voxel.
/// Also gives the Jacobian determinant of x + u(x). All shifts are in voxels.
void compose_step(Coordinates u, Coordinates force, float gain, Strides strides,
                  std::array<float*, 3> next, float* jacobian, std::size_t first,
                  std::size_t count);

}  // namespace numerus::preprocess
