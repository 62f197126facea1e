#include "stats/cpm/left_out.hpp"

#include <algorithm>
#include <cmath>

#include "stats/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/cpm/left_out.cpp"
#include <hwy/foreach_target.h>

#include "stats/cpm/mask_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numerus::stats::HWY_NAMESPACE {
namespace {

using Doubles = hn::ScalableTag<double>;

void drop_padding(std::size_t subjects, Verdicts* verdicts) {
  const std::uint64_t real = ~std::uint64_t{0} >> (padded(subjects) - subjects);
  Verdicts& last = verdicts[(subjects - 1) / word_bits];
  last.possible &= real;
  last.certain &= real;
}

void assign_ranks(WholeRanks& whole) {
  const SortOrder order = whole.order;
  const auto n = static_cast<std::int32_t>(order.entries.size());
  std::int32_t* ranks = whole.ranks.data();
  const double pairs = n * (n - 1.0);
  double squares = pairs * (n + 1) / 3;
  if (!order.has_ties) {
    std::int32_t rank = 1 - n;
    HWY_UNROLL(4)
    for (const std::uint32_t subject : order.entries) ranks[subject] = std::exchange(rank, rank + 2);
    std::ranges::fill(whole.fold_length, std::sqrt(squares - pairs));
    return;
  }
  order.for_each_run([&](std::size_t first, std::size_t end) {
    const double tied = end - first;
    squares -= tied * (tied - 1) * (tied + 1) / 3;
    order.for_each_subject(first, end, [&](auto subject) {
      ranks[subject] = static_cast<std::int32_t>(first + end) - n;
      whole.fold_length[subject] = tied * (tied - 1) - pairs;
    });
  });
  for (std::size_t i = 0; i < whole.fold_length.size(); i += hn::Lanes(Doubles())) {
    double* length = &whole.fold_length[i];
    const auto left = hn::Load(Doubles(), length) + hn::Set(Doubles(), squares);
    hn::Store(hn::Sqrt(hn::Max(left, hn::Zero(Doubles()))), Doubles(), length);
  }
}

/// For each subject, the other side's ranks summed over those below it, less those above it.
HWY_INLINE void sum_below_less_above(WholeRanks& side, const std::int32_t* other) {
  const SortOrder order = side.order;
  std::int64_t* sums = side.sums.data();
  // All ranks sum to zero, so those above are minus the rest.
  std::int64_t below = 0;
  if (!order.has_ties) {
    HWY_UNROLL(4)
    for (const std::uint32_t subject : order.entries) {
      const std::int64_t through = below + other[subject];
      sums[subject] = below + through;
      below = through;
    }
    return;
  }
  order.for_each_run([&](std::size_t first, std::size_t end) {
    std::int64_t through = below;
    order.for_each_subject(first, end, [&](auto subject) { through += other[subject]; });
    order.for_each_subject(first, end, [&](auto subject) { sums[subject] = below + through; });
    below = through;
  });
}

/// Concordant less discordant pairs of `subject` with the others.
std::int32_t concordance(const std::int32_t* x, const std::int32_t* y, std::size_t subjects,
                         std::size_t subject) {
  const auto sign = [](std::int32_t value) { return std::clamp(value, -1, 1); };
  std::int32_t sum = 0;
  for (std::size_t j = 0; j < padded(subjects); ++j) {
    sum += sign(x[j] - x[subject]) * sign(y[j] - y[subject]);
  }
  const auto padding = static_cast<std::int32_t>(padded(subjects) - subjects);
  return sum - padding * sign(x[subject]) * sign(y[subject]);
}

HWY_INLINE hn::Vec<Doubles> rank_products(const WholeRanks& x, const WholeRanks& y, std::size_t i) {
  const hn::Rebind<std::int32_t, Doubles> narrow;
  return hn::PromoteTo(Doubles(), hn::Load(narrow, &x.ranks[i])) *
         hn::PromoteTo(Doubles(), hn::Load(narrow, &y.ranks[i]));
}

void test_rank_folds(WholeRanks& edge, WholeRanks& score, double critical, Verdicts* verdicts) {
  const Doubles tag;
  const hn::RebindToSigned<Doubles> longs;
  const std::size_t subjects = edge.order.entries.size();
  sum_below_less_above(edge, score.ranks.data());
  sum_below_less_above(score, edge.ranks.data());
  auto products = hn::Zero(tag);
  for (std::size_t i = 0; i < subjects; i += hn::Lanes(tag)) {
    products += rank_products(edge, score, i);
  }
  const auto whole = hn::SumOfLanes(tag, products);
  // The concordance, which is not summed here, is less than this in size.
  const auto slack = hn::Set(tag, subjects);

  for (std::size_t word = 0; word * word_bits < subjects; ++word) {
    Verdicts tests;
    for (std::size_t bit = 0; bit < word_bits; bit += hn::Lanes(tag)) {
      const std::size_t i = word * word_bits + bit;
      const auto sums = hn::Load(longs, &edge.sums[i]) + hn::Load(longs, &score.sums[i]);
      const auto cross = whole - rank_products(edge, score, i) + hn::ConvertTo(tag, sums);
      const auto limit = hn::Load(tag, &edge.fold_length[i]) *
                         hn::Load(tag, &score.fold_length[i]) * hn::Set(tag, critical);
      record(tag, cross, hn::Abs(cross), limit - slack, limit + slack, bit, tests);
    }
    verdicts[word] = tests;
  }
  drop_padding(subjects, verdicts);

  for (std::size_t word = 0; word * word_bits < subjects; ++word) {
    for (std::uint64_t open = verdicts[word].open(); open != 0; open &= open - 1) {
      const std::size_t i = word * word_bits + std::countr_zero(open);
      const double cross = hn::GetLane(whole) - 1.0 * edge.ranks[i] * score.ranks[i] +
                           (edge.sums[i] + score.sums[i]) +
                           concordance(edge.ranks.data(), score.ranks.data(), subjects, i);
      const double limit = edge.fold_length[i] * score.fold_length[i] * critical;
      verdicts[word].settle(i, std::abs(cross) > limit, cross);
    }
  }
}

void scale_values(const Leverage leverage, const double* HWY_RESTRICT values, std::size_t count,
                  double* HWY_RESTRICT out) {
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = (values[i] - leverage.center) * leverage.scale - leverage.shift;
  }
}

void test_value_folds(const double* edge, const double* score, std::size_t subjects, double whole_r,
                      double critical, Verdicts* verdicts) {
  const Doubles tag;
  const auto one = hn::Set(tag, 1);
  const auto slack = hn::Set(tag, 1e-14 * subjects);
  for (std::size_t word = 0; word * word_bits < subjects; ++word) {
    Verdicts tests;
    for (std::size_t bit = 0; bit < word_bits; bit += hn::Lanes(tag)) {
      const auto a = hn::Load(tag, edge + word * word_bits + bit);
      const auto b = hn::Load(tag, score + word * word_bits + bit);
      // The fold's r is (r - ab) / sqrt((1 - a^2)(1 - b^2)); squares save the root.
      const auto cross = hn::NegMulAdd(a, b, hn::Set(tag, whole_r));
      const auto limit =
          hn::NegMulAdd(a, a, one) * hn::NegMulAdd(b, b, one) * hn::Set(tag, critical * critical);
      record(tag, cross, cross * cross, limit - slack, limit + slack, bit, tests);
    }
    verdicts[word] = tests;
  }
  drop_padding(subjects, verdicts);
}

}  // namespace
}  // namespace numerus::stats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numerus::stats {

HWY_EXPORT(assign_ranks);
HWY_EXPORT(test_rank_folds);
HWY_EXPORT(scale_values);
HWY_EXPORT(test_value_folds);

void WholeRanks::assign(const SortOrder& sorted) {
  order = sorted;
  const std::size_t size = padded(order.entries.size());
  ranks.resize(size);
  fold_length.resize(size);
  sums.resize(size);
  HWY_DYNAMIC_DISPATCH(assign_ranks)(*this);
}

Influence rank_influence(const SortOrder& order, const Aligned<double>& deviations) {
  // In doubled ranks, a subject takes at most n(n - 1) from a sum of squares and moves a
  // cross-product by at most n(n + 1).
  const double n = order.entries.size();
  const double squares = dot(deviations, deviations);
  return {.shrink = std::sqrt(std::max(0.0, 1 - n * (n - 1) / squares)),
          .reach = std::sqrt(n * (n + 1) / squares)};
}

void test_ranks(WholeRanks& edge, WholeRanks& score, double critical,
                std::span<Verdicts> verdicts) {
  HWY_DYNAMIC_DISPATCH(test_rank_folds)(edge, score, critical, verdicts.data());
}

Leverage::Leverage(const double* values, std::size_t subjects, const Aligned<double>& deviations)
    : center(values[0]) {
  const double squares = dot(deviations, deviations);
  if (squares == 0) return;
  scale = std::sqrt(subjects / (subjects - 1.0) / squares);
  shift = -deviations[0] * scale;
  double largest = 0;
  for (const double deviation : deviations) largest = std::max(largest, std::abs(deviation));
  const double reach = largest * scale;
  influence = {.shrink = std::sqrt(std::max(0.0, 1 - reach * reach)), .reach = reach};
}

void apply_leverage(const Leverage& leverage, std::span<const double> values,
                    Aligned<double>& out) {
  out.resize(padded(values.size()));
  HWY_DYNAMIC_DISPATCH(scale_values)(leverage, values.data(), values.size(), out.data());
}

void test_values(const Aligned<double>& edge, const Aligned<double>& score, std::size_t subjects,
                 double critical, std::span<Verdicts> verdicts) {
  const double whole_r = dot(edge, score) * (subjects - 1.0) / subjects;
  HWY_DYNAMIC_DISPATCH(test_value_folds)
  (edge.data(), score.data(), subjects, whole_r, critical, verdicts.data());
}

}  // namespace numerus::stats
#endif
