#include "preprocess/run_steps.hpp"

#include <algorithm>
#include <cmath>

#include "numerus/core/threads.hpp"
#include "preprocess/itk.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/sampling.hpp"

namespace numerus::preprocess {
namespace {

struct Pose {
  arma::mat44 t1_from_epi;
  double information = 0;
};

/// Normalized mutual information (Studholme et al. 1999). The points are the EPI's, so that the
/// same ones count at every pose however little of the brain it covers.
class MutualInformation {
 public:
  MutualInformation(const Volume& epi, const Mask& region, Volume t1, std::size_t points,
                    std::size_t bins)
      : bins_(bins), points_(scattered_points(epi.grid, region, points)), t1_(std::move(t1)) {
    const std::vector<float> values = sample(epi, identity, points_, nearest_edge);
    const double top = std::max(1e-30, quantile(values, {}, 0.995));
    for (const float value : values) {
      rows_.push_back(bins * static_cast<std::size_t>(std::clamp(value / top, 0.0, 0.999) * bins));
    }
    for (float& value : t1_.values) value = std::clamp(value / 1150, 0.0F, 0.999F) * (bins - 1);
  }

  [[nodiscard]] Pose judge(const arma::mat44& t1_from_epi) const {
    const std::vector<float> places = sample(t1_, t1_from_epi, points_);
    std::vector<float> joint(bins_ * bins_);
    for (std::size_t i = 0; i < places.size(); ++i) {
      const auto bin = static_cast<int>(places[i]);
      joint[rows_[i] + bin] += bin + 1 - places[i];
      joint[rows_[i] + bin + 1] += places[i] - bin;
    }
    std::vector<float> of_epi(bins_), of_t1(bins_);
    for (std::size_t row = 0; row < bins_; ++row) {
      for (std::size_t column = 0; column < bins_; ++column) {
        of_epi[row] += joint[row * bins_ + column];
        of_t1[column] += joint[row * bins_ + column];
      }
    }
    return {t1_from_epi, (entropy(of_epi) + entropy(of_t1)) / (entropy(joint) + 1e-9)};
  }

  [[nodiscard]] Pose refine(const arma::mat44& start, double step, double tolerance) const {
    const auto moved = [&, center = points_.center()](const Parameters& move) {
      return judge(product(start, rigid_move(move, center)));
    };
    return moved(minimize([&](const Parameters& move) { return -moved(move).information; }, 6, step,
                          tolerance));
  }

 private:
  [[nodiscard]] double entropy(const std::vector<float>& counts) const {
    double sum = 0;
    for (const float count : counts)
      sum -= count > 0 ? count * std::log(count / points_.size()) : 0;
    return sum / points_.size();
  }

  std::size_t bins_;
  Points points_;
  Volume t1_;  ///< As places among the bins.
  std::vector<std::size_t> rows_;
};

/// What is left within a mask when the mean of the surroundings is taken away.
std::vector<float> fine_detail(const Volume& volume, const Mask& mask) {
  constexpr double surroundings_mm = 5;
  const Volume sums = blurred(masked(volume, mask), surroundings_mm);
  const Volume weights = blurred(to_volume(volume.grid, mask), surroundings_mm);
  std::vector<float> detail = volume.values;
  for (std::size_t i = 0; i < detail.size(); ++i) {
    detail[i] -= sums.values[i] / (weights.values[i] + 1e-9F);
  }
  // Vessels and the rims of dropout are far brighter or darker than any tissue.
  std::vector<float> sizes = detail;
  for (float& size : sizes) size = std::abs(size);
  const auto limit = static_cast<float>(quantile(sizes, mask, 0.9));
  for (float& value : detail) value = std::clamp(value, -limit, limit);
  return detail;
}

class RigidSearch {
 public:
  RigidSearch(const Volume& epi, const Mask& signal, const Anatomy& anatomy, unsigned threads)
      : epi_(epi),
        signal_(signal),
        threads_(threads),
        t1_(rescaled(masked(anatomy.t1, above(anatomy.tissues, 0)), 2)),
        gray_(rescaled(anatomy.mask_of(TissueLabel::gray), 2)),
        brain_(rescaled(anatomy.brain_mask(), 2)),
        inner_brain_(to_volume(brain_.grid, eroded(brain_.grid, above(brain_, 0.5F), 4))),
        region_(dilated(epi.grid, signal, 9)),
        coarse_(blurred(epi, 3), region_, blurred(rescaled(t1_, 4), 2.5), 3000, 16),
        fine_(epi, region_, t1_, 20000, 32),
        epi_center_(scattered_points(epi.grid, signal, 3000).center()),
        brain_center_(scattered_points(brain_.grid, above(brain_, 0.5F), 3000).center()) {}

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

  /// How well the T1's detail, with that of its gray matter, predicts the EPI's, whichever tissue
  /// is brightest there. No search has this as its aim, so a wrong pose scores near 0. It leaves
  /// out the brain's outline, which any two heads share.
  [[nodiscard]] double score(const arma::mat44& t1_from_epi) const {
    const auto on_epi = [&](const Volume& volume) {
      return resample(volume, epi_.grid, {{t1_from_epi}});
    };
    const Mask mask = both(above(on_epi(inner_brain_), 0.5F), signal_);
    const std::vector<float> epi = fine_detail(epi_, mask);
    const std::vector<float> t1 = fine_detail(on_epi(t1_), mask);
    const std::vector<float> gray = fine_detail(on_epi(gray_), mask);
    const double a = correlation_within(epi, t1, mask);
    const double b = correlation_within(epi, gray, mask);
    const double shared = correlation_within(t1, gray, mask);
    return std::sqrt((a * a + b * b - 2 * a * b * shared) / (1 - shared * shared + 1e-9));
  }

 private:
  [[nodiscard]] Pose best_of(std::vector<Pose> poses, std::size_t refined) const {
    const auto keep = [&](std::size_t count, const std::function<Pose(const arma::mat44&)>& step) {
      parallel_for(poses.size(), threads_,
                   [&](std::size_t i, unsigned) { poses[i] = step(poses[i].t1_from_epi); });
      std::ranges::stable_sort(poses, std::greater<>(), &Pose::information);
      poses.resize(count);
    };
    keep(refined, [&](const arma::mat44& at) { return coarse_.judge(at); });
    keep(1 + refined / 8, [&](const arma::mat44& at) { return coarse_.refine(at, 4, 0.2); });
    keep(1, [&](const arma::mat44& at) { return fine_.refine(at, 1, 0.03); });
    return poses[0];
  }

  const Volume& epi_;
  const Mask& signal_;
  unsigned threads_;
  Volume t1_, gray_, brain_, inner_brain_;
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

Coregistration coregister(const Volume& epi, const Mask& signal, const Anatomy& anatomy,
                          unsigned threads) {
  const RigidSearch search(epi, signal, anatomy, threads);
  const arma::mat44 upright = head_orientation(anatomy);
  const Pose best = std::ranges::max(search.near_headers(), search.anywhere({identity, upright}),
                                     {}, &Pose::information);
  const double score = search.score(best.t1_from_epi);
  const Point middle = anatomy.t1_from_template(template_middle);
  const arma::mat44 flip = upright * arma::diagmat(arma::vec4{-1, 1, 1, 1}) * upright.t();
  const Pose mirrored = search.near(product(carrying(middle, flip, middle), best.t1_from_epi));
  Coregistration rigid{inverse(best.t1_from_epi), score, false, search.score(mirrored.t1_from_epi)};
  const std::optional<arma::mat44> refined = fit_boundary(epi, signal, anatomy, rigid.epi_from_t1);
  if (!refined) return rigid;
  // The boundary's cost has many shallow minima, so a fit that loses the detail has strayed.
  const double refined_score = search.score(inverse(*refined));
  return refined_score < 0.97 * score
             ? rigid
             : Coregistration{*refined, refined_score, true, rigid.mirrored_score};
}

}  // namespace numerus::preprocess
