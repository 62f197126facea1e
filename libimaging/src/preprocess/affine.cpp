#include "preprocess/anatomy_steps.hpp"

#include <algorithm>
#include <cmath>

#include "numerus/core/threads.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/sampling.hpp"

namespace numerus::preprocess {
namespace {

/// Each voxel as a z score among its surroundings, which no smooth bias or gain can change.
Volume local_contrast(const Volume& image, double blur_mm, double window_mm) {
  const double flat = 0.08 * quantile(image.values, foreground(image), 0.5);
  Volume detail = blurred(image, blur_mm);
  Volume squares = blurred(detail, window_mm);
  for (std::size_t i = 0; i < detail.values.size(); ++i) {
    detail.values[i] = static_cast<float>((detail.values[i] - squares.values[i]) / flat);
    squares.values[i] = detail.values[i] * detail.values[i];
  }
  const Volume variance = blurred(squares, window_mm);
  for (std::size_t i = 0; i < detail.values.size(); ++i) {
    detail.values[i] /= std::sqrt(variance.values[i] + 1);
  }
  return detail;
}

Sampler contrast_sampler(const Volume& image, double blur_mm, double window_mm, Outside outside) {
  return [contrast = local_contrast(image, blur_mm, window_mm), outside](const arma::mat44& at,
                                                                         const Points& points) {
    return sample(contrast, at, points, outside);
  };
}

/// The template and the T1 at one scale.
struct AffineLevel {
  AffineLevel(const Volume& fixed, const Volume& t1, Points points, double scale_mm,
              Freedom freedom)
      : aligner(std::move(points),
                contrast_sampler(fixed, 0.6 * (scale_mm - 3), 2 * scale_mm, nearest_edge), scale_mm,
                freedom),
        moving(contrast_sampler(t1, 0.6 * (scale_mm - 3), 2 * scale_mm, missing_outside)) {}

  Aligner aligner;
  Sampler moving;
};

/// Where the brain's center would be if the head's top lay along `up`. A neck and shoulders pull
/// the center of the whole head far down.
Point center_below_top(const Points& head, const Point& up, double cap_mm) {
  std::vector<float> heights(head.size());
  for (std::size_t i = 0; i < head.size(); ++i) {
    heights[i] = static_cast<float>(up[0] * head[i][0] + up[1] * head[i][1] + up[2] * head[i][2]);
  }
  const double top = quantile(heights, {}, 0.998);
  Points cap;
  for (std::size_t i = 0; i < head.size(); ++i) {
    if (heights[i] > top - cap_mm) cap.add(head[i]);
  }
  return cap.center();
}

/// The 24 ways to set a head down along the axes, upright first. None is a mirror image.
std::vector<arma::mat44> axis_turns() {
  std::vector<arma::mat44> turns;
  for (const Point& face : std::vector<Point>{
           {0, 0, 0}, {90, 0, 0}, {180, 0, 0}, {270, 0, 0}, {0, 90, 0}, {0, 270, 0}}) {
    for (const double spin : {0, 90, 180, 270}) {
      turns.push_back(rotation({face[0] * degree, face[1] * degree, spin * degree}));
    }
  }
  return turns;
}

arma::mat44 stretching(const Point& factors) {
  return arma::diagmat(arma::vec4{factors[0], factors[1], factors[2], 1});
}

class PoseSearch {
 public:
  PoseSearch(const Volume& t1, const Template& target, bool stripped, unsigned threads)
      : threads_(threads),
        head_(scattered_points(t1.grid, foreground(t1), 4000)),
        brain_center_(scattered_points(target.image.grid, target.brain, 4000).center()),
        fixed_(rescaled(stripped ? masked(target.image, target.brain) : target.image, 4)),
        region_(dilated(target.image.grid, target.brain, 6)),
        coarse_(fixed_, t1, scattered_points(target.image.grid, region_, 2500), 8,
                Freedom::similarity),
        shaping_(fixed_, t1, scattered_points(target.image.grid, region_, 2500), 8,
                 Freedom::affine),
        fine_(fixed_, t1, scattered_points(target.image.grid, region_, 25000), 4, Freedom::affine) {
  }

  /// The best fit that starts from a head of one of `shapes`, within 45 degrees of one of `bases`.
  [[nodiscard]] Alignment best_near(const std::vector<arma::mat44>& bases,
                                    const std::vector<Point>& shapes) const {
    std::vector<Alignment> poses = {{identity}};
    for (const arma::mat44& base : bases) {
      // Averaging has left the MNI templates larger than most adults' heads, and far larger than a
      // child's.
      for (const double size : {0.76, 0.88, 1.0}) add_starts(base, size, shapes, poses);
    }
    keep_best(poses, 22 + 2 * bases.size(),
              [&](const arma::mat44& at) { return coarse_.aligner.judge(coarse_.moving, at); });
    keep_best(poses, 2, [&](const arma::mat44& at) { return coarsely_refined(at); });
    keep_best(poses, 1,
              [&](const arma::mat44& at) { return fine_.aligner.refine(fine_.moving, at, 0.02); });
    return poses[0];
  }

 private:
  /// A head of other proportions than the template's fits at no one scale, and steps from there can
  /// slide until its scalp lies on the template's cortex. So the proportions are searched first,
  /// and steps count only if they gain.
  [[nodiscard]] Alignment coarsely_refined(const arma::mat44& pose) const {
    constexpr std::array factors = {0.9, 1.0, 1.1};
    Alignment start{pose};
    for (std::size_t i = 0; i < 27; ++i) {
      const arma::mat44 shape = stretching({factors[i % 3], factors[i / 3 % 3], factors[i / 9]});
      const arma::mat44 at = product(pose, carrying(brain_center_, shape, brain_center_));
      start =
          std::ranges::max(start, coarse_.aligner.judge(coarse_.moving, at), {}, &Alignment::score);
    }
    const auto refined = [&](const AffineLevel& level) {
      return level.aligner.refine(level.moving, start.moving_from_fixed, 0.2);
    };
    return std::ranges::max({start, refined(shaping_), refined(coarse_)}, {}, &Alignment::score);
  }

  void add_starts(const arma::mat44& base, double size, const std::vector<Point>& shapes,
                  std::vector<Alignment>& poses) const {
    const Point up = imaging::apply_affine(base, {0, 0, 1});
    const Point center = center_below_top(head_, up, 140 * size);
    std::vector<Point> centers = {head_.center()};
    for (const double rise : {-20, 0, 20}) {
      centers.push_back(
          {center[0] + rise * up[0], center[1] + rise * up[1], center[2] + rise * up[2]});
    }
    for (const arma::mat44& turn : head_turns()) {
      const arma::mat44 placed = product(base, product(turn, scaling(size)));
      for (const Point& shape : shapes) {
        const arma::mat44 linear = product(placed, stretching(shape));
        for (const Point& to : centers) poses.push_back({carrying(brain_center_, linear, to)});
      }
    }
  }

  void keep_best(std::vector<Alignment>& poses, std::size_t count,
                 const std::function<Alignment(const arma::mat44&)>& step) const {
    parallel_for(poses.size(), threads_,
                 [&](std::size_t i, unsigned) { poses[i] = step(poses[i].moving_from_fixed); });
    std::ranges::stable_sort(poses, std::greater<>(), &Alignment::score);
    poses.resize(std::min(count, poses.size()));
  }

  unsigned threads_;
  Points head_;
  Point brain_center_;
  Volume fixed_;
  Mask region_;
  AffineLevel coarse_;
  AffineLevel shaping_;
  AffineLevel fine_;
};

}  // namespace

arma::mat44 refit_affine(const Volume& brain, const Template& target,
                         arma::mat44 brain_from_template) {
  const Grid& grid = target.image.grid;
  const Volume fixed = rescaled(target.image, 4);
  const Points points = scattered_points(grid, dilated(grid, target.brain, 6), 10000);
  for (const double scale_mm : {8, 4}) {
    const AffineLevel level(fixed, brain, points, scale_mm, Freedom::affine);
    brain_from_template =
        level.aligner.refine(level.moving, brain_from_template, 0.1).moving_from_fixed;
  }
  return brain_from_template;
}

AffineFit fit_affine(const Volume& t1, const Template& target, unsigned threads) {
  // A large brain without its skull and a small head are of one size, so both are tried.
  constexpr double largest_brain_ml = 2600;
  constexpr double convincing_score = 0.6;
  std::vector<PoseSearch> searches;
  searches.emplace_back(t1, target, false, threads);
  if (mask_ml(t1.grid, foreground(t1)) < largest_brain_ml) {
    searches.emplace_back(t1, target, true, threads);
  }
  AffineFit best{{identity}};
  const auto search = [&](const std::vector<arma::mat44>& bases, const std::vector<Point>& shapes) {
    for (std::size_t i = 0; i < searches.size(); ++i) {
      const Alignment found = searches[i].best_near(bases, shapes);
      if (found.score() > best.alignment.score()) best = {found, i == 1};
    }
  };
  // The template's own proportions, a long head and a round one.
  search({identity}, {{1, 1, 1}, {0.95, 1.12, 0.95}, {1.06, 0.9, 1.04}});
  if (best.alignment.score() < convincing_score) search(axis_turns(), {{1, 1, 1}});
  return best;
}

}  // namespace numerus::preprocess
