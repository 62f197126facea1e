#include "nets/kernels/vectors.hpp"

#include "numerus/core/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nets/kernels/vectors.cpp"
#include <hwy/foreach_target.h>
// Highway's other headers follow the one above.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numerus::nets::vectors::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Calls `step(d, i)` over whole vectors, and then over narrower ones to the end.
template <class Step>
HWY_INLINE void each_vector(std::size_t count, Step step) {
  const hn::ScalableTag<float> wide;
  const hn::CappedTag<float, 4> narrow;
  std::size_t i = 0;
  for (; i + hn::Lanes(wide) <= count; i += hn::Lanes(wide)) step(wide, i);
  for (; i + hn::Lanes(narrow) <= count; i += hn::Lanes(narrow)) step(narrow, i);
  for (; i < count; ++i) step(hn::CappedTag<float, 1>(), i);
}

/// Sums what `step(d, i)` returns.
template <class Step>
HWY_INLINE float sum_of_vectors(std::size_t count, Step step) {
  const hn::ScalableTag<float> wide;
  auto sums = hn::Zero(wide);
  std::size_t i = 0;
  for (; i + hn::Lanes(wide) <= count; i += hn::Lanes(wide)) sums = hn::Add(sums, step(wide, i));
  float sum = hn::GetLane(hn::SumOfLanes(wide, sums));
  for (; i < count; ++i) sum += hn::GetLane(step(hn::CappedTag<float, 1>(), i));
  return sum;
}

template <class D>
HWY_INLINE hn::Vec<D> load(D d, Values values, std::size_t i) {
  if (!values.is_bfloat16) return hn::LoadU(d, static_cast<const float*>(values.first) + i);
  const auto halves = hn::LoadU(hn::Rebind<std::uint16_t, D>(),
                                static_cast<const std::uint16_t*>(values.first) + i);
  return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), halves)));
}

template <class D>
HWY_INLINE void store(hn::Vec<D> vector, D d, Values values, std::size_t i) {
  if (values.first == nullptr) return;
  if (!values.is_bfloat16) return hn::StoreU(vector, d, static_cast<float*>(values.first) + i);
  // Highway 1.0's own conversion truncates, which would bias every value toward zero.
  const hn::RebindToUnsigned<D> words;
  const hn::Rebind<std::uint16_t, D> halves;
  const auto bits = hn::BitCast(words, vector);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
  const auto rounded = hn::ShiftRight<16>(hn::Add(bits, hn::Add(odd, hn::Set(words, 0x7FFF))));
  hn::StoreU(hn::DemoteTo(halves, hn::BitCast(hn::RebindToSigned<D>(), rounded)), halves,
             static_cast<std::uint16_t*>(values.first) + i);
}

void logistic(float* sums, const float* bias, std::size_t rows, std::size_t columns, Values copy,
              float sign) {
  for (std::size_t first = 0; first < rows * columns; first += columns) {
    each_vector(columns, [=](auto d, std::size_t i) HWY_ATTR {
      const auto one = hn::Set(d, 1);
      const auto sum = hn::Add(hn::LoadU(d, sums + first + i), hn::LoadU(d, bias + i));
      // Exp is valid up to 104, and overflows a float from 89. A NaN passes through.
      const auto floor = hn::Set(d, -80);
      const auto power = hn::Neg(hn::IfThenElse(hn::Lt(sum, floor), floor, sum));
      const auto probability = hn::Div(one, hn::Add(one, hn::Exp(d, power)));
      hn::StoreU(probability, d, sums + first + i);
      store(hn::Mul(probability, hn::Set(d, sign)), d, copy, first + i);
    });
  }
}

/// Wellons's lowbias32, a permutation of the words.
template <class D>
HWY_INLINE hn::Vec<D> scrambled(D d, hn::Vec<D> x) {
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<16>(x)), hn::Set(d, 0x7FEB352DU));
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<15>(x)), hn::Set(d, 0x846CA68BU));
  return hn::Xor(x, hn::ShiftRight<16>(x));
}

void fill_uniform(float* draws, std::size_t count, std::uint64_t key) {
  each_vector(count, [=](auto d, std::size_t i) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(d)> words;
    const auto places =
        hn::Add(hn::Iota(words, 0), hn::Set(words, static_cast<std::uint32_t>(key + i)));
    const auto high_key = hn::Set(words, static_cast<std::uint32_t>(key >> 32));
    const auto bits = scrambled(words, hn::Xor(scrambled(words, places), high_key));
    const auto whole = hn::BitCast(hn::RebindToSigned<decltype(d)>(), hn::ShiftRight<8>(bits));
    hn::StoreU(hn::Mul(hn::ConvertTo(d, whole), hn::Set(d, 0x1p-24F)), d, draws + i);
  });
}

void sample(Values states, const float* probabilities, const float* draws, std::size_t count) {
  each_vector(count, [=](auto d, std::size_t i) HWY_ATTR {
    const auto is_on = hn::Lt(hn::LoadU(d, draws + i), hn::LoadU(d, probabilities + i));
    store(hn::IfThenElseZero(is_on, hn::Set(d, 1)), d, states, i);
  });
}

double squared_distance(const float* first, Values second, std::size_t count) {
  return sum_of_vectors(count, [=](auto d, std::size_t i) HWY_ATTR {
    const auto difference = hn::Sub(hn::LoadU(d, first + i), load(d, second, i));
    return hn::Mul(difference, difference);
  });
}

void ascend(float* weights, float* velocities, const float* slopes, std::size_t count,
            const Momentum& momentum, Values copy) {
  each_vector(count, [=](auto d, std::size_t i) HWY_ATTR {
    const auto weight = hn::LoadU(d, weights + i);
    auto velocity = hn::Mul(hn::LoadU(d, velocities + i), hn::Set(d, momentum.keep));
    velocity = hn::MulAdd(hn::LoadU(d, slopes + i), hn::Set(d, momentum.gain), velocity);
    velocity = hn::NegMulAdd(weight, hn::Set(d, momentum.decay), velocity);
    hn::StoreU(velocity, d, velocities + i);
    hn::StoreU(hn::Add(weight, velocity), d, weights + i);
    store(hn::Add(weight, velocity), d, copy, i);
  });
}

HWY_INLINE std::size_t corner_offset(int corner, std::size_t x, std::size_t width,
                                     std::size_t images) {
  return ((corner / 2) * 2 * width + 2 * x + corner % 2) * images;
}

void pool(float* pooled, std::uint8_t* corners, const float* sums, float bias, std::size_t width,
          std::size_t images) {
  for (std::size_t x = 0; x < width; ++x) {
    each_vector(images, [=](auto d, std::size_t i) HWY_ATTR {
      const hn::RebindToSigned<decltype(d)> words;
      const hn::Rebind<std::uint8_t, decltype(d)> bytes;
      // Starting at -bias makes the ReLU a fifth corner. The first of equal corners wins.
      auto largest = hn::Set(d, -bias);
      auto winner = hn::Set(words, 4);
      for (int corner = 0; corner < 4; ++corner) {
        const auto sum = hn::LoadU(d, sums + corner_offset(corner, x, width, images) + i);
        const auto wins = hn::Gt(sum, largest);
        largest = hn::IfThenElse(wins, sum, largest);
        winner = hn::IfThenElse(hn::RebindMask(words, wins), hn::Set(words, corner), winner);
      }
      hn::StoreU(hn::Add(largest, hn::Set(d, bias)), d, pooled + x * images + i);
      hn::StoreU(hn::DemoteTo(bytes, winner), bytes, corners + x * images + i);
    });
  }
}

float unpool(float* spread, const float* slopes, const std::uint8_t* corners, std::size_t width,
             std::size_t images) {
  const auto winners = [=](auto d, std::size_t i) HWY_ATTR {
    const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, decltype(d)>(), corners + i);
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), bytes));
  };
  for (std::size_t x = 0; x < width; ++x) {
    each_vector(images, [=](auto d, std::size_t i) HWY_ATTR {
      const auto slope = hn::LoadU(d, slopes + x * images + i);
      const auto winner = winners(d, x * images + i);
      for (int corner = 0; corner < 4; ++corner) {
        hn::StoreU(hn::IfThenElseZero(hn::Eq(winner, hn::Set(d, corner)), slope), d,
                   spread + corner_offset(corner, x, width, images) + i);
      }
    });
  }
  return sum_of_vectors(width * images, [=](auto d, std::size_t i) HWY_ATTR {
    return hn::IfThenElseZero(hn::Lt(winners(d, i), hn::Set(d, 4)), hn::LoadU(d, slopes + i));
  });
}

void convert(Values copy, const float* values, std::size_t count) {
  each_vector(count,
              [=](auto d, std::size_t i) HWY_ATTR { store(hn::LoadU(d, values + i), d, copy, i); });
}

bool all_finite(const float* values, std::size_t count) {
  // Only a NaN or an infinity times zero is not zero.
  return sum_of_vectors(count, [=](auto d, std::size_t i) HWY_ATTR {
           return hn::Mul(hn::LoadU(d, values + i), hn::Zero(d));
         }) == 0;
}

void add(float* sums, const float* terms, std::size_t count) {
  each_vector(count, [=](auto d, std::size_t i) HWY_ATTR {
    hn::StoreU(hn::Add(hn::LoadU(d, sums + i), hn::LoadU(d, terms + i)), d, sums + i);
  });
}

}  // namespace numerus::nets::vectors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numerus::nets::vectors {

HWY_EXPORT(logistic);
HWY_EXPORT(fill_uniform);
HWY_EXPORT(sample);
HWY_EXPORT(squared_distance);
HWY_EXPORT(ascend);
HWY_EXPORT(pool);
HWY_EXPORT(unpool);
HWY_EXPORT(convert);
HWY_EXPORT(all_finite);
HWY_EXPORT(add);

void logistic(float* sums, const float* bias, std::size_t rows, std::size_t columns, Values copy,
              float sign) {
  HWY_DYNAMIC_DISPATCH(logistic)(sums, bias, rows, columns, copy, sign);
}

void fill_uniform(float* draws, std::size_t count, std::uint64_t key) {
  HWY_DYNAMIC_DISPATCH(fill_uniform)(draws, count, key);
}

void sample(Values states, const float* probabilities, const float* draws, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(sample)(states, probabilities, draws, count);
}

double squared_distance(const float* first, Values second, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(squared_distance)(first, second, count);
}

void ascend(float* weights, float* velocities, const float* slopes, std::size_t count,
            const Momentum& momentum, Values copy) {
  HWY_DYNAMIC_DISPATCH(ascend)(weights, velocities, slopes, count, momentum, copy);
}

void pool(float* pooled, std::uint8_t* corners, const float* sums, float bias, std::size_t width,
          std::size_t images) {
  HWY_DYNAMIC_DISPATCH(pool)(pooled, corners, sums, bias, width, images);
}

float unpool(float* spread, const float* slopes, const std::uint8_t* corners, std::size_t width,
             std::size_t images) {
  return HWY_DYNAMIC_DISPATCH(unpool)(spread, slopes, corners, width, images);
}

void convert(Values copy, const float* values, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(convert)(copy, values, count);
}

bool all_finite(const float* values, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(all_finite)(values, count);
}

void add(float* sums, const float* terms, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(add)(sums, terms, count);
}

}  // namespace numerus::nets::vectors
#endif
