#include "preprocess/run_steps.hpp"

#include <algorithm>

#include "numerus/core/threads.hpp"
#include "preprocess/sampling.hpp"
#include "preprocess/series.hpp"

namespace numerus::preprocess {
namespace {

using Visit = std::function<void(const std::byte*)>;

struct FrameMaker {
  std::vector<std::shared_ptr<const Series>> echoes;
  std::vector<Volume> echo_weights;
  std::vector<arma::mat44> volume_from_reference;
  std::size_t frame_voxels;
  std::vector<std::uint32_t> voxels;
  Unwarper points;  ///< Of `voxels`.
  unsigned threads;

  /// One task hands a batch of frames over, in order, while the others make the next batch.
  void operator()(const Visit& visit) const {
    const std::size_t batch = std::min<std::size_t>(4 * threads, 16);
    const std::size_t count = echoes[0]->volumes();
    std::vector<std::vector<float>> frames(2 * batch);
    std::vector<Spline> splines(threads, Spline(echoes[0]->grid()));
    const auto frame = [&](std::size_t volume) -> auto& { return frames[volume % frames.size()]; };
    for (std::size_t first = 0; first < count + batch; first += batch) {
      parallel_for(1 + batch, threads, [&](std::size_t task, unsigned worker) {
        if (task > 0) {
          const std::size_t volume = first + task - 1;
          if (volume < count) make(volume, splines[worker], frame(volume));
          return;
        }
        for (std::size_t done = first - std::min(first, batch); done < std::min(first, count);
             ++done) {
          visit(std::as_bytes(std::span(frame(done))).data());
        }
      });
    }
  }

  /// The weights follow the head to each volume, so that the data is still interpolated only once.
  [[nodiscard]] std::vector<float> combined(std::size_t volume) const {
    std::vector<float> sum = echoes[0]->aligned(volume);
    const std::vector<float> first = echoes.size() > 1 ? sum : std::vector<float>();
    for (std::size_t echo = 1; echo < echoes.size(); ++echo) {
      const Volume weights = resample(echo_weights[echo], echoes[0]->grid(),
                                      {{inverse(volume_from_reference[volume])}}, nearest_edge);
      const std::vector<float> values = echoes[echo]->aligned(volume);
      for (std::size_t i = 0; i < sum.size(); ++i)
        sum[i] += weights.values[i] * (values[i] - first[i]);
    }
    return sum;
  }

  void make(std::size_t volume, Spline& spline, std::vector<float>& frame) const {
    spline.fit(combined(volume));
    const std::vector<float> values = points.sample(spline, volume_from_reference[volume]);
    frame.resize(frame_voxels);
    for (std::size_t i = 0; i < voxels.size(); ++i) frame[voxels[i]] = values[i];
  }
};

}  // namespace

imaging::FrameSource resampled_frames(const RunFit& fit, const Grid& grid, const Mask& mask,
                                      const Transform& reference_from_grid, unsigned threads) {
  const auto maker = std::make_shared<FrameMaker>(
      FrameMaker{.echoes = fit.echoes,
                 .echo_weights = fit.echo_weights,
                 .volume_from_reference = fit.volume_from_reference,
                 .frame_voxels = grid.voxels(),
                 .points = {voxel_centers(grid, mask, reference_from_grid), fit.distortion},
                 .threads = thread_count(threads)});
  for (std::uint32_t voxel = 0; voxel < mask.size(); ++voxel) {
    if (mask[voxel] != 0) maker->voxels.push_back(voxel);
  }
  return {.grid = grid, .frames = fit.echoes[0]->volumes(), .stream = [maker](const Visit& visit) {
            (*maker)(visit);
          }};
}

imaging::FrameSource frames_in_template(const RunFit& fit, Extent extent, unsigned threads) {
  const Grid& grid = fit.reference_in_template.grid;
  Mask mask = fit.brain;
  if (extent == Extent::field_of_view) {
    const Volume all{fit.reference.grid, std::vector<float>(fit.reference.values.size(), 1)};
    mask = above(resample(all, grid, fit.reference_from_template, {}, threads), 0.5F);
  }
  return resampled_frames(fit, grid, mask, fit.reference_from_template, threads);
}

}  // namespace numerus::preprocess
