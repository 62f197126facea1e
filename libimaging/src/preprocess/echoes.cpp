#include "preprocess/run_steps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerus/core/lists.hpp"
#include "numerus/core/threads.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/sampling.hpp"

namespace numerus::preprocess {
namespace {

/// Of an echo's realigned volumes.
struct EchoMeans {
  std::vector<float> signal, log_signal;
};

EchoMeans echo_means(const Series& series, const RunFit& fit, const Points& centers) {
  const std::vector<std::size_t> volumes =
      spread_volumes(series.volumes(), fit.unsteady_volumes, 30);
  const float share = 1.0F / volumes.size();
  EchoMeans means{std::vector<float>(centers.size()), std::vector<float>(centers.size())};
  Spline spline(series.grid());
  for (const std::size_t volume : volumes) {
    spline.fit(series.raw(volume));
    const std::vector<float> values =
        spline.sample(fit.volume_from_reference[volume], centers, nearest_edge);
    for (std::size_t i = 0; i < values.size(); ++i) {
      means.signal[i] += share * values[i];
      means.log_signal[i] += share * std::log1p(std::abs(values[i]));
    }
  }
  return means;
}

/// An echo is lost in noise below a third of what it has in a dim voxel of the head.
std::vector<float> noise_floors(const Grid& grid, const std::vector<EchoMeans>& means) {
  const Mask head = foreground({grid, means[0].signal});
  const auto dim = static_cast<float>(quantile(means[0].signal, head, 0.33));
  // Many voxels of about that brightness stand in for the one, whose later echoes are chance.
  Mask typical(head.size());
  for (std::size_t i = 0; i < head.size(); ++i)
    typical[i] = std::abs(means[0].signal[i] - dim) <= 0.05F * dim ? 1 : 0;
  return collect<float>(means, [&](const EchoMeans& echo) {
    return static_cast<float>(quantile(echo.signal, typical, 0.5) / 3);
  });
}

/// The line through the log signal of the first `count` echoes.
double t2star_seconds(const std::vector<EchoMeans>& means, const std::vector<double>& times,
                      std::size_t count, std::size_t voxel) {
  const double middle = std::reduce(times.begin(), times.begin() + count) / count;
  double squares = 0, fall = 0;
  for (std::size_t echo = 0; echo < count; ++echo) {
    squares += std::pow(times[echo] - middle, 2);
    fall -= (times[echo] - middle) * means[echo].log_signal[voxel];
  }
  // A signal that does not decay is noise, and the first echo has the least of that.
  return fall > 0 ? std::min(squares / fall, 0.5) : 1e-3;
}

}  // namespace

void weigh_echoes(unsigned threads, RunFit& fit) {
  const Grid grid = fit.reference.grid;
  const std::vector<double>& times = fit.echo_seconds;
  const Points centers = voxel_centers(grid);
  std::vector<EchoMeans> means(times.size());
  parallel_for(times.size(), threads, [&](std::size_t echo, unsigned) {
    means[echo] = echo_means(*fit.echoes[echo], fit, centers);
  });
  const std::vector<float> floors = noise_floors(grid, means);
  fit.reference = fit.t2star = {grid, std::vector<float>(grid.voxels())};
  fit.echo_weights.assign(times.size(), fit.t2star);
  std::vector<double> weights;
  for (std::size_t voxel = 0; voxel < grid.voxels(); ++voxel) {
    std::size_t count = times.size();
    while (count > 2 && !(means[count - 1].signal[voxel] > floors[count - 1])) --count;
    const double t2star = t2star_seconds(means, times, count, voxel);
    fit.t2star.values[voxel] = static_cast<float>(t2star);
    weights.resize(count);
    for (std::size_t echo = 0; echo < count; ++echo)
      weights[echo] = times[echo] * std::exp((times[0] - times[echo]) / t2star);
    const double sum = std::reduce(weights.begin(), weights.end());
    for (std::size_t echo = 0; echo < count; ++echo) {
      const auto weight = static_cast<float>(weights[echo] / sum);
      fit.echo_weights[echo].values[voxel] = weight;
      fit.reference.values[voxel] += weight * means[echo].signal[voxel];
    }
  }
}

}  // namespace numerus::preprocess
