#include "imaging/kernels.hpp"

#include "numerus/core/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imaging/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numerus::imaging::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, block_width>;

double dot_blocks(const std::uint32_t* starts, const float* weights, std::size_t blocks,
                  const double* values) {
  const Doubles d;
  const hn::Rebind<float, Doubles> floats;
  const auto add_block = [&](std::size_t block, hn::Vec<Doubles> sum) HWY_ATTR {
    for (std::size_t i = 0; i < block_width; i += hn::Lanes(d)) {
      const auto weight = hn::PromoteTo(d, hn::LoadU(floats, weights + block * block_width + i));
      sum = hn::MulAdd(weight, hn::LoadU(d, values + starts[block] + i), sum);
    }
    return sum;
  };
  // Two sums hide the latency of the multiply-add.
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  std::size_t block = 0;
  for (; block + 2 <= blocks; block += 2) {
    even = add_block(block, even);
    odd = add_block(block + 1, odd);
  }
  if (block < blocks) even = add_block(block, even);
  return hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
}

void track(const double* values, const double* first, double* deviations, double* spread,
           std::size_t count, FrameSums& sums) {
  const Doubles d;
  auto total = hn::Zero(d);
  auto squares = hn::Zero(d);
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto deviation = hn::Sub(hn::LoadU(d, values + i), hn::LoadU(d, first + i));
    const auto change = hn::Sub(deviation, hn::LoadU(d, deviations + i));
    hn::StoreU(deviation, d, deviations + i);
    hn::StoreU(hn::Add(hn::LoadU(d, spread + i), hn::Abs(deviation)), d, spread + i);
    total = hn::Add(total, deviation);
    squares = hn::MulAdd(change, change, squares);
  }
  sums.deviations += hn::GetLane(hn::SumOfLanes(d, total));
  sums.squared_changes += hn::GetLane(hn::SumOfLanes(d, squares));
}

}  // namespace numerus::imaging::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numerus::imaging {

HWY_EXPORT(dot_blocks);
HWY_EXPORT(track);

void BlockRows::multiply(const double* values, double* sums) const {
  for (std::size_t row = 0; row + 1 < first_blocks_.size(); ++row) {
    const std::size_t first = first_blocks_[row];
    sums[row] = HWY_DYNAMIC_DISPATCH(dot_blocks)(starts_.data() + first,
                                                 weights_.data() + first * block_width,
                                                 first_blocks_[row + 1] - first, values);
  }
}

void track_deviations(const double* values, const double* first, double* deviations, double* spread,
                      std::size_t count, FrameSums& sums) {
  HWY_DYNAMIC_DISPATCH(track)(values, first, deviations, spread, count, sums);
}

}  // namespace numerus::imaging
#endif
