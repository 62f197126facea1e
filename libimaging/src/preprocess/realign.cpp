#include "preprocess/run_steps.hpp"

#include <algorithm>

#include "imaging/refuse.hpp"
#include "numerus/core/threads.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/sampling.hpp"

namespace numerus::preprocess {
namespace {

/// The head, less the outermost slices: what enters there as the head moves was never imaged.
Mask motion_region(const Volume& reference) {
  const Grid& grid = reference.grid;
  Mask region = dilated(grid, foreground(reference), 4);
  for (std::size_t voxel = 0; voxel < region.size(); ++voxel) {
    const Shape index = grid.indices(voxel);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (index[axis] < 2 || index[axis] + 2 >= grid.shape[axis]) region[voxel] = 0;
    }
  }
  return region;
}

/// Aligns volumes to one reference, first heavily blurred for reach, then at 5 mm FWHM.
class MotionFitter {
 public:
  explicit MotionFitter(const Volume& reference) : grid_(reference.grid) {
    const Mask region = motion_region(reference);
    for (const Level& level : levels) {
      Spline spline(grid_, level.sigma_mm);
      spline.fit(reference.values);
      aligners_.emplace_back(scattered_points(grid_, region, level.points),
                             sampler(spline, nearest_edge), 2 * level.sigma_mm, Freedom::rigid);
    }
  }

  /// Each volume starts from the answer for the one before it.
  [[nodiscard]] std::vector<Alignment> fit(const Series& series,
                                           std::span<const std::size_t> volumes) const {
    std::array splines = {Spline(grid_, levels[0].sigma_mm), Spline(grid_, levels[1].sigma_mm)};
    std::vector<Alignment> fits;
    Alignment last{identity};
    for (const std::size_t volume : volumes) {
      const std::vector<float> values = series.raw(volume);
      for (std::size_t k = 0; k < levels.size(); ++k) {
        splines[k].fit(values);
        last = aligners_[k].refine(sampler(splines[k], {missing_outside.value, 0}),
                                   last.moving_from_fixed, levels[k].tolerance_mm);
      }
      fits.push_back(last);
      if (last.correlation < 0.8) last = {identity};
    }
    return fits;
  }

 private:
  struct Level {
    double sigma_mm;
    std::size_t points;
    double tolerance_mm;
  };
  static constexpr std::array<Level, 2> levels = {{{5, 3000, 0.2}, {2.1, 24000, 0.005}}};

  static Sampler sampler(const Spline& spline, Outside outside) {
    return [&spline, outside](const arma::mat44& at, const Points& points) {
      return spline.sample(at, points, outside);
    };
  }

  Grid grid_;
  std::vector<Aligner> aligners_;
};

}  // namespace

Volume middle_volume(const Series& series, std::size_t unsteady,
                     const std::filesystem::path& file) {
  Volume middle{series.grid(), series.raw((unsteady + series.volumes()) / 2)};
  if (mask_ml(middle.grid, foreground(middle)) >= 50) return middle;
  imaging::refuse(file, "its middle volume shows no head",
                  "Check that it is a raw magnitude scan.");
}

Volume median_reference(const Series& series, std::size_t unsteady, unsigned threads) {
  const Grid& grid = series.grid();
  const std::vector<std::size_t> chosen = spread_volumes(series.volumes(), unsteady, 15);
  const MotionFitter fitter({grid, series.raw((unsteady + series.volumes()) / 2)});
  const Points centers = voxel_centers(grid);
  std::vector<std::vector<float>> aligned(chosen.size());
  parallel_for(chosen.size(), threads, [&](std::size_t i, unsigned) {
    Spline spline(grid);
    spline.fit(series.raw(chosen[i]));
    aligned[i] = spline.sample(fitter.fit(series, {&chosen[i], 1})[0].moving_from_fixed, centers,
                               nearest_edge);
  });
  Volume reference{grid, std::vector<float>(grid.voxels())};
  const std::size_t area = grid.shape[0] * grid.shape[1];
  parallel_for(grid.shape[2], threads, [&](std::size_t slice, unsigned) {
    // Sorts all voxels of the slice at once, by exchanges between neighboring volumes.
    for (std::size_t round = 0; round < aligned.size(); ++round) {
      for (std::size_t k = round % 2; k + 1 < aligned.size(); k += 2) {
        float* low = &aligned[k][slice * area];
        float* high = &aligned[k + 1][slice * area];
        for (std::size_t i = 0; i < area; ++i) {
          const float a = low[i];
          const float b = high[i];
          low[i] = std::min(a, b);
          high[i] = std::max(a, b);
        }
      }
    }
    const float* low = &aligned[(aligned.size() - 1) / 2][slice * area];
    std::transform(low, low + area, &aligned[aligned.size() / 2][slice * area],
                   &reference.values[slice * area], [](float a, float b) { return (a + b) / 2; });
  });
  return reference;
}

std::vector<std::size_t> spread_volumes(std::size_t volumes, std::size_t unsteady,
                                        std::size_t count) {
  std::vector<std::size_t> chosen(std::min(count, volumes - unsteady));
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    chosen[i] = unsteady + (2 * i + 1) * (volumes - unsteady) / (2 * chosen.size());
  }
  return chosen;
}

Realignment realign(const Series& series, std::size_t unsteady, unsigned threads) {
  // Chunks are of a fixed size, so that the thread count changes no start.
  constexpr std::size_t chunk = 10;
  Realignment result{median_reference(series, unsteady, threads),
                     std::vector<Alignment>(series.volumes())};
  const MotionFitter fitter(result.reference);
  const std::vector<std::size_t> all = spread_volumes(series.volumes(), 0, series.volumes());
  parallel_for((all.size() + chunk - 1) / chunk, threads, [&](std::size_t index, unsigned) {
    const std::size_t first = index * chunk;
    std::ranges::copy(fitter.fit(series, {&all[first], std::min(chunk, all.size() - first)}),
                      &result.volumes[first]);
  });
  return result;
}

arma::mat motion_parameters(const std::vector<arma::mat44>& volume_from_reference,
                            const Point& center) {
  arma::mat motion(volume_from_reference.size(), 6);
  for (arma::uword volume = 0; volume < motion.n_rows; ++volume) {
    const Point moved = imaging::apply_affine(volume_from_reference[volume], center);
    const Point angles = rotation_angles(volume_from_reference[volume]);
    for (arma::uword axis = 0; axis < 3; ++axis) {
      motion(volume, axis) = moved[axis] - center[axis];
      motion(volume, 3 + axis) = angles[axis];
    }
  }
  return motion;
}

}  // namespace numerus::preprocess
