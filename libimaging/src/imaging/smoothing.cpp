#include "imaging/smoothing.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace numerus::imaging {

MaskedSmoothing::MaskedSmoothing(const Grid& grid, Mask usable, double fwhm_mm)
    : grid_(grid), usable_(std::move(usable)), totals_(usable_.begin(), usable_.end()) {
  const Point voxel_mm = grid.voxel_size_mm();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double sigma = fwhm_mm / std::sqrt(8 * std::numbers::ln2) / voxel_mm[axis];
    const double radius = std::min(std::round(4 * sigma), static_cast<double>(grid.shape[axis]));
    // Dividing by the gathered weight makes the kernel's own scale irrelevant.
    kernels_[axis] = {1};
    for (int step = 1; step <= radius; ++step) {
      kernels_[axis].push_back(std::exp(-0.5 * step * step / (sigma * sigma)));
    }
  }
  blur(grid.shape, totals_);
}

void MaskedSmoothing::blur(const Shape& shape, std::vector<double>& values) const {
  std::vector<double> before;
  std::size_t stride = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // Within a slab, a step along the axis is one shift of contiguous memory.
    const std::size_t slab = stride * shape[axis];
    for (std::size_t start = 0; start < values.size(); start += slab) {
      double* out = &values[start];
      if (std::all_of(out, out + slab, [](double value) { return value == 0; })) continue;
      before.assign(out, out + slab);
      for (std::size_t step = 1; step < std::min(kernels_[axis].size(), shape[axis]); ++step) {
        const double weight = kernels_[axis][step];
        const std::size_t shift = step * stride;
        for (std::size_t i = shift; i < slab; ++i) out[i] += weight * before[i - shift];
        for (std::size_t i = shift; i < slab; ++i) out[i - shift] += weight * before[i];
      }
    }
    stride = slab;
  }
}

void MaskedSmoothing::fold(const std::vector<std::uint32_t>& voxels,
                           const std::function<void(std::size_t, double)>& add) const {
  if (voxels.empty()) return;
  // The kernel is symmetric, so the weights are the blur of 1 / total, in a box around the voxels.
  Shape low = grid_.shape;
  Shape high{};
  for (const std::size_t voxel : voxels) {
    const Shape at = grid_.indices(voxel);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t radius = kernels_[axis].size() - 1;
      low[axis] = std::min(low[axis], at[axis] - std::min(at[axis], radius));
      high[axis] = std::max(high[axis], std::min(at[axis] + radius + 1, grid_.shape[axis]));
    }
  }
  const Shape box = {high[0] - low[0], high[1] - low[1], high[2] - low[2]};
  std::vector<double> weights(box[0] * box[1] * box[2]);
  for (const std::size_t voxel : voxels) {
    const auto [i, j, k] = grid_.indices(voxel);
    weights[i - low[0] + box[0] * (j - low[1] + box[1] * (k - low[2]))] = 1 / totals_[voxel];
  }
  blur(box, weights);

  const double* weight = weights.data();
  for (std::size_t k = low[2]; k < high[2]; ++k) {
    for (std::size_t j = low[1]; j < high[1]; ++j) {
      const std::size_t row = grid_.shape[0] * (j + grid_.shape[1] * k);
      for (std::size_t voxel = row + low[0]; voxel < row + high[0]; ++voxel, ++weight) {
        if (*weight > 0 && usable_[voxel] != 0) add(voxel, *weight);
      }
    }
  }
}

bool MaskedSmoothing::misses(const Mask& actual, const std::vector<std::int32_t>& node_at) const {
  if (actual == usable_) return false;
  std::vector<double> reach(actual.size());
  for (std::size_t voxel = 0; voxel < actual.size(); ++voxel) {
    reach[voxel] = actual[voxel] != usable_[voxel] ? 1 : 0;
  }
  blur(grid_.shape, reach);
  for (std::size_t voxel = 0; voxel < actual.size(); ++voxel) {
    if (reach[voxel] > 0 && actual[voxel] != 0 && node_at[voxel] != no_node) return true;
  }
  return false;
}

}  // namespace numerus::imaging
