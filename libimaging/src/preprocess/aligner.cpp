#include "preprocess/aligner.hpp"

#include <algorithm>
#include <cmath>

#include "preprocess/kernels.hpp"

namespace numerus::preprocess {
namespace {

/// Rotations and scales are counted as the millimeters that they move a point this far out.
constexpr double lever_mm = 60;

/// Huber's weights: activation, spikes and lesions must not pull the fit.
void clip_outliers(std::vector<float>& residuals, double overlap) {
  double sum = 0;
  for (const float residual : residuals) sum += std::abs(residual);
  const auto limit = static_cast<float>(3 * sum / (overlap * residuals.size()));
  for (float& residual : residuals) residual = std::clamp(residual, -limit, limit);
}

}  // namespace

Aligner::Aligner(Points points, const Sampler& fixed, double scale_mm, Freedom freedom)
    : points_(std::move(points)),
      center_(points_.center()),
      scale_mm_(scale_mm),
      freedom_(freedom) {
  const std::size_t count = points_.size();
  const auto add_column = [&](const auto& value_at) {
    std::vector<float> column(count);
    for (std::size_t i = 0; i < count; ++i) column[i] = static_cast<float>(value_at(i));
    columns_.push_back(std::move(column));
  };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Point shift{};
    shift[axis] = scale_mm / 8;
    const std::vector<float> ahead = fixed(translation(shift), points_);
    const std::vector<float> behind = fixed(inverse(translation(shift)), points_);
    add_column([&](std::size_t i) { return (ahead[i] - behind[i]) / (2 * shift[axis]); });
  }
  // The change at point i when it moves along `to` in proportion to its place along `by`.
  const auto shear = [&](std::size_t to, std::size_t by, std::size_t i) {
    return columns_[to][i] * (points_.along[by][i] - center_[by]) / lever_mm;
  };
  for (std::size_t k = 0; freedom == Freedom::affine && k < 9; ++k) {
    add_column([&](std::size_t i) { return shear(k / 3, k % 3, i); });
  }
  for (std::size_t axis = 0; freedom != Freedom::affine && axis < 3; ++axis) {
    const std::size_t a = (axis + 1) % 3;
    const std::size_t b = (axis + 2) % 3;
    add_column([&](std::size_t i) { return shear(b, a, i) - shear(a, b, i); });
  }
  if (freedom == Freedom::similarity) {
    add_column([&](std::size_t i) { return shear(0, 0, i) + shear(1, 1, i) + shear(2, 2, i); });
  }
  const std::vector<float> values = fixed(identity, points_);
  // The coil stays put as the head turns, which tilts the gain across the head.
  for (std::size_t by = 0; by < 3; ++by) {
    add_column([&](std::size_t i) { return values[i] * (points_.along[by][i] - center_[by]); });
  }
  columns_.push_back(values);
  columns_.emplace_back(count, 1);

  // Scaled to a unit diagonal, so that the image's units do not decide what counts as singular.
  arma::mat normal(columns_.size(), columns_.size());
  for (std::size_t a = 0; a < columns_.size(); ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      normal(a, b) = normal(b, a) = dot_product(columns_[a].data(), columns_[b].data(), count);
    }
  }
  const arma::vec sizes = arma::sqrt(normal.diag()) + 1e-30;
  const arma::mat units = sizes * sizes.t();
  solver_ = arma::pinv(arma::mat(normal / units)) / units;
}

Aligner::Comparison Aligner::compare(const std::vector<float>& values,
                                     const arma::mat44& at) const {
  const std::vector<float>& fixed = columns_[columns_.size() - 2];
  double n = 0, f = 0, m = 0, ff = 0, mm = 0, fm = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) continue;
    const double x = fixed[i];
    const double y = values[i];
    n += 1;
    f += x;
    m += y;
    ff += x * x;
    mm += y * y;
    fm += x * y;
  }
  const double spread_f = n * ff - f * f;
  const double spread_m = n * mm - m * m;
  if (n < 20 || !(spread_f > 1e-9 * n * ff) || !(spread_m > 1e-9 * n * mm)) return {{at}};
  const double shared = n * fm - f * m;
  const double gain = shared / spread_f;
  return {
      {at, shared / std::sqrt(spread_f * spread_m), n / values.size()}, gain, (m - gain * f) / n};
}

arma::mat44 Aligner::step_matrix(const arma::vec& step) const {
  arma::mat44 linear = identity;
  if (freedom_ == Freedom::affine) {
    for (arma::uword k = 0; k < 9; ++k) linear(k / 3, k % 3) += step[3 + k] / lever_mm;
  } else {
    linear = rotation({step[3] / lever_mm, step[4] / lever_mm, step[5] / lever_mm});
  }
  if (freedom_ == Freedom::similarity) linear = product(linear, scaling(1 + step[6] / lever_mm));
  return carrying(center_, linear,
                  {center_[0] + step[0], center_[1] + step[1], center_[2] + step[2]});
}

Alignment Aligner::judge(const Sampler& moving, const arma::mat44& moving_from_fixed) const {
  return compare(moving(moving_from_fixed, points_), moving_from_fixed).alignment;
}

Alignment Aligner::refine(const Sampler& moving, arma::mat44 moving_from_fixed,
                          double tolerance_mm) const {
  constexpr int most_steps = 40;
  const std::vector<float>& fixed = columns_[columns_.size() - 2];
  Alignment result;
  for (int iteration = 0; iteration < most_steps; ++iteration) {
    std::vector<float> residuals = moving(moving_from_fixed, points_);
    const Comparison fit = compare(residuals, moving_from_fixed);
    result = fit.alignment;
    if (result.correlation < 0.01) break;
    // A point without a value adds no residual. That shortens the steps, and moves no optimum.
    const auto offset = static_cast<float>(fit.offset);
    const auto per_gain = static_cast<float>(1 / fit.gain);
    for (std::size_t i = 0; i < residuals.size(); ++i) {
      residuals[i] = std::isnan(residuals[i]) ? 0 : (residuals[i] - offset) * per_gain - fixed[i];
    }
    clip_outliers(residuals, result.overlap);
    arma::vec step(static_cast<arma::uword>(freedom_));
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      const double slope = dot_product(columns_[c].data(), residuals.data(), residuals.size());
      for (arma::uword k = 0; k < step.n_elem; ++k) step[k] += solver_(k, c) * slope;
    }
    const double length_mm = arma::norm(step);
    if (length_mm > scale_mm_) step *= scale_mm_ / length_mm;
    moving_from_fixed = product(moving_from_fixed, inverse(step_matrix(step)));
    result.moving_from_fixed = moving_from_fixed;
    if (length_mm < tolerance_mm) break;
  }
  return result;
}

}  // namespace numerus::preprocess
