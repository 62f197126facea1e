#include "preprocess/line_system.hpp"

#include <algorithm>
#include <numeric>

#include "numerus/core/threads.hpp"
#include "preprocess/kernels.hpp"

namespace numerus::preprocess {

LineSystem::LineSystem(const Shape& shape, const Point& roughness, unsigned threads)
    : width_(shape[0]),
      area_(shape[0] * shape[1]),
      slices_(shape[2]),
      across_rows_(static_cast<float>(roughness[0])),
      along_lines_(static_cast<float>(roughness[1])),
      across_slices_(static_cast<float>(roughness[2])),
      threads_(threads) {
  for (auto* values :
       {&diagonal_, &coupling_, &pivots_, &residual_, &step_, &direction_, &scratch_}) {
    values->resize(area_ * slices_);
  }
}

void LineSystem::sum_neighbors(std::size_t slice, const std::vector<float>& values,
                               float* out) const {
  // A value at a face of the grid stands in for its missing neighbor.
  const float* own = &values[slice * area_];
  const float* below = slice > 0 ? own - area_ : own;
  const float* over = slice + 1 < slices_ ? own + area_ : own;
  const float rows = across_rows_, slices = across_slices_;
  for (std::size_t first = 0, last = width_ - 1; first < area_; first += width_, last += width_) {
    for (std::size_t i = first + 1; i < last; ++i) out[i] = rows * (own[i - 1] + own[i + 1]);
    out[first] = rows * (own[first] + own[first + 1]);
    out[last] = rows * (own[last] + own[last - 1]);
  }
  for (std::size_t i = 0; i < area_; ++i) out[i] += slices * (below[i] + over[i]);
}

void LineSystem::start_slice(std::size_t slice, const std::vector<float>& field) {
  const std::size_t first = slice * area_;
  const float own = 2 * (across_rows_ + across_slices_);
  std::fill_n(&diagonal_[first], area_, own);
  std::fill_n(&coupling_[first], area_, 0);
  sum_neighbors(slice, field, &residual_[first]);
  for (std::size_t i = first; i < first + area_; ++i) residual_[i] -= own * field[i];
  for (std::size_t i = first; i + width_ < first + area_; ++i)
    add(i, along_lines_, 1, 1, field[i + width_] - field[i]);
}

double LineSystem::precondition(std::size_t slice, bool is_new) {
  const std::size_t first = slice * area_, width = width_;
  const float *diagonal = &diagonal_[first], *coupling = &coupling_[first];
  const float* residual = &residual_[first];
  float *pivots = &pivots_[first], *out = &scratch_[first];
  // Thomas's algorithm, on all lines of the slice at once.
  if (is_new) {
    for (std::size_t i = 0; i < width; ++i) pivots[i] = 1 / diagonal[i];
    for (std::size_t i = 0; i + width < area_; ++i)
      pivots[i + width] = 1 / (diagonal[i + width] - coupling[i] * coupling[i] * pivots[i]);
  }
  for (std::size_t i = 0; i < width; ++i) out[i] = residual[i] * pivots[i];
  for (std::size_t i = 0; i + width < area_; ++i)
    out[i + width] = (residual[i + width] - coupling[i] * out[i]) * pivots[i + width];
  for (std::size_t end = area_ - width; end > 0; end -= width) {
    for (std::size_t i = end - width; i < end; ++i)
      out[i] -= coupling[i] * pivots[i] * out[i + width];
  }
  return dot_product(residual, out, area_);
}

double LineSystem::multiply(std::size_t slice) {
  const std::size_t first = slice * area_, width = width_;
  const float *diagonal = &diagonal_[first], *coupling = &coupling_[first];
  const float* in = &direction_[first];
  float* out = &scratch_[first];
  sum_neighbors(slice, direction_, out);
  for (std::size_t i = 0; i < area_; ++i) out[i] = diagonal[i] * in[i] - out[i];
  for (std::size_t i = 0; i + width < area_; ++i) out[i] += coupling[i] * in[i + width];
  for (std::size_t i = 0; i + width < area_; ++i) out[i + width] += coupling[i] * in[i];
  return dot_product(in, out, area_);
}

const std::vector<float>& LineSystem::solve(int iterations) {
  // Sums are taken in the slices' order, so that the thread count changes nothing.
  std::vector<double> parts(slices_);
  const auto over_slices = [&](const auto& part) {
    parallel_for(slices_, threads_,
                 [&](std::size_t slice, unsigned) { parts[slice] = part(slice); });
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  };
  const auto combine = [&](std::size_t slice, std::vector<float>& to, double kept,
                           const std::vector<float>& from, double added) {
    const std::array<const float*, 2> rows = {&to[slice * area_], &from[slice * area_]};
    const std::array weights = {static_cast<float>(kept), static_cast<float>(added)};
    weighted_sum(rows.data(), weights.data(), 2, &to[slice * area_], area_);
    return 0.0;
  };
  std::ranges::fill(step_, 0);
  double size = over_slices([&](std::size_t slice) { return precondition(slice, true); });
  double kept = 0;
  for (int iteration = 0; iteration < iterations && size > 1e-12; ++iteration) {
    over_slices([&](std::size_t slice) { return combine(slice, direction_, kept, scratch_, 1); });
    const double length = size / over_slices([&](std::size_t slice) { return multiply(slice); });
    const double next = over_slices([&](std::size_t slice) {
      combine(slice, step_, 1, direction_, length);
      combine(slice, residual_, 1, scratch_, -length);
      return precondition(slice, false);
    });
    kept = next / std::exchange(size, next);
  }
  return step_;
}

}  // namespace numerus::preprocess
