#include "preprocess/distortion_steps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "imaging/refuse.hpp"
#include "numerus/core/threads.hpp"
#include "preprocess/aligner.hpp"
#include "preprocess/line_system.hpp"
#include "preprocess/masks.hpp"

namespace numerus::preprocess {
namespace {

/// The same voxels, with the phase axis second.
Grid with_phase_axis_second(Grid grid, std::size_t axis) {
  std::swap(grid.shape[axis], grid.shape[1]);
  grid.world_from_voxel.swap_cols(axis, 1);
  return grid;
}

/// The places between neighbors along the phase axis, and at its two ends.
Grid faces_of(Grid grid) {
  ++grid.shape[1];
  grid.world_from_voxel = product(grid.world_from_voxel, translation({0, -0.5, 0}));
  return grid;
}

/// The weights of the field's squared slopes, against the scans' squared difference.
Point roughness_weights(const Grid& grid) {
  const arma::vec3 sizes = as_vector(grid.voxel_size_mm());
  // Voxels finer than 3 mm show more noise, and no more of the field.
  const double weight = 0.2 * std::max(1.0, std::pow(3 / sizes[1], 2));
  return as_point(weight * arma::square(sizes[1] / sizes));
}

/// The signal of one slice, summed along the phase axis up to each shifted face. Its steps are then
/// the corrected voxels, and no signal is gained or lost. `slopes` is the signal at those places.
void sum_up_to(const float* image, const float* shifts, float scale, int width, int lines,
               float* sums, float* slopes) {
  thread_local std::vector<float> totals;
  totals.assign(1UL * width * (lines + 1), 0);
  for (int i = 0; i < width * lines; ++i) totals[i + width] = totals[i] + image[i];
  for (int face = 0, at = 0; face <= lines; ++face) {
    for (int i = 0; i < width; ++i, ++at) {
      const float place = face + scale * shifts[at];
      const float held = std::clamp(place, 0.0F, lines - 1e-3F);
      const int line = static_cast<int>(held);
      const int voxel = line * width + i;
      // A cubic through the totals, whose slope at a face is the mean of the voxels beside it.
      const float t = held - line, value = image[voxel];
      const float low = (image[line > 0 ? voxel - width : voxel] + value) / 2;
      const float high = (image[line + 1 < lines ? voxel + width : voxel] + value) / 2;
      const float square = 3 * value - 2 * low - high, cube = low + high - 2 * value;
      slopes[at] = low + t * (2 * square + 3 * t * cube);
      sums[at] = totals[voxel] + t * (low + t * (square + t * cube)) + (place - held) * slopes[at];
    }
  }
}

/// Both scans at one resolution, on a grid of the first, with tissue near 1.
class PairLevel {
 public:
  /// `opposed` is as in PhaseEncoding. `start` is the first scan's shift in mm, on any grid.
  PairLevel(const Grid& grid, std::array<const Volume*, 2> scans, double sigma_mm, double opposed,
            const Volume& start, unsigned threads)
      : grid_(grid),
        centers_(voxel_centers(grid)),
        second_(sigma_mm > 0 ? Spline(scans[1]->grid, sigma_mm) : Spline(scans[1]->grid)),
        scales_{1, static_cast<float>(-opposed)},
        threads_(threads),
        shifts_(resample(start, faces_of(grid), {}, nearest_edge, threads)),
        system_(shifts_.grid.shape, roughness_weights(grid), threads) {
    for (float& shift : shifts_.values) shift /= line_mm();
    parallel_for(2, threads, [&](std::size_t k, unsigned) {
      if (k == 1) return second_.fit(scans[1]->values);
      images_[0] = resample(blurred(*scans[0], sigma_mm), grid, {}, nearest_edge).values;
    });
    corrected_.fill({grid, std::vector<float>(grid.voxels())});
  }

  void place_second(const arma::mat44& second_from_first) {
    images_[1] = second_.sample(second_from_first, centers_, missing_outside);
    weights_.resize(grid_.voxels());
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      weights_[i] = std::isnan(images_[1][i]) ? 0 : 1;
      if (weights_[i] == 0) images_[1][i] = images_[0][i];
    }
  }

  /// One step of Gauss and Newton's method.
  void improve_field() {
    linearize();
    const std::vector<float>& step = system_.solve(8);
    // The linear model holds for about a voxel.
    constexpr float most = 0.7F;
    for (std::size_t i = 0; i < step.size(); ++i)
      shifts_.values[i] += std::clamp(step[i], -most, most);
  }

  [[nodiscard]] const std::array<Volume, 2>& corrected() {
    linearize();
    return corrected_;
  }

  [[nodiscard]] Volume shifts_mm() const {
    Volume shifts = shifts_;
    for (float& shift : shifts.values) shift *= line_mm();
    return shifts;
  }

 private:
  [[nodiscard]] float line_mm() const { return static_cast<float>(grid_.voxel_size_mm()[1]); }

  void linearize() {
    // A field is steep by the sinuses, but never ragged. So most of its smooth part goes free.
    std::vector<float> rough = blurred(shifts_, std::max(5.0, 0.6 * line_mm()), threads_).values;
    std::ranges::transform(shifts_.values, rough, rough.begin(),
                           [](float shift, float smooth) { return shift - 0.9F * smooth; });
    parallel_for(grid_.shape[2], threads_, [&](std::size_t slice, unsigned) {
      system_.start_slice(slice, rough);
      add_lines(slice);
    });
  }

  /// The scans' difference in each voxel of a slice, and the field's slope there.
  void add_lines(std::size_t slice) {
    const auto width = static_cast<int>(grid_.shape[0]), lines = static_cast<int>(grid_.shape[1]);
    const std::size_t voxel = slice * width * lines, face = slice * width * (lines + 1);
    const float* shifts = &shifts_.values[face];
    thread_local std::array<std::vector<float>, 2> sums, slopes;
    for (std::size_t k = 0; k < 2; ++k) {
      sums[k].resize(1UL * width * (lines + 1));
      slopes[k].resize(sums[k].size());
      sum_up_to(&images_[k][voxel], shifts, scales_[k], width, lines, sums[k].data(),
                slopes[k].data());
      std::transform(sums[k].begin() + width, sums[k].end(), sums[k].begin(),
                     &corrected_[k].values[voxel], std::minus<>());
    }
    // Past a slope of 1, one of the scans would be folded over.
    const float steepest = 0.8F / std::max(1.0F, -scales_[1]), stiffness = 3;
    for (int low = 0, high = width; low < width * lines; ++low, ++high) {
      const auto change = [&](int at) { return slopes[0][at] - scales_[1] * slopes[1][at]; };
      system_.add(face + low, weights_[voxel + low], change(low), change(high),
                  corrected_[0].values[voxel + low] - corrected_[1].values[voxel + low]);
      const float slope = shifts[high] - shifts[low];
      if (std::abs(slope) > steepest)
        system_.add(face + low, stiffness, 1, 1, slope - std::copysign(steepest, slope));
    }
  }

  Grid grid_;
  Points centers_;
  Spline second_;
  std::array<float, 2> scales_;  ///< Of each scan's shift, to the first one's.
  unsigned threads_;
  Volume shifts_;  ///< At the faces, in voxels.
  LineSystem system_;
  std::array<std::vector<float>, 2> images_;
  std::vector<float> weights_;
  std::array<Volume, 2> corrected_;
};

/// Moves `pose` by the motion that is left between the corrected scans, but for any shift along the
/// phase axis.
arma::mat44 with_motion(const arma::mat44& pose, const std::array<Volume, 2>& corrected,
                        const Points& head, const arma::vec3& phase_axis) {
  const auto sampler = [](const Volume& volume, Outside outside) -> Sampler {
    return [&volume, outside](const arma::mat44& at, const Points& points) {
      return sample(volume, at, points, outside);
    };
  };
  const Aligner aligner(head, sampler(corrected[0], nearest_edge),
                        std::ranges::max(corrected[0].grid.voxel_size_mm()), Freedom::rigid);
  const arma::mat44 moved = product(
      pose,
      aligner.refine(sampler(corrected[1], missing_outside), identity, 0.05).moving_from_fixed);
  const Point center = head.center();
  const double along =
      arma::dot(phase_axis, as_vector(imaging::apply_affine(moved, center)) - as_vector(center));
  return product(translation(as_point(-along * phase_axis)), moved);
}

Volume times(Volume volume, double factor) {
  for (float& value : volume.values) value *= static_cast<float>(factor);
  return volume;
}

}  // namespace

PairFit fit_pair(const EpiScan& first, const EpiScan& second, unsigned threads) {
  const Grid grid = with_phase_axis_second(first.image.grid, first.encoding.axis);
  const arma::vec3 phase_axis = arma::normalise(grid.world_from_voxel.col(1).head(3));
  const Volume coarse = rescaled(first.image, 5);
  const Mask tissue = foreground(coarse);
  const Points head = scattered_points(coarse.grid, dilated(coarse.grid, tissue, 5), 8000);
  const double unit = quantile(coarse.values, tissue, 0.5);

  // Distortion moves signal and keeps its sum, which so gives the ratio of the scans' gains.
  const Volume seen = resample(second.image, first.image.grid, {}, missing_outside, threads);
  std::array<double, 2> sums{};
  for (std::size_t i = 0; i < seen.values.size(); ++i) {
    if (std::isnan(seen.values[i])) continue;
    sums = {sums[0] + first.image.values[i], sums[1] + seen.values[i]};
  }
  const std::array units = {unit, unit * sums[1] / sums[0]};
  if (!(units[1] > 0))
    imaging::refuse(second.file, "it shows nothing of " + first.file.filename().string());
  const std::array scans = {times(first.image, 1 / units[0]), times(second.image, 1 / units[1])};

  PairFit fit{.second_from_first = identity};
  Volume shifts = times(coarse, 0);
  const double voxel_mm = std::cbrt(1000 * voxel_ml(grid));
  for (const double spacing_mm : {12.0, 6.0, 3.5, 0.0}) {
    const bool is_last = spacing_mm == 0;
    if (!is_last && spacing_mm < 1.3 * voxel_mm) continue;
    PairLevel level(is_last ? grid : with_spacing(grid, spacing_mm), {&scans[0], &scans[1]},
                    spacing_mm / 2, first.encoding.opposed_by(second.encoding), shifts, threads);
    level.place_second(fit.second_from_first);
    for (int step = 0; step < (is_last ? 5 : 8); ++step) {
      level.improve_field();
      if (is_last && step != 1) continue;
      fit.second_from_first =
          with_motion(fit.second_from_first, level.corrected(), head, phase_axis);
      level.place_second(fit.second_from_first);
    }
    shifts = level.shifts_mm();
    if (!is_last) continue;
    const std::array<Volume, 2>& corrected = level.corrected();
    fit.first = times(resample(corrected[0], first.image.grid), units[0]);
    fit.second = times(resample(corrected[1], first.image.grid), units[1]);
  }
  fit.hz = times(resample(shifts, first.image.grid, {}, nearest_edge, threads),
                 1 / arma::dot(phase_axis, as_vector(first.encoding.mm_per_hz)));
  return fit;
}

}  // namespace numerus::preprocess
