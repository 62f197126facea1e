#include "preprocess/anatomy_steps.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "numerus/core/lists.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/reading.hpp"
#include "preprocess/rigid.hpp"
#include "preprocess/sampling.hpp"

namespace numerus::preprocess {
namespace {

/// The parts of a field of view that no head reaches.
Mask corners_of(const Grid& grid) {
  Mask corners(grid.voxels());
  for (std::size_t voxel = 0; voxel < corners.size(); ++voxel) {
    const Shape index = grid.indices(voxel);
    double squares = 0;
    for (std::size_t axis = 0; axis < 3; ++axis)
      squares += std::pow((2.0 * index[axis] + 1) / grid.shape[axis] - 1, 2);
    corners[voxel] = squares > 1.3 ? 1 : 0;
  }
  return corners;
}

/// MP2RAGE divides two images, which turns air and bone into noise as bright as tissue. That is far
/// rougher than any tissue. Returns whether the scan had such noise.
bool clear_noisy_background(Volume& t1, unsigned threads) {
  const Grid sparse = with_spacing(t1.grid, 6);
  const Mask air = corners_of(sparse);
  const auto in_air = [&](const Volume& volume) {
    return static_cast<float>(
        quantile(resample(volume, sparse, {}, nearest_edge).values, air, 0.5));
  };
  const std::vector<float> some = resample(t1, sparse, {}, nearest_edge).values;
  const auto low = static_cast<float>(quantile(some, {}, 0.001));
  const auto range = static_cast<float>(quantile(some, {}, 0.995)) - low;
  if (!(in_air(t1) > low + range / 4)) return false;
  const double spacing = t1.grid.voxel_size_mm()[0];
  Volume roughness = blurred(t1, 0.7 * spacing, threads);
  std::ranges::transform(roughness.values, t1.values, roughness.values.begin(),
                         [](float smooth, float value) { return std::abs(value - smooth); });
  roughness = blurred(roughness, 1.2 * spacing, threads);
  const float noise = in_air(roughness);
  if (noise < 0.04F * range) return false;
  for (std::size_t i = 0; i < t1.values.size(); ++i) {
    const float kept = std::clamp(3.5F - 5 * roughness.values[i] / noise, 0.0F, 1.0F);
    t1.values[i] = kept * std::max(0.0F, t1.values[i] - low);
  }
  return true;
}

/// A further scan on the first one's grid and at its gain, with NaN where it has no value.
struct Repeat {
  std::vector<float> values;
  double correlation = 0;  ///< Of their fine detail.
};

Repeat placed_on(const Volume& first, const Volume& scan, unsigned threads) {
  const std::array medium = {rescaled(first, 2), rescaled(scan, 2)};
  const Mask head = eroded(medium[0].grid, without_holes(medium[0].grid, foreground(medium[0])), 4);
  if (mask_ml(medium[0].grid, head) < 100 || mask_ml(medium[1].grid, foreground(medium[1])) < 100)
    return {};
  const arma::mat44 pose = fit_rigid(medium[0], medium[1]);
  const Volume moved = resample(medium[1], medium[0].grid, {{pose}}, {}, threads);
  Repeat repeat{.correlation = correlation_within(fine_detail(medium[0], head),
                                                  fine_detail(moved, head), head)};
  const auto gain =
      static_cast<float>(quantile(medium[0].values, head, 0.6) / quantile(moved.values, head, 0.6));
  Spline spline(scan.grid);
  spline.fit(scan.values);
  repeat.values = spline.sample(pose, voxel_centers(first.grid), missing_outside);
  for (float& value : repeat.values) value *= gain;
  return repeat;
}

}  // namespace

Volume read_t1(const std::filesystem::path& file, const std::vector<std::filesystem::path>& repeats,
               unsigned threads, AnatomyFit& fit) {
  constexpr double least_correlation = 0.6;
  const auto read = [&](const std::filesystem::path& scan) {
    const imaging::ImageHeader header = read_volume_header(scan);
    append(fit.notes, header.notes);
    Volume volume = read_rescaled(
        header, std::clamp(std::ranges::min(header.grid.voxel_size_mm()), 1.0, 2.0), threads);
    if (clear_noisy_background(volume, threads)) {
      fit.notes.push_back(
          fmt::format("{} has the noisy background of an MP2RAGE, which was cleared.",
                      scan.filename().string()));
    }
    return volume;
  };
  Volume mean = read(file);
  Mask counts(repeats.empty() ? 0 : mean.values.size(), 1);
  for (const std::filesystem::path& other : repeats) {
    const Repeat repeat = placed_on(mean, read(other), threads);
    if (!(repeat.correlation >= least_correlation)) {
      fit.notes.push_back(fmt::format(
          "{} was left out: its fine detail correlates with the first T1's at {:.2f}, under the "
          "least of {}. It may be spoiled, or of another person.",
          other.filename().string(), repeat.correlation, least_correlation));
      continue;
    }
    ++fit.scans_averaged;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (std::isfinite(repeat.values[i]))
        mean.values[i] += (repeat.values[i] - mean.values[i]) / ++counts[i];
    }
  }
  if (fit.scans_averaged > 1)
    fit.notes.push_back(fmt::format("{} T1 scans were aligned and averaged.", fit.scans_averaged));
  return mean;
}

}  // namespace numerus::preprocess
