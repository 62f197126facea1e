#include "preprocess/kernels.hpp"

#include <algorithm>
#include <cstdint>

#include "numerus/core/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "preprocess/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numerus::preprocess::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;

/// Calls `body(tag, index)` on whole vectors, then on the single values that are left.
template <class Body>
HWY_INLINE void for_lanes(std::size_t first, std::size_t end, const Body& body) {
  const Floats d;
  std::size_t i = first;
  for (; i + hn::Lanes(d) <= end; i += hn::Lanes(d)) body(d, i);
  for (; i < end; ++i) body(hn::CappedTag<float, 1>(), i);
}

void sum_rows(const float* const* rows, const float* weights, std::size_t taps, float* out,
              std::size_t count) {
  const Floats wide;
  const std::size_t lanes = hn::Lanes(wide);
  std::size_t done = 0;
  // Four sums at once hide the latency of the multiply-add.
  for (; done + 4 * lanes <= count; done += 4 * lanes) {
    hn::Vec<Floats> sums[4] = {hn::Zero(wide), hn::Zero(wide), hn::Zero(wide), hn::Zero(wide)};
    for (std::size_t t = 0; t < taps; ++t) {
      const auto weight = hn::Set(wide, weights[t]);
      for (std::size_t k = 0; k < 4; ++k) {
        sums[k] = hn::MulAdd(weight, hn::LoadU(wide, rows[t] + done + k * lanes), sums[k]);
      }
    }
    for (std::size_t k = 0; k < 4; ++k) hn::StoreU(sums[k], wide, out + done + k * lanes);
  }
  for_lanes(done, count, [&](auto d, std::size_t i) HWY_ATTR {
    auto sum = hn::Zero(d);
    for (std::size_t t = 0; t < taps; ++t) {
      sum = hn::MulAdd(hn::Set(d, weights[t]), hn::LoadU(d, rows[t] + i), sum);
    }
    hn::StoreU(sum, d, out + i);
  });
}

double dot(const float* a, const float* b, std::size_t count) {
  const Floats d;
  double total = 0;
  std::size_t i = 0;
  while (i + hn::Lanes(d) <= count) {
    auto sum = hn::Zero(d);
    for (const std::size_t end = std::min(count, i + 512); i + hn::Lanes(d) <= end;
         i += hn::Lanes(d)) {
      sum = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), sum);
    }
    total += hn::GetLane(hn::SumOfLanes(d, sum));
  }
  for (; i < count; ++i) total += a[i] * b[i];
  return total;
}

/// The cells that hold some points, and how far into them the points lie.
template <class D>
struct Cells {
  hn::Vec<hn::RebindToSigned<D>> corner;
  hn::Vec<D> fraction[3];
  hn::Mask<D> inside;
};

template <class D>
HWY_INLINE Cells<D> locate(D d, const Lookup& lookup, int border, Coordinates points,
                           std::size_t i) {
  const hn::RebindToSigned<D> whole;
  const auto x = hn::LoadU(d, points[0] + i);
  const auto y = hn::LoadU(d, points[1] + i);
  const auto z = hn::LoadU(d, points[2] + i);
  Cells<D> cells;
  cells.corner = hn::Zero(whole);
  cells.inside = hn::Eq(x, x);
  int stride = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const float* row = &lookup.voxel_from_point[4 * axis];
    const auto place = hn::MulAdd(
        hn::Set(d, row[0]), x,
        hn::MulAdd(hn::Set(d, row[1]), y, hn::MulAdd(hn::Set(d, row[2]), z, hn::Set(d, row[3]))));
    const int size = lookup.shape[axis];
    const auto held = hn::Min(hn::Max(place, hn::Zero(d)), hn::Set(d, size - 1.0F));
    cells.inside =
        hn::And(cells.inside, hn::Le(hn::Abs(place - held), hn::Set(d, lookup.outside_margin)));
    // Held again as whole numbers, so that not even a NaN can lead outside the array.
    const auto index =
        hn::Min(hn::Max(hn::ConvertTo(whole, held), hn::Zero(whole)), hn::Set(whole, size - 2));
    cells.fraction[axis] = held - hn::ConvertTo(d, index);
    cells.corner = cells.corner + index * hn::Set(whole, stride);
    stride *= size + 2 * border;
  }
  return cells;
}

void linear(const Lookup& given, Coordinates points, float* out, std::size_t count) {
  const Lookup lookup = given;  // A copy cannot alias `out`, so it stays in registers.
  const std::size_t row = lookup.shape[0];
  const std::size_t slice = row * lookup.shape[1];
  for_lanes(0, count, [&](auto d, std::size_t i) HWY_ATTR {
    const auto cells = locate(d, lookup, 0, points, i);
    const auto mix = [&](auto low, auto high, std::size_t axis)
                         HWY_ATTR { return hn::MulAdd(cells.fraction[axis], high - low, low); };
    const auto along_x = [&](std::size_t offset) HWY_ATTR {
      return mix(hn::GatherIndex(d, lookup.values + offset, cells.corner),
                 hn::GatherIndex(d, lookup.values + offset + 1, cells.corner), 0);
    };
    const auto value =
        mix(mix(along_x(0), along_x(row), 1), mix(along_x(slice), along_x(slice + row), 1), 2);
    hn::StoreU(hn::IfThenElse(cells.inside, value, hn::Set(d, lookup.outside_value)), d, out + i);
  });
}

/// The cubic B-spline's four weights as polynomials in the fraction, from the highest power down.
constexpr float spline_terms[4][4] = {{-1 / 6.F, 0.5F, -0.5F, 1 / 6.F},
                                      {0.5F, -1, 0.5F, 0},
                                      {-0.5F, 0, 0.5F, 0},
                                      {1 / 6.F, 2 / 3.F, 1 / 6.F, 0}};

/// Weights are found for a vector of points at once. Each point then reads 16 rows of 4 values.
void cubic(const Lookup& given, Coordinates points, float* out, std::size_t count) {
  const Lookup lookup = given;
  const std::size_t row = lookup.shape[0] + 2 * spline_border;
  const std::size_t slice = row * (lookup.shape[1] + 2 * spline_border);
  const float* origin = lookup.values + (spline_border - 1) * (1 + row + slice);
  const hn::FixedTag<float, 4> four;
  for_lanes(0, count, [&](auto d, std::size_t i) HWY_ATTR {
    const auto cells = locate(d, lookup, spline_border, points, i);
    HWY_ALIGN std::int32_t corners[16];
    HWY_ALIGN float along_x[16], weights[2][4][16], sums[16];
    hn::Store(cells.corner, hn::RebindToSigned<decltype(d)>(), corners);
    hn::Store(cells.fraction[0], d, along_x);
    for (std::size_t axis = 0; axis < 2; ++axis) {
      for (std::size_t tap = 0; tap < 4; ++tap) {
        auto weight = hn::Set(d, spline_terms[0][tap]);
        for (std::size_t power = 1; power < 4; ++power) {
          weight =
              hn::MulAdd(weight, cells.fraction[axis + 1], hn::Set(d, spline_terms[power][tap]));
        }
        hn::Store(weight, d, weights[axis][tap]);
      }
    }
    for (std::size_t lane = 0; lane < hn::Lanes(d); ++lane) {
      auto sum = hn::Zero(four);
      for (std::size_t k = 0; k < 4; ++k) {
        const float* plane = origin + corners[lane] + k * slice;
        auto part = hn::Set(four, weights[0][0][lane]) * hn::LoadU(four, plane);
        for (std::size_t j = 1; j < 4; ++j) {
          part = hn::MulAdd(hn::Set(four, weights[0][j][lane]), hn::LoadU(four, plane + j * row),
                            part);
        }
        sum = hn::MulAdd(hn::Set(four, weights[1][k][lane]), part, sum);
      }
      auto weight = hn::LoadU(four, spline_terms[0]);
      for (std::size_t power = 1; power < 4; ++power) {
        weight =
            hn::MulAdd(weight, hn::Set(four, along_x[lane]), hn::LoadU(four, spline_terms[power]));
      }
      sums[lane] = hn::GetLane(hn::SumOfLanes(four, sum * weight));
    }
    hn::StoreU(hn::IfThenElse(cells.inside, hn::Load(d, sums), hn::Set(d, lookup.outside_value)), d,
               out + i);
  });
}

template <class D>
HWY_INLINE hn::Vec<D> slope(D d, const float* at, std::size_t stride) {
  return hn::Set(d, 0.5F) * (hn::LoadU(d, at + stride) - hn::LoadU(d, at - stride));
}

void push(const LocalMoments& given, Strides strides, std::array<float*, 3> force,
          std::size_t first, std::size_t count) {
  // Tissue is near 1, so a window counts as flat if the template varies by under 4.5% in it, or the
  // scan by under 2%.
  constexpr float flat_template = 2e-3F, flat_scan = 4e-4F;
  const LocalMoments in = given;
  for_lanes(first, first + count, [&](auto d, std::size_t i) HWY_ATTR {
    const auto at = [&](const float* values) HWY_ATTR { return hn::LoadU(d, values + i); };
    const auto mean_f = at(in.mean_f);
    const auto mean_m = at(in.mean_m);
    const auto a = at(in.mean_fm) - mean_f * mean_m;
    const auto b = at(in.variance_f) + hn::Set(d, flat_template);
    const auto c = hn::Max(at(in.mean_mm) - mean_m * mean_m, hn::Zero(d)) + hn::Set(d, flat_scan);
    const auto residual = at(in.f) - mean_f - (at(in.m) - mean_m) * a / c;
    const auto room =
        hn::Min(hn::Max(hn::MulAdd(at(in.jacobian), hn::Set(d, 4), hn::Set(d, -1)), hn::Zero(d)),
                hn::Set(d, 1));
    const auto size = residual / hn::Sqrt(b * c) * at(in.weight) * room;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      hn::StoreU(size * slope(d, in.m + i, strides[axis]), d, force[axis] + i);
    }
  });
}

void compose(Coordinates u, Coordinates force, float gain, Strides strides,
             std::array<float*, 3> next, float* jacobian, std::size_t first, std::size_t count) {
  for_lanes(first, first + count, [&](auto d, std::size_t i) HWY_ATTR {
    using V = hn::Vec<decltype(d)>;
    V v[3];
    V squared = hn::Zero(d);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      v[axis] = hn::Set(d, gain) * hn::LoadU(d, force[axis] + i);
      squared = hn::MulAdd(v[axis], v[axis], squared);
    }
    const V shrink = hn::Set(d, 1) / hn::Sqrt(hn::MulAdd(squared, hn::Set(d, 4), hn::Set(d, 1)));
    V j[3][3];
    for (std::size_t part = 0; part < 3; ++part) {
      V change = hn::Zero(d);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        j[part][axis] = slope(d, u[part] + i, strides[axis]) + hn::Set(d, part == axis ? 1 : 0);
        change = hn::MulAdd(j[part][axis], v[axis], change);
      }
      hn::StoreU(hn::MulAdd(change, shrink, hn::LoadU(d, u[part] + i)), d, next[part] + i);
    }
    hn::StoreU(j[0][0] * (j[1][1] * j[2][2] - j[1][2] * j[2][1]) -
                   j[0][1] * (j[1][0] * j[2][2] - j[1][2] * j[2][0]) +
                   j[0][2] * (j[1][0] * j[2][1] - j[1][1] * j[2][0]),
               d, jacobian + i);
  });
}

}  // namespace numerus::preprocess::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numerus::preprocess {

HWY_EXPORT(sum_rows);
HWY_EXPORT(dot);
HWY_EXPORT(linear);
HWY_EXPORT(cubic);
HWY_EXPORT(push);
HWY_EXPORT(compose);

void weighted_sum(const float* const* rows, const float* weights, std::size_t taps, float* out,
                  std::size_t count) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(rows, weights, taps, out, count);
}

double dot_product(const float* a, const float* b, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(dot)(a, b, count);
}

void sample_linear(const Lookup& lookup, Coordinates points, float* out, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(linear)(lookup, points, out, count);
}

void sample_cubic(const Lookup& lookup, Coordinates points, float* out, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(cubic)(lookup, points, out, count);
}

void correlation_force(const LocalMoments& in, Strides strides, std::array<float*, 3> force,
                       std::size_t first, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(push)(in, strides, force, first, count);
}

void compose_step(Coordinates u, Coordinates force, float gain, Strides strides,
                  std::array<float*, 3> next, float* jacobian, std::size_t first,
                  std::size_t count) {
  HWY_DYNAMIC_DISPATCH(compose)(u, force, gain, strides, next, jacobian, first, count);
}

}  // namespace numerus::preprocess
#endif
