#include "stats/linear/triangle.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numerus/core/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/linear/triangle.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numerus::stats::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE double block_dot(const double* a, const double* b) {
  const hn::CappedTag<double, 8> d;
  const std::size_t lanes = hn::Lanes(d);
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  for (std::size_t i = 0; i < Triangle::block_rows; i += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), even);
    odd = hn::MulAdd(hn::LoadU(d, a + i + lanes), hn::LoadU(d, b + i + lanes), odd);
  }
  return hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
}

void reflect_block(double* r, double* block, std::size_t width) {
  const hn::CappedTag<double, 8> d;
  for (std::size_t j = 0; j < width; ++j) {
    const double* pivot = block + j * Triangle::block_rows;
    const double squares = block_dot(pivot, pivot);
    // What dependent columns leave behind shrinks at each step, and would underflow.
    if (squares < 1e-290) continue;
    double* row = r + j * width;
    const double diagonal = -std::copysign(std::sqrt(row[j] * row[j] + squares), row[j]);
    const double head = row[j] - diagonal;
    const double scale = 1 / (diagonal * head);
    row[j] = diagonal;
    for (std::size_t k = j + 1; k < width; ++k) {
      double* column = block + k * Triangle::block_rows;
      const double weight = (head * row[k] + block_dot(pivot, column)) * scale;
      row[k] += weight * head;
      for (std::size_t i = 0; i < Triangle::block_rows; i += hn::Lanes(d)) {
        const auto moved =
            hn::MulAdd(hn::Set(d, weight), hn::LoadU(d, pivot + i), hn::LoadU(d, column + i));
        hn::StoreU(moved, d, column + i);
      }
    }
  }
}

}  // namespace numerus::stats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numerus::stats {

HWY_EXPORT(reflect_block);

Triangle::Triangle(std::size_t width)
    : width_(width), r_(width * width), block_(width * block_rows) {}

void Triangle::add_row(std::span<const double> row) {
  for (std::size_t j = 0; j < width_; ++j) block_column(j)[waiting_] = row[j];
  if (++waiting_ == block_rows) fold(std::exchange(waiting_, 0));
}

void Triangle::fold(std::size_t rows) {
  for (std::size_t j = 0; j < width_; ++j) {
    std::fill(block_column(j) + rows, block_column(j) + block_rows, 0.0);
  }
  HWY_DYNAMIC_DISPATCH(reflect_block)(r_.data(), block_.data(), width_);
}

std::vector<double> Triangle::finish() && {
  if (waiting_ > 0) fold(waiting_);
  return std::move(r_);
}

}  // namespace numerus::stats
#endif
