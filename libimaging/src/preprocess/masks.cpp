#include "preprocess/masks.hpp"

#include <algorithm>
#include <cmath>

#include "numerus/stats/correlation.hpp"
#include "numerus/stats/descriptives.hpp"
#include "preprocess/components.hpp"

namespace numerus::preprocess {
namespace {

Mask complement(Mask mask) {
  for (std::uint8_t& value : mask) value ^= 1U;
  return mask;
}

void set_where(const std::uint8_t* __restrict from, std::uint8_t* __restrict to,
               std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] |= from[i];
}

/// Sets the voxels of `out` that have a neighbor in `in` along an axis.
void spread_along(const Shape& shape, std::size_t axis, const Mask& in, Mask& out) {
  std::size_t stride = 1;
  for (std::size_t before = 0; before < axis; ++before) stride *= shape[before];
  const std::size_t block = stride * shape[axis];
  for (std::size_t first = 0; first < in.size(); first += block) {
    set_where(&in[first + stride], &out[first], block - stride);
    set_where(&in[first], &out[first + stride], block - stride);
  }
}

}  // namespace

Mask above(const Volume& volume, float threshold) {
  Mask mask(volume.values.size());
  std::ranges::transform(volume.values, mask.begin(), [=](float v) { return v > threshold; });
  return mask;
}

Volume to_volume(const Grid& grid, const Mask& mask) { return {grid, {mask.begin(), mask.end()}}; }

double quantile(std::span<const float> values, const Mask& mask, double probability) {
  // A prime step falls into no rhythm with the rows.
  const std::size_t step = values.size() > 500'000 ? 23 : 1;
  std::vector<double> chosen;
  for (std::size_t i = 0; i < values.size(); i += step) {
    if (mask.empty() || mask[i] != 0) chosen.push_back(values[i]);
  }
  return stats::quantiles(arma::vec(chosen), {probability})[0];
}

Mask dilated(const Grid& grid, Mask mask, double radius_mm) {
  const Point sizes = grid.voxel_size_mm();
  for (long step = 0; step < std::lround(radius_mm / std::ranges::min(sizes) + 0.01); ++step) {
    Mask before = mask;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (step >= std::lround(radius_mm / sizes[axis] + 0.01)) continue;
      // Crosses alone would grow a diamond, so every third step is a cube.
      if (step % 3 == 2) before = mask;
      spread_along(grid.shape, axis, before, mask);
    }
  }
  return mask;
}

Mask eroded(const Grid& grid, Mask mask, double radius_mm) {
  return complement(dilated(grid, complement(std::move(mask)), radius_mm));
}

Mask without_holes(const Grid& grid, Mask mask) {
  return complement(largest_component(grid.shape, complement(std::move(mask))));
}

Mask both(Mask a, const Mask& b) {
  std::ranges::transform(a, b, a.begin(), std::bit_and<>());
  return a;
}

Mask either(Mask a, const Mask& b) {
  set_where(b.data(), a.data(), a.size());
  return a;
}

Mask without(Mask a, Mask b) { return both(std::move(a), complement(std::move(b))); }

Volume masked(Volume volume, const Mask& mask) {
  std::ranges::transform(volume.values, mask, volume.values.begin(), std::multiplies<>());
  return volume;
}

Mask foreground(const Volume& volume) {
  // Tissue is judged without the air, whose share of the field of view may be anything.
  const auto top = static_cast<float>(quantile(volume.values, {}, 0.99));
  if (!(top > 0)) return Mask(volume.values.size());
  const double tissue = quantile(volume.values, above(volume, top / 10), 0.75);
  return largest_component(volume.grid.shape, above(volume, static_cast<float>(tissue / 4)));
}

double correlation_within(std::span<const float> a, std::span<const float> b, const Mask& mask) {
  std::vector<double> x, y;
  for (std::size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] == 0) continue;
    x.push_back(a[i]);
    y.push_back(b[i]);
  }
  const double r = x.size() < 2 ? 0 : stats::pearson(arma::vec(x), arma::vec(y));
  return std::isfinite(r) ? r : 0;
}

}  // namespace numerus::preprocess
