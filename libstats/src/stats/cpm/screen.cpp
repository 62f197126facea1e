#include "stats/cpm/screen.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "numerus/core/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/cpm/screen.cpp"
#include <hwy/foreach_target.h>

#include "stats/cpm/mask_bits-inl.hpp"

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

/// Rounds `values` x `factor` into every `stride`th word, and returns the squared rounding error.
double round_to_words(const double* values, double factor, std::size_t pairs, std::int32_t* words,
                      std::size_t stride) {
  const Doubles tag;
  const hn::Rebind<std::int32_t, Doubles> narrow;
  auto squares = hn::Zero(tag);
  for (std::size_t first = 0; first < 2 * pairs; first += word_bits) {
    HWY_ALIGN std::int32_t whole[word_bits];
    for (std::size_t i = 0; i < word_bits; i += hn::Lanes(tag)) {
      const auto exact = hn::Load(tag, values + first + i) * hn::Set(tag, factor);
      const auto rounded = hn::Round(exact);
      squares = hn::MulAdd(exact - rounded, exact - rounded, squares);
      hn::Store(hn::DemoteTo(narrow, rounded), narrow, whole + i);
    }
    std::int16_t shorts[word_bits];
    std::copy_n(whole, word_bits, shorts);
    for (std::size_t i = 0; i < std::min(word_bits, 2 * pairs - first); i += 2) {
      std::memcpy(&words[(first + i) / 2 * stride], &shorts[i], sizeof(*words));
    }
  }
  return hn::GetLane(hn::SumOfLanes(tag, squares));
}

void pack_column(PackedColumns& packed, std::size_t column, const Aligned<double>& deviations) {
  double squares = 0;
  double largest_run = 0;
  for (std::size_t first = 0; first < deviations.size(); first += run_length) {
    const double* run = &deviations[first];
    const double sum = dot_product(run, run, std::min(run_length, deviations.size() - first));
    squares += sum;
    largest_run = std::max(largest_run, sum);
  }
  double factor = squares > 0 ? 32767 / std::sqrt(largest_run) : 0;
  // A whole factor loses nothing of ranks.
  if (factor > 1) factor = std::floor(factor);
  std::int32_t* words =
      &packed.words[column / packed.width * packed.pairs * packed.width + column % packed.width];
  const double lost = round_to_words(deviations.data(), factor, packed.pairs, words, packed.width);
  if (squares == 0) return;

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

constexpr std::size_t tile_size = tile_scores * word_bits;

/// One run's products of a score panel with an edge panel, a row for each score.
HWY_NOINLINE void multiply_run(const std::int32_t* edges, const std::int32_t* scores,
                               std::size_t pairs, std::int32_t* tile) {
  for (std::size_t first = 0; first < word_bits; first += tile_vectors * lanes) {
    hn::Vec<Ints> sums[tile_scores][tile_vectors];
    for (auto& row : sums) {
      for (auto& sum : row) sum = hn::Zero(Ints());
    }
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const std::int32_t* edge_words = edges + pair * word_bits + first;
      for (std::size_t s = 0; s < tile_scores; ++s) {
        const auto score = hn::Set(Ints(), scores[pair * tile_scores + s]);
        for (std::size_t v = 0; v < tile_vectors; ++v) {
          sums[s][v] += pair_products(hn::Load(Ints(), edge_words + v * lanes), score);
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

void screen_panels(const PackedColumns& edges, const PackedColumns& scores,
                   std::span<const double> critical, Verdicts* verdicts) {
  const std::size_t pairs = edges.pairs;
  const std::size_t panels = edges.panels;
  const bool one_run = pairs <= run_length / 2;
  HWY_ALIGN float earlier[tile_size];
  HWY_ALIGN std::int32_t run[tile_size];
  for (std::size_t panel = 0; panel < panels; ++panel) {
    const float* scales = &edges.scale[panel * word_bits];
    const float* errors = &edges.error[panel * word_bits];
    for (std::size_t first = 0; first < critical.size(); first += tile_scores) {
      for (std::size_t pair = 0; pair < pairs; pair += run_length / 2) {
        for (std::size_t i = 0; i < tile_size && pair > 0; i += lanes) {
          hn::Store(Products{run, pair > run_length / 2 ? earlier : nullptr}.at(i), Floats(),
                    earlier + i);
        }
        multiply_run(&edges.words[(panel * pairs + pair) * word_bits],
                     &scores.words[first * pairs + pair * tile_scores],
                     std::min(run_length / 2, pairs - pair), run);
      }
      for (std::size_t score = first; score < std::min(first + tile_scores, critical.size());
           ++score) {
        const std::size_t row = (score - first) * word_bits;
        const Products products = {run + row, one_run ? nullptr : earlier + row};
        Verdicts found = scores.reach[score] == 0
                             ? judge_whole(products, scales, errors, scores.scale[score],
                                           scores.error[score], critical[score])
                             : judge_folds(products, edges, panel, scores, score, critical[score]);
        found.certain &= found.possible;
        verdicts[score * panels + panel] = found;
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

double dot(std::span<const double> x, std::span<const double> y) {
  return HWY_DYNAMIC_DISPATCH(dot_product)(x.data(), y.data(), x.size());
}

void project_out(std::span<const double> unit, std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(remove_direction)(unit.data(), values.data(), values.size());
}

void PackedColumns::reset(std::size_t panel_width, std::size_t columns, std::size_t length) {
  width = panel_width;
  panels = groups_of(width, columns);
  pairs = groups_of(2, length);
  words.resize(panels * pairs * width);
  // No r comes within such an error of anything, so a constant is never possible.
  error.assign(panels * width, -1e30F);
  for (Aligned<float>* values : {&scale, &shrink, &reach, &drift, &fit})
    values->assign(panels * width, 0);
}

void PackedColumns::set(std::size_t column, const Aligned<double>& deviations,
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

void screen(const PackedColumns& edges, const PackedColumns& scores,
            std::span<const double> critical, std::vector<Verdicts>& verdicts) {
  verdicts.resize(scores.panels * scores.width * edges.panels);
  HWY_DYNAMIC_DISPATCH(screen_panels)(edges, scores, critical, verdicts.data());
}

}  // namespace numerus::stats
#endif
