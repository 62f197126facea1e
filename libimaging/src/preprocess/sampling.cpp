#include "preprocess/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "numerus/core/threads.hpp"

namespace numerus::preprocess {
namespace {

Coordinates coordinates_of(const Points& points) {
  return {points.along[0].data(), points.along[1].data(), points.along[2].data()};
}

/// The inverse of the B-spline's own blur (Unser et al. 1991). Its weights fall by 0.27 a voxel,
/// so those left out are under a 30,000th of the first.
std::vector<float> spline_prefilter() {
  constexpr int radius = 7;
  const double pole = std::sqrt(3.0) - 2;
  const double sum = (1 + pole - 2 * std::pow(pole, radius + 1)) / (1 - pole);
  std::vector<float> weights;
  for (int i = -radius; i <= radius; ++i) {
    weights.push_back(static_cast<float>(std::pow(pole, std::abs(i)) / sum));
  }
  return weights;
}

void resample_affine(const Volume& source, const arma::mat44& source_from_grid, Outside outside,
                     unsigned threads, Volume& result) {
  const Shape& shape = result.grid.shape;
  Points plane;
  for (std::size_t j = 0; j < shape[1]; ++j) {
    for (std::size_t i = 0; i < shape[0]; ++i) plane.add({1.0 * i, 1.0 * j, 0});
  }
  const arma::mat44 world_from_voxel = product(source_from_grid, result.grid.world_from_voxel);
  parallel_for(shape[2], threads, [&](std::size_t slice, unsigned) {
    const arma::mat44 world_from_plane =
        product(world_from_voxel, translation({0, 0, 1.0 * slice}));
    sample_linear(make_lookup(source.grid, source.values.data(), world_from_plane, outside),
                  coordinates_of(plane), &result.values[slice * plane.size()], plane.size());
  });
}

}  // namespace

Lookup make_lookup(const Grid& grid, const float* values, const arma::mat44& world_from_point,
                   Outside outside) {
  Lookup lookup{.values = values, .outside_value = outside.value, .outside_margin = outside.margin};
  const arma::mat44 matrix = product(inverse(grid.world_from_voxel), world_from_point);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    lookup.shape[axis] = static_cast<int>(grid.shape[axis]);
    for (std::size_t column = 0; column < 4; ++column) {
      lookup.voxel_from_point[4 * axis + column] = static_cast<float>(matrix(axis, column));
    }
  }
  return lookup;
}

std::vector<float> sample(const Volume& volume, const arma::mat44& world_from_point,
                          const Points& points, Outside outside) {
  std::vector<float> values(points.size());
  sample_linear(make_lookup(volume.grid, volume.values.data(), world_from_point, outside),
                coordinates_of(points), values.data(), values.size());
  return values;
}

Points voxel_centers(const Grid& grid, const Mask& mask, const Transform& transform) {
  Points points;
  for (std::size_t voxel = 0; voxel < mask.size(); ++voxel) {
    if (mask[voxel] != 0) points.add(transform(grid.position(voxel)));
  }
  return points;
}

Points voxel_centers(const Grid& grid) {
  Points points;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    points.along[axis].resize(grid.voxels());
    const double step = grid.world_from_voxel(axis, 0);
    for (std::size_t row = 0; row < grid.voxels(); row += grid.shape[0]) {
      const double start = grid.position(row)[axis];
      for (int i = 0; i < static_cast<int>(grid.shape[0]); ++i)
        points.along[axis][row + i] = static_cast<float>(start + i * step);
    }
  }
  return points;
}

Volume resample(const Volume& source, const Grid& grid, const Transform& source_from_grid,
                Outside outside, unsigned threads) {
  Volume result{grid, std::vector<float>(grid.voxels())};
  const auto& steps = source_from_grid.steps;
  if (steps.empty() || (steps.size() == 1 && std::holds_alternative<arma::mat44>(steps[0]))) {
    resample_affine(source, steps.empty() ? identity : std::get<arma::mat44>(steps[0]), outside,
                    threads, result);
    return result;
  }
  const std::size_t area = grid.shape[0] * grid.shape[1];
  parallel_for(grid.shape[2], threads, [&](std::size_t slice, unsigned) {
    Points points;
    for (std::size_t j = 0; j < grid.shape[1]; ++j) {
      for (std::size_t i = 0; i < grid.shape[0]; ++i) {
        points.add(source_from_grid(
            imaging::apply_affine(grid.world_from_voxel, {1.0 * i, 1.0 * j, 1.0 * slice})));
      }
    }
    std::ranges::copy(sample(source, identity, points, outside), &result.values[slice * area]);
  });
  return result;
}

Spline::Spline(const Grid& grid)
    : grid_(grid), kernels_{spline_prefilter(), spline_prefilter(), spline_prefilter()} {}

Spline::Spline(const Grid& grid, double sigma_mm) : grid_(grid) {
  // Without a prefilter, the spline itself blurs with a variance of a third of a voxel squared.
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double sigma = sigma_mm / grid.voxel_size_mm()[axis];
    kernels_[axis] = gaussian_kernel(std::sqrt(std::max(0.0, sigma * sigma - 1.0 / 3)));
  }
}

void Spline::fit(std::span<const float> volume) {
  constexpr std::size_t border = spline_border;
  const auto [width, depth, height] = grid_.shape;
  const Shape shape = {width + 2 * border, depth + 2 * border, height + 2 * border};
  padded_.resize(shape[0] * shape[1] * shape[2]);
  coefficients_.resize(padded_.size());
  float* out = padded_.data();
  for (std::size_t k = 0; k < shape[2]; ++k) {
    const std::size_t slice = std::clamp(k, border, height + border - 1) - border;
    for (std::size_t j = 0; j < shape[1]; ++j) {
      const std::size_t line = std::clamp(j, border, depth + border - 1) - border;
      const float* row = &volume[(slice * depth + line) * width];
      out = std::fill_n(std::copy_n(row, width, std::fill_n(out, border, row[0])), border,
                        row[width - 1]);
    }
  }
  for (std::size_t slice = 0; slice < shape[2]; ++slice) {
    convolve_slice(shape, kernels_, padded_.data(), coefficients_.data(), slice);
  }
}

std::vector<float> Spline::sample(const arma::mat44& world_from_point, const Points& points,
                                  Outside outside) const {
  std::vector<float> values(points.size());
  sample_cubic(make_lookup(grid_, coefficients_.data(), world_from_point, outside),
               coordinates_of(points), values.data(), values.size());
  return values;
}

}  // namespace numerus::preprocess
