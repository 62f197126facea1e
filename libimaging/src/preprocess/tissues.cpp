#include "preprocess/anatomy_steps.hpp"

#include <algorithm>
#include <cmath>

#include "numerus/core/threads.hpp"
#include "preprocess/components.hpp"
#include "preprocess/masks.hpp"

namespace numerus::preprocess {
namespace {

using Three = std::array<float, 3>;

Three softmax(const Three& logs) {
  const float top = std::max({logs[0], logs[1], logs[2]});
  Three shares{};
  for (std::size_t k = 0; k < 3; ++k) {
    // Most voxels are beyond doubt, and need no exponential.
    shares[k] = logs[k] == top ? 1 : (logs[k] < top - 7 ? 0 : std::exp(logs[k] - top));
  }
  const float sum = shares[0] + shares[1] + shares[2];
  return {shares[0] / sum, shares[1] / sum, shares[2] / sum};
}

/// CSF, gray and white matter. They share one variance and one prior, or else gray matter would
/// swallow the mixed voxels on both of its sides.
struct Mixture {
  Three means{};
  float variance = 0;

  [[nodiscard]] Three log_likelihoods(float value) const {
    Three logs{};
    for (std::size_t k = 0; k < 3; ++k) {
      logs[k] = (value - means[k]) * (value - means[k]) * (-0.5F / variance);
    }
    return logs;
  }
};

/// By k-means. Soft assignments let gray and white matter merge where many voxels hold both.
Mixture fit_mixture(const Volume& t1, const Mask& brain) {
  constexpr std::size_t bins = 256;
  // Fat and vessels are brighter than any tissue, and would drag white matter's mean up.
  const auto top = static_cast<float>(1.2 * quantile(t1.values, brain, 0.95));
  std::array<double, bins> counts{};
  for (std::size_t voxel = 0; voxel < brain.size(); ++voxel) {
    const float place = t1.values[voxel] / top * bins;
    if (brain[voxel] != 0 && place > 0 && place < bins) ++counts[static_cast<int>(place)];
  }
  Mixture mixture{{0.25F * top, 0.55F * top, 0.8F * top}, 0.003F * top * top};
  for (int iteration = 0; iteration < 50; ++iteration) {
    std::array<double, 3> sizes = {1e-9, 1e-9, 1e-9};
    std::array<double, 3> sums{};
    double squares = 0;
    for (std::size_t bin = 0; bin < bins; ++bin) {
      const float value = (bin + 0.5F) * top / bins;
      const Three logs = mixture.log_likelihoods(value);
      const std::size_t k = std::ranges::max_element(logs) - logs.begin();
      sizes[k] += counts[bin];
      sums[k] += counts[bin] * value;
      squares += counts[bin] * std::pow(value - mixture.means[k], 2);
    }
    for (std::size_t k = 0; k < 3; ++k) mixture.means[k] = static_cast<float>(sums[k] / sizes[k]);
    mixture.variance =
        std::max<float>(squares / (sizes[0] + sizes[1] + sizes[2]), 1e-4F * top * top);
  }
  return mixture;
}

Mask between(const Volume& t1, float low, float high, Mask within) {
  for (std::size_t voxel = 0; voxel < within.size(); ++voxel)
    within[voxel] &= t1.values[voxel] > low && t1.values[voxel] < high ? 1 : 0;
  return within;
}

}  // namespace

Mask extract_brain(const Volume& t1, const Mask& guess) {
  const Grid& grid = t1.grid;
  const auto [csf, gray, white] = fit_mixture(t1, guess).means;
  const Mask reach = dilated(grid, guess, 2);
  const Mask tissue = between(t1, (csf + gray) / 2, 2 * white - gray, reach);
  // Eroding cuts the thin bridges to dura and eyes. Growing back further closes the sulci.
  const Mask core = largest_component(grid.shape, eroded(grid, tissue, 2));
  const Mask closed = eroded(grid, dilated(grid, core, 8), 6);
  return without_holes(grid, either(both(closed, reach), eroded(grid, guess, 5)));
}

Mask around_white_matter(const Volume& t1, const Mask& guess) {
  const Grid& grid = t1.grid;
  const auto [csf, gray, white] = fit_mixture(t1, guess).means;
  const Mask all(guess.size(), 1);
  // Marrow and muscle can be as bright, but no short and thick path leads to them.
  const Mask thick =
      dilated(grid, eroded(grid, between(t1, (csf + gray) / 2, 2 * white - gray, all), 4), 2);
  const Mask path = between(t1, (gray + white) / 2, 2 * white - gray, thick);
  Mask matter = both(eroded(grid, guess, 6), path);
  for (int step = 0; step < 8; ++step) matter = both(dilated(grid, matter, 2), path);
  matter = dilated(grid, matter, 2);
  return either(eroded(grid, dilated(grid, matter, 10), 6), guess);
}

Tissues classify_tissues(const Volume& t1, const Mask& brain, unsigned threads) {
  constexpr float neighbor_weight = 0.3F;
  constexpr int sweeps = 3;
  const Mixture mixture = fit_mixture(t1, brain);
  const Shape& shape = t1.grid.shape;
  const std::size_t area = shape[0] * shape[1];
  std::vector<std::array<std::uint8_t, 3>> shares(brain.size());
  Tissues tissues{.labels = {t1.grid, std::vector<float>(brain.size())},
                  .white_mean = mixture.means[2],
                  .contrast = (mixture.means[2] - mixture.means[1]) / std::sqrt(mixture.variance)};

  // Thalamus, putamen and the deepest cortex are brighter than halfway from gray to white matter.
  // White matter has the volume of anatomical labels if it begins at this share of the way.
  // Wide sulci darken gray matter's mean, so the share rises with the gap.
  const double gap = 1 - mixture.means[1] / mixture.means[2];
  const double white_begins = std::clamp(0.51 + gap, 0.69, 0.75);
  const auto white_cost = static_cast<float>((white_begins - 0.5) * std::pow(tissues.contrast, 2));

  const auto update = [&](std::size_t voxel) {
    Three logs = mixture.log_likelihoods(t1.values[voxel]);
    logs[2] -= white_cost;
    for (std::size_t k = 0; k < 3; ++k) {
      int votes = 0;
      for (const std::size_t stride : {std::size_t{1}, shape[0], area}) {
        votes += shares[voxel - stride][k] + shares[voxel + stride][k];
      }
      logs[k] += neighbor_weight / 255 * votes;
    }
    const Three posterior = softmax(logs);
    for (std::size_t k = 0; k < 3; ++k)
      shares[voxel][k] = static_cast<std::uint8_t>(255 * posterior[k]);
    constexpr std::array labels = {TissueLabel::csf, TissueLabel::gray, TissueLabel::white};
    tissues.labels.values[voxel] =
        static_cast<float>(labels[std::ranges::max_element(logs) - logs.begin()]);
  };
  // Mean-field sweeps take the odd slices, then the even ones, so that no two threads meet.
  for (int half = 0; half < 2 * sweeps; ++half) {
    parallel_for((shape[2] - 1 - half % 2) / 2, threads, [&](std::size_t pair, unsigned) {
      const std::size_t first = (1 + 2 * pair + half % 2) * area;
      for (std::size_t voxel = first; voxel < first + area; ++voxel) {
        if (brain[voxel] != 0) update(voxel);
      }
    });
  }
  return tissues;
}

}  // namespace numerus::preprocess
