#include "preprocess/run_steps.hpp"

#include <algorithm>
#include <cmath>

#include "numerus/core/threads.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/rigid.hpp"
#include "preprocess/sampling.hpp"

namespace numerus::preprocess {
namespace {

class RigidSearch {
 public:
  RigidSearch(const Volume& epi, const Mask& signal, const Volume& t1, const Point& brain_center,
              unsigned threads)
      : threads_(threads),
        region_(dilated(epi.grid, signal, 9)),
        coarse_(blurred(epi, 3), region_, blurred(rescaled(t1, 4), 2.5), t1_top, 3000, 16),
        fine_(epi, region_, t1, t1_top, 20000, 32),
        epi_center_(scattered_points(epi.grid, signal, 3000).center()),
        brain_center_(brain_center) {}

  /// From where the headers say, and from the centers of the brains.
  [[nodiscard]] Pose near_headers() const {
    return best_of({{identity}, {carrying(epi_center_, identity, brain_center_)}}, 2);
  }

  /// From many turns and places, since a slab's center is not the brain's.
  [[nodiscard]] Pose anywhere(const std::vector<arma::mat44>& bases) const {
    std::vector<Pose> poses;
    for (const arma::mat44& base : bases) {
      for (const arma::mat44& turn : head_turns()) {
        for (const double rise : {-45, -30, -15, 0, 15, 30, 45}) {
          poses.push_back(
              {carrying(epi_center_, product(base, product(translation({0, 0, rise}), turn)),
                        brain_center_)});
        }
      }
    }
    return best_of(std::move(poses), 16);
  }

  [[nodiscard]] Pose near(const arma::mat44& t1_from_epi) const {
    return best_of({{t1_from_epi}}, 1);
  }

 private:
  [[nodiscard]] Pose best_of(std::vector<Pose> poses, std::size_t refined) const {
    const auto keep = [&](std::size_t count, const std::function<Pose(const arma::mat44&)>& step) {
      parallel_for(poses.size(), threads_,
                   [&](std::size_t i, unsigned) { poses[i] = step(poses[i].moving_from_fixed); });
      std::ranges::stable_sort(poses, std::greater<>(), &Pose::information);
      poses.resize(count);
    };
    keep(refined, [&](const arma::mat44& at) { return coarse_.judge(at); });
    keep(1 + refined / 8, [&](const arma::mat44& at) { return coarse_.refine(at, 4, 0.2); });
    keep(1, [&](const arma::mat44& at) { return fine_.refine(at, 1, 0.03); });
    return poses[0];
  }

  static constexpr double t1_top = 1150;

  unsigned threads_;
  Mask region_;
  MutualInformation coarse_, fine_;
  Point epi_center_, brain_center_;
};

/// On the midline, near the center of the brain in any template whose origin is the usual one.
constexpr Point template_middle = {0, -20, 10};

/// The turn from the template's axes to those of the T1's head.
arma::mat44 head_orientation(const Anatomy& anatomy) {
  const Point origin = anatomy.t1_from_template(template_middle);
  arma::mat axes(3, 3), left, right;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Point away = template_middle;
    away[axis] += 50;
    const Point end = anatomy.t1_from_template(away);
    for (std::size_t row = 0; row < 3; ++row) axes(row, axis) = end[row] - origin[row];
  }
  arma::vec scales;
  arma::svd(left, scales, right, axes);
  arma::mat44 turn = identity;
  turn.submat(0, 0, 2, 2) = left * right.t();
  return turn;
}

}  // namespace

Coregistrar::Coregistrar(const Anatomy& anatomy, unsigned threads)
    : anatomy_(anatomy), threads_(threads) {
  const std::array<std::function<void()>, 3> parts = {
      [&] { t1_ = rescaled(masked(anatomy.t1, above(anatomy.tissues, 0)), 2); },
      [&] { gray_ = rescaled(anatomy.mask_of(TissueLabel::gray), 2); },
      [&] { brain_ = rescaled(anatomy.brain_mask(), 2); }};
  parallel_for(parts.size(), threads, [&](std::size_t i, unsigned) { parts[i](); });
  inner_brain_ = to_volume(brain_.grid, eroded(brain_.grid, above(brain_, 0.5F), 4));
  center_ = scattered_points(brain_.grid, above(brain_, 0.5F), 3000).center();
}

Coregistration Coregistrar::search(const Volume& epi, const Mask& signal) const {
  const RigidSearch search(epi, signal, t1_, center_, threads_);
  const arma::mat44 upright = head_orientation(anatomy_);
  const arma::mat44 t1_from_epi =
      std::ranges::max(search.near_headers(), search.anywhere({identity, upright}), {},
                       &Pose::information)
          .moving_from_fixed;
  const Point middle = anatomy_.t1_from_template(template_middle);
  const arma::mat44 flip = upright * arma::diagmat(arma::vec4{-1, 1, 1, 1}) * upright.t();
  Coregistration found;
  double mirrored_score = 0;
  parallel_for(2, threads_, [&](std::size_t task, unsigned) {
    if (task == 0) {
      found = finish(epi, signal, inverse(t1_from_epi));
      return;
    }
    const Pose mirrored = search.near(product(carrying(middle, flip, middle), t1_from_epi));
    mirrored_score = score(epi, signal, inverse(mirrored.moving_from_fixed));
  });
  found.mirrored_score = mirrored_score;
  return found;
}

arma::mat44 Coregistrar::refine(const Volume& scan, const Mask& signal,
                                const arma::mat44& scan_from_t1) const {
  return inverse(
      RigidSearch(scan, signal, t1_, center_, 1).near(inverse(scan_from_t1)).moving_from_fixed);
}

Coregistration Coregistrar::finish(const Volume& epi, const Mask& signal,
                                   const arma::mat44& epi_from_t1) const {
  Coregistration rigid{epi_from_t1, score(epi, signal, epi_from_t1)};
  const std::optional<arma::mat44> refined = fit_boundary(epi, signal, anatomy_, epi_from_t1);
  if (!refined) return rigid;
  // The boundary's cost has many shallow minima, so a fit that loses the detail has strayed.
  const double refined_score = score(epi, signal, *refined);
  return refined_score < 0.97 * rigid.score ? rigid : Coregistration{*refined, refined_score, true};
}

double Coregistrar::score(const Volume& epi, const Mask& signal,
                          const arma::mat44& epi_from_t1) const {
  const auto on_epi = [&](const Volume& volume) {
    return resample(volume, epi.grid, {{inverse(epi_from_t1)}});
  };
  const Mask mask = both(above(on_epi(inner_brain_), 0.5F), signal);
  const std::vector<float> own = fine_detail(epi, mask);
  const std::vector<float> t1 = fine_detail(on_epi(t1_), mask);
  const std::vector<float> gray = fine_detail(on_epi(gray_), mask);
  const double a = correlation_within(own, t1, mask);
  const double b = correlation_within(own, gray, mask);
  const double shared = correlation_within(t1, gray, mask);
  return std::sqrt((a * a + b * b - 2 * a * b * shared) / (1 - shared * shared + 1e-9));
}

}  // namespace numerus::preprocess
