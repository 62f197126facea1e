#include "stats/cpm/screen.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "numerus/core/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/cpm/screen.cpp"
#include <hwy/foreach_target.h>

#include "stats/cpm/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numerus::stats::HWY_NAMESPACE {
namespace {

using Doubles = hn::ScalableTag<double>;
using Floats = hn::ScalableTag<float>;
using Ints = hn::ScalableTag<std::int32_t>;
using Shorts = hn::ScalableTag<std::int16_t>;

/// Products are summed in 32 bits over this many subjects at a time. Each such run of a column is
/// scaled to a length of at most 2^15, so by Cauchy-Schwarz no sum can overflow, at any n.
constexpr std::size_t run_length = 256;

constexpr std::size_t lanes = hn::MaxLanes(Ints());
constexpr std::size_t tile_scores = PackedColumns::score_panel;
/// With the scores, as many sums as fit the registers.
constexpr std::size_t tile_vectors = HWY_TARGET <= HWY_AVX3 ? 4 : 2;

double dot_product(const double* x, const double* y, std::size_t count) {
  const Doubles tag;
  constexpr std::size_t step = hn::MaxLanes(tag);
  hn::Vec<Doubles> sums[4] = {hn::Zero(tag), hn::Zero(tag), hn::Zero(tag), hn::Zero(tag)};
  for (std::size_t i = 0; i < count; i += 4 * step) {
    for (std::size_t k = 0; k < 4; ++k) {
      const std::size_t at = i + k * step;
      sums[k] = hn::MulAdd(hn::Load(tag, x + at), hn::Load(tag, y + at), sums[k]);
    }
  }
  return hn::GetLane(hn::SumOfLanes(tag, (sums[0] + sums[1]) + (sums[2] + sums[3])));
}

void remove_direction(const double* unit, double* values, std::size_t count) {
  const Doubles tag;
  const auto share = hn::Set(tag, dot_product(unit, values, count));
  for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
    hn::Store(hn::NegMulAdd(share, hn::Load(tag, unit + i), hn::Load(tag, values + i)), tag,
              values + i);
  }
}

/// Rounds `values` x `factor`, plus `offset`, into every `stride`th word. Returns the squared
/// rounding error, and the sum without the offset.
template <class Small>
std::pair<double, std::int32_t> round_to_words(std::span<const double> values, double factor,
                                               std::int32_t offset, std::size_t depth,
                                               std::int32_t* words, std::size_t stride) {
  constexpr std::size_t per_word = sizeof(*words) / sizeof(Small);
  const Doubles tag;
  const hn::Rebind<std::int32_t, Doubles> narrow;
  auto squares = hn::Zero(tag);
  auto sum = hn::Zero(tag);
  for (std::size_t first = 0; first < per_word * depth; first += word_bits) {
    HWY_ALIGN std::int32_t whole[word_bits];
    for (std::size_t i = 0; i < word_bits; i += hn::Lanes(tag)) {
      const auto exact = hn::Load(tag, &values[first + i]) * hn::Set(tag, factor);
      const auto rounded = hn::Round(exact);
      squares = hn::MulAdd(exact - rounded, exact - rounded, squares);
      sum += rounded;
      hn::Store(hn::DemoteTo(narrow, rounded) + hn::Set(narrow, offset), narrow, whole + i);
    }
    Small small[word_bits];
    std::copy_n(whole, word_bits, small);
    const std::size_t count = std::min(word_bits / per_word, depth - first / per_word);
    for (std::size_t i = 0; i < count; ++i)
      std::memcpy(&words[(first / per_word + i) * stride], &small[i * per_word], sizeof(*words));
  }
  return {hn::GetLane(hn::SumOfLanes(tag, squares)), hn::GetLane(hn::SumOfLanes(tag, sum))};
}

void pack_column(PackedColumns& packed, std::size_t column, std::span<const double> deviations) {
  double squares = 0;
  double largest_run = 0;
  for (std::size_t first = 0; first < deviations.size(); first += run_length) {
    const double* run = &deviations[first];
    const double sum = dot_product(run, run, std::min(run_length, deviations.size() - first));
    squares += sum;
    largest_run = std::max(largest_run, sum);
  }
  if (squares == 0) return;
  std::int32_t* words =
      &packed.words[column / packed.width * packed.depth * packed.width + column % packed.width];
  double factor = 32767 / std::sqrt(largest_run);
  // A whole factor loses nothing of ranks.
  if (factor > 1) factor = std::floor(factor);
  const Doubles tag;
  auto largest = hn::Zero(tag);
  for (std::size_t i = 0; i < deviations.size() && packed.bytes; i += hn::Lanes(tag))
    largest = hn::Max(largest, hn::Abs(hn::Load(tag, &deviations[i])));
  if (packed.bytes) factor = 127 / hn::GetLane(hn::MaxOfLanes(tag, largest));
  const std::int32_t offset = packed.width == PackedColumns::score_panel ? 128 : 0;
  const auto [lost, sum] =
      packed.bytes
          ? round_to_words<std::uint8_t>(deviations, factor, offset, packed.depth, words,
                                         packed.width)
          : round_to_words<std::int16_t>(deviations, factor, 0, packed.depth, words, packed.width);
  if (packed.bytes) packed.start[column] = -128 * sum;

  // Relative errors a and b move r by at most a + b + ab, which is within a(1 + a) + b(1 + b).
  // The rest allows for single precision, in each run's sum and in the test.
  const double length = factor * std::sqrt(squares);
  const double error = std::sqrt(lost) / length;
  packed.scale[column] = 1 / length;
  packed.error[column] = error * (1 + error) + 1e-7 * (10 + deviations.size() / double{run_length});
}

HWY_INLINE hn::Vec<Ints> pair_products(hn::Vec<Ints> a, hn::Vec<Ints> b) {
  auto odd = hn::Zero(Ints());
  const auto even = hn::ReorderWidenMulAccumulate(Ints(), hn::BitCast(Shorts(), a),
                                                  hn::BitCast(Shorts(), b), hn::Zero(Ints()), odd);
  return hn::RearrangeToOddPlusEven(even, odd);
}

template <bool Bytes>
HWY_INLINE void add_products(hn::Vec<Ints> edge, hn::Vec<Ints> score, hn::Vec<Ints>& sum) {
#if HWY_TARGET <= HWY_AVX3
  // Highway 1.0 has no name for this instruction.
  if constexpr (Bytes) asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(score.raw), "v"(edge.raw));
#endif
  if constexpr (!Bytes) sum += pair_products(edge, score);
}

bool has_byte_products() {
#if HWY_TARGET <= HWY_AVX3
  return __builtin_cpu_supports("avx512vnni") != 0;
#else
  return false;
#endif
}

constexpr std::size_t tile_size = tile_scores * word_bits;

/// One run's products of a score panel with an edge panel, a row for each score.
template <bool Bytes>
HWY_NOINLINE void multiply_run(const std::int32_t* edges, const std::int32_t* scores,
                               std::size_t pairs, const std::int32_t* start, std::int32_t* tile) {
  for (std::size_t first = 0; first < word_bits; first += tile_vectors * lanes) {
    hn::Vec<Ints> sums[tile_scores][tile_vectors];
    for (auto& row : sums) {
      for (std::size_t v = 0; v < tile_vectors; ++v)
        row[v] = start == nullptr ? hn::Zero(Ints()) : hn::Load(Ints(), start + first + v * lanes);
    }
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const std::int32_t* edge_words = edges + pair * word_bits + first;
      for (std::size_t s = 0; s < tile_scores; ++s) {
        const auto score = hn::Set(Ints(), scores[pair * tile_scores + s]);
        for (std::size_t v = 0; v < tile_vectors; ++v) {
          add_products<Bytes>(hn::Load(Ints(), edge_words + v * lanes), score, sums[s][v]);
        }
      }
    }
    for (std::size_t s = 0; s < tile_scores; ++s) {
      for (std::size_t v = 0; v < tile_vectors; ++v) {
        hn::Store(sums[s][v], Ints(), tile + s * word_bits + first + v * lanes);
      }
    }
  }
}

/// A panel's products with one score: the last run's, and the sum of any before it.
struct Products {
  const std::int32_t* last;
  const float* earlier;

  [[nodiscard]] HWY_INLINE hn::Vec<Floats> at(std::size_t i) const {
    const auto sum = hn::ConvertTo(Floats(), hn::Load(Ints(), last + i));
    return earlier == nullptr ? sum : sum + hn::Load(Floats(), earlier + i);
  }
};

/// For columns from which nobody is left out, so that only rounding leaves a test open.
HWY_INLINE Verdicts judge_whole(Products products, const float* scales, const float* errors,
                                float score_scale, float score_error, float critical) {
  const Floats tag;
  Verdicts verdicts;
  for (std::size_t i = 0; i < word_bits; i += lanes) {
    const auto r = products.at(i) * hn::Load(tag, scales + i) * hn::Set(tag, score_scale);
    const auto error = hn::Load(tag, errors + i);
    record(tag, r, hn::Abs(r), hn::Set(tag, critical - score_error) - error,
           hn::Set(tag, critical + score_error) + error, i, verdicts);
  }
  return verdicts;
}

HWY_NOINLINE Verdicts judge_folds(Products products, const PackedColumns& edges, std::size_t panel,
                                  const PackedColumns& scores, std::size_t score, float critical) {
  const Floats tag;
  Verdicts verdicts;
  for (std::size_t i = 0; i < word_bits; i += lanes) {
    const std::size_t edge = panel * word_bits + i;
    const auto r =
        products.at(i) * hn::Load(tag, &edges.scale[edge]) * hn::Set(tag, scores.scale[score]);
    const auto margin = hn::Load(tag, &edges.error[edge]) + hn::Set(tag, scores.error[score]) +
                        hn::Load(tag, &edges.reach[edge]) * hn::Set(tag, scores.reach[score]) +
                        hn::Load(tag, &edges.drift[edge]) * hn::Set(tag, scores.fit[score]) +
                        hn::Load(tag, &edges.fit[edge]) * hn::Set(tag, scores.drift[score]);
    const auto lower = hn::MulSub(hn::Load(tag, &edges.shrink[edge]),
                                  hn::Set(tag, critical * scores.shrink[score]), margin);
    record(tag, r, hn::Abs(r), lower, hn::Set(tag, critical) + margin, i, verdicts);
  }
  return verdicts;
}

void screen_panels(const PackedColumns& edges, const PackedColumns& scores, std::size_t first_score,
                   std::span<const double> critical, Verdicts* verdicts) {
  const std::size_t pairs = edges.depth;
  // Sums of bytes cannot overflow.
  const std::size_t step = edges.bytes ? pairs : run_length / 2;
  HWY_ALIGN float earlier[screen_scores * word_bits];
  HWY_ALIGN std::int32_t run[tile_size];
  const auto judge = [&](Products products, std::size_t panel, std::size_t row) {
    const std::size_t score = first_score + row;
    Verdicts found = scores.reach[score] == 0
                         ? judge_whole(products, &edges.scale[panel * word_bits],
                                       &edges.error[panel * word_bits], scores.scale[score],
                                       scores.error[score], critical[row])
                         : judge_folds(products, edges, panel, scores, score, critical[row]);
    found.certain &= found.possible;
    verdicts[row * edges.panels + panel] = found;
  };
  const auto multiply = edges.bytes ? multiply_run<true> : multiply_run<false>;
  // The last run of a panel gives the verdicts, and the others add to `earlier`.
  const auto take_tile = [&](std::size_t panel, std::size_t pair, std::size_t first) {
    const std::size_t run_pairs = std::min(step, pairs - pair);
    const auto* start = edges.bytes && pair == 0 ? &edges.start[panel * word_bits] : nullptr;
    multiply(&edges.words[(panel * pairs + pair) * word_bits],
             &scores.words[(first_score + first) * pairs + pair * tile_scores], run_pairs, start,
             run);
    for (std::size_t row = first; row < std::min(first + tile_scores, critical.size()); ++row) {
      float* sums = earlier + row * word_bits;
      const Products products = {run + (row - first) * word_bits, pair > 0 ? sums : nullptr};
      if (pair + run_pairs == pairs) {
        judge(products, panel, row);
        continue;
      }
      for (std::size_t i = 0; i < word_bits; i += lanes)
        hn::Store(products.at(i), Floats(), sums + i);
    }
  };
  for (std::size_t panel = 0; panel < edges.panels; ++panel) {
    // A run of the panel stays in the first cache while all the scores pass it.
    for (std::size_t pair = 0; pair < pairs; pair += step) {
      for (std::size_t first = 0; first < critical.size(); first += tile_scores)
        take_tile(panel, pair, first);
    }
  }
}

void screen_pairs(const PackedColumns& edges, const PackedColumns& scores, std::size_t first_score,
                  std::span<const double> critical, std::span<Verdicts> verdicts) {
  const std::size_t depth = edges.depth;
  const std::size_t panels = verdicts.size() / critical.size();
  for (std::size_t row = 0; row < critical.size(); ++row) {
    const std::size_t score = first_score + row;
    const std::int32_t* y = &scores.words[score * depth];
    for (std::size_t panel = 0; panel < panels; ++panel) {
      Verdicts& found = verdicts[row * panels + panel];
      for (std::uint64_t open = found.open(); open != 0; open &= open - 1) {
        const std::size_t bit = std::countr_zero(open);
        const std::size_t edge = panel * word_bits + bit;
        const std::int32_t* x = &edges.words[edge * depth];
        auto sum = hn::Zero(Floats());
        for (std::size_t first = 0; first < depth; first += run_length / 2) {
          auto run = hn::Zero(Ints());
          for (std::size_t i = first; i < std::min(depth, first + run_length / 2); i += lanes)
            run += pair_products(hn::Load(Ints(), x + i), hn::Load(Ints(), y + i));
          sum += hn::ConvertTo(Floats(), run);
        }
        const float r =
            hn::GetLane(hn::SumOfLanes(Floats(), sum)) * edges.scale[edge] * scores.scale[score];
        const double excess = std::abs(r) - critical[row];
        const float error = edges.error[edge] + scores.error[score];
        found.certain |= std::uint64_t{excess > error} << bit;
        found.possible &= ~(std::uint64_t{excess < -error} << bit);
        found.positive = (found.positive & ~(std::uint64_t{1} << bit)) | std::uint64_t{r > 0}
                                                                             << bit;
      }
    }
  }
}

}  // namespace
}  // namespace numerus::stats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numerus::stats {

HWY_EXPORT(dot_product);
HWY_EXPORT(remove_direction);
HWY_EXPORT(pack_column);
HWY_EXPORT(screen_panels);
HWY_EXPORT(screen_pairs);
HWY_EXPORT(has_byte_products);

bool multiplies_bytes() { return HWY_DYNAMIC_DISPATCH(has_byte_products)(); }

double dot(std::span<const double> x, std::span<const double> y) {
  return HWY_DYNAMIC_DISPATCH(dot_product)(x.data(), y.data(), x.size());
}

void project_out(std::span<const double> unit, std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(remove_direction)(unit.data(), values.data(), values.size());
}

void PackedColumns::reset(std::size_t panel_width, std::size_t columns, std::size_t length,
                          bool as_bytes) {
  width = panel_width;
  bytes = as_bytes;
  panels = groups_of(width, columns);
  depth = groups_of(bytes ? 4 : 2, length);
  // A column by itself is read in whole vectors.
  if (width == 1) depth = groups_of(16, depth) * 16;
  words.resize(panels * depth * width);
  start.resize(panels * width);
  // No r comes within such an error of anything, so a constant is never possible.
  error.assign(panels * width, -1e30F);
  for (Aligned<float>* values : {&scale, &shrink, &reach, &drift, &fit})
    values->assign(panels * width, 0);
}

void PackedColumns::set(std::size_t column, std::span<const double> deviations,
                        Influence influence) {
  HWY_DYNAMIC_DISPATCH(pack_column)(*this, column, deviations);
  if (scale[column] == 0) return;
  shrink[column] = influence.shrink;
  constexpr double up = 1 + 1e-6;  // Single precision must not round a bound down.
  reach[column] = influence.reach * up;
  drift[column] = influence.drift * up;
  fit[column] = influence.fit * up;
  // Stretches a and b raise a critical r, which is under 1, by at most (a^2 - 1 + b^2 - 1) / 2.
  error[column] += (influence.stretch * influence.stretch - 1) / 2 * up;
}

void screen(const PackedColumns& edges, const PackedColumns& scores, std::size_t first_score,
            std::span<const double> critical, std::vector<Verdicts>& verdicts) {
  verdicts.resize(critical.size() * edges.panels);
  HWY_DYNAMIC_DISPATCH(screen_panels)(edges, scores, first_score, critical, verdicts.data());
}

void screen_again(const PackedColumns& edges, const PackedColumns& scores, std::size_t first_score,
                  std::span<const double> critical, std::span<Verdicts> verdicts) {
  HWY_DYNAMIC_DISPATCH(screen_pairs)(edges, scores, first_score, critical, verdicts);
}

}  // namespace numerus::stats
#endif
