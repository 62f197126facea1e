#include "preprocess/rigid.hpp"

#include <algorithm>
#include <cmath>

#include "preprocess/masks.hpp"
#include "preprocess/powell.hpp"
#include "preprocess/sampling.hpp"

namespace numerus::preprocess {

arma::mat44 rigid_move(const std::vector<double>& parameters, const Point& center) {
  return carrying(
      center, rotation({parameters[3] * degree, parameters[4] * degree, parameters[5] * degree}),
      {center[0] + parameters[0], center[1] + parameters[1], center[2] + parameters[2]});
}

MutualInformation::MutualInformation(const Volume& fixed, const Mask& region, Volume moving,
                                     double top, std::size_t points, std::size_t bins)
    : bins_(bins),
      points_(scattered_points(fixed.grid, region, points)),
      moving_(std::move(moving)) {
  const std::vector<float> values = sample(fixed, identity, points_, nearest_edge);
  const double own_top = std::max(1e-30, quantile(values, {}, 0.995));
  for (const float value : values) {
    rows_.push_back(bins *
                    static_cast<std::size_t>(std::clamp(value / own_top, 0.0, 0.999) * bins));
  }
  for (float& value : moving_.values)
    value = std::clamp(value / static_cast<float>(top + 1e-30), 0.0F, 0.999F) * (bins - 1);
}

Pose MutualInformation::judge(const arma::mat44& moving_from_fixed) const {
  const std::vector<float> places = sample(moving_, moving_from_fixed, points_);
  std::vector<float> joint(bins_ * bins_);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto bin = static_cast<int>(places[i]);
    joint[rows_[i] + bin] += bin + 1 - places[i];
    joint[rows_[i] + bin + 1] += places[i] - bin;
  }
  std::vector<float> of_fixed(bins_), of_moving(bins_);
  for (std::size_t row = 0; row < bins_; ++row) {
    for (std::size_t column = 0; column < bins_; ++column) {
      of_fixed[row] += joint[row * bins_ + column];
      of_moving[column] += joint[row * bins_ + column];
    }
  }
  return {moving_from_fixed, (entropy(of_fixed) + entropy(of_moving)) / (entropy(joint) + 1e-9)};
}

Pose MutualInformation::refine(const arma::mat44& start, double step, double tolerance) const {
  const auto moved = [&, center = points_.center()](const Parameters& move) {
    return judge(product(start, rigid_move(move, center)));
  };
  return moved(minimize([&](const Parameters& move) { return -moved(move).information; }, 6, step,
                        tolerance));
}

double MutualInformation::entropy(const std::vector<float>& counts) const {
  double sum = 0;
  for (const float count : counts) sum -= count > 0 ? count * std::log(count / points_.size()) : 0;
  return sum / points_.size();
}

arma::mat44 fit_rigid(const Volume& fixed, const Volume& moving) {
  const std::array scans = {rescaled(fixed, 4), rescaled(moving, 4)};
  const std::array heads = {foreground(scans[0]), foreground(scans[1])};
  const auto center = [&](std::size_t k) {
    return scattered_points(scans[k].grid, heads[k], 3000).center();
  };
  const double top = quantile(scans[1].values, heads[1], 0.995);
  const MutualInformation coarse(blurred(scans[0], 2.5), dilated(scans[0].grid, heads[0], 8),
                                 blurred(scans[1], 2.5), top, 3000, 16);
  const Pose start = std::ranges::max(
      coarse.refine(identity, 4, 0.2),
      coarse.refine(carrying(center(0), identity, center(1)), 4, 0.2), {}, &Pose::information);
  // Beyond a slab there is nothing to match, and its ends would hold the fit back.
  const Volume all{moving.grid, std::vector<float>(moving.values.size(), 1)};
  const Mask region =
      both(above(resample(to_volume(scans[0].grid, heads[0]), fixed.grid), 0),
           above(resample(all, fixed.grid, {{start.moving_from_fixed}}, {.margin = 0}), 0));
  if (std::ranges::count(region, 1) == 0) return start.moving_from_fixed;
  return MutualInformation(fixed, region, moving, top, 20000, 32)
      .refine(start.moving_from_fixed, 1, 0.03)
      .moving_from_fixed;
}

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

}  // namespace numerus::preprocess
