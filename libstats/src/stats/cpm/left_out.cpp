#include "stats/cpm/left_out.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "numerus/core/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/cpm/left_out.cpp"
#include <hwy/foreach_target.h>

#include "stats/cpm/mask_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numerus::stats::HWY_NAMESPACE {
namespace {

using Doubles = hn::ScalableTag<double>;

/// Reads the subjects a few at a time. A processor that will not load past a store of unknown
/// address (as under the store-bypass mitigation) would otherwise wait at every one.
template <class Visit>
HWY_INLINE void for_each_in_order(std::span<const std::uint32_t> order, Visit visit) {
  constexpr std::size_t ahead = 8;
  std::size_t k = 0;
  for (; k + ahead <= order.size(); k += ahead) {
    std::uint64_t pairs[ahead / 2];
    for (std::size_t i = 0; i < ahead / 2; ++i) std::memcpy(&pairs[i], &order[k + 2 * i], 8);
    for (const std::uint64_t pair : pairs) {
      visit(static_cast<std::uint32_t>(pair));
      visit(pair >> 32);
    }
  }
  for (; k < order.size(); ++k) visit(order[k]);
}

void assign_ranks(WholeRanks& whole) {
  const auto n = static_cast<std::int32_t>(whole.order.size());
  std::int32_t* ranks = whole.ranks.data();
  std::int32_t rank = 1 - n;
  for_each_in_order(whole.order, [&ranks, &rank](std::uint32_t subject) {
    ranks[subject] = rank;
    rank += 2;
  });
  const double pairs = n * (n - 1.0);
  double squares = pairs * (n + 1) / 3;
  for (const auto& [first, end] : whole.ties) {
    const double tied = end - first;
    squares -= tied * (tied - 1) * (tied + 1) / 3;
  }
  std::ranges::fill(whole.fold_length, std::sqrt(std::max(0.0, squares - pairs)));
  for (const auto& [first, end] : whole.ties) {
    const double tied = end - first;
    const double length = std::sqrt(std::max(0.0, squares - pairs + tied * (tied - 1)));
    for (std::size_t k = first; k < end; ++k) {
      ranks[whole.order[k]] = static_cast<std::int32_t>(first + end) - n;
      whole.fold_length[whole.order[k]] = length;
    }
  }
}

/// For each subject, the other side's ranks summed over those below it, less those above it.
HWY_INLINE void sum_below_less_above(WholeRanks& side, const std::int32_t* other) {
  std::int64_t* sums = side.sums.data();
  // All ranks sum to zero, so those above are minus the rest.
  std::int64_t twice_below = 0;
  for_each_in_order(side.order, [&](std::uint32_t subject) {
    const std::int64_t rank = other[subject];
    sums[subject] = twice_below + rank;
    twice_below += 2 * rank;
  });
  // Tied subjects are neither below nor above each other.
  for (const auto& [first, end] : side.ties) {
    const std::uint32_t lowest = side.order[first];
    const std::uint32_t highest = side.order[end - 1];
    const std::int64_t sum = (sums[lowest] - other[lowest] + sums[highest] + other[highest]) / 2;
    sums[lowest] = sums[highest] = sum;
    for (std::size_t k = first + 1; k + 1 < end; ++k) sums[side.order[k]] = sum;
  }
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

/// The arrays of two columns, copied out so that no store makes the compiler load them again.
class RankTerms {
 public:
  RankTerms(const WholeRanks& x, const WholeRanks& y)
      : x_(x.ranks.data()), y_(y.ranks.data()), x_sums_(x.sums.data()), y_sums_(y.sums.data()) {}

  [[nodiscard]] HWY_INLINE hn::Vec<Doubles> products(std::size_t i) const {
    const hn::Rebind<std::int32_t, Doubles> narrow;
    return hn::PromoteTo(Doubles(), hn::Load(narrow, x_ + i)) *
           hn::PromoteTo(Doubles(), hn::Load(narrow, y_ + i));
  }

  /// What leaving each subject out adds to the cross-product, but for its concordance.
  [[nodiscard]] HWY_INLINE hn::Vec<Doubles> changes(std::size_t i) const {
    const hn::RebindToSigned<Doubles> longs;
    return hn::ConvertTo(Doubles(), hn::Load(longs, x_sums_ + i) + hn::Load(longs, y_sums_ + i)) -
           products(i);
  }

 private:
  const std::int32_t* x_;
  const std::int32_t* y_;
  const std::int64_t* x_sums_;
  const std::int64_t* y_sums_;
};

/// Fills both sides' running sums, and returns the cross-product over all subjects.
HWY_INLINE double start_products(WholeRanks& x, WholeRanks& y) {
  const Doubles tag;
  sum_below_less_above(x, y.ranks.data());
  sum_below_less_above(y, x.ranks.data());
  const RankTerms terms(x, y);
  auto products = hn::Zero(tag);
  for (std::size_t i = 0; i < x.order.size(); i += hn::Lanes(tag)) products += terms.products(i);
  return hn::GetLane(hn::SumOfLanes(tag, products));
}

void test_rank_folds(WholeRanks& edge, WholeRanks& score, double critical, Verdicts* verdicts) {
  const Doubles tag;
  const RankTerms terms(edge, score);
  const std::size_t subjects = edge.order.size();
  const auto whole = hn::Set(tag, start_products(edge, score));
  // The concordance, which is not summed here, is less than this in size.
  const auto slack = hn::Set(tag, subjects);

  for (std::size_t word = 0; word * word_bits < subjects; ++word) {
    Verdicts tests;
    for (std::size_t bit = 0; bit < word_bits; bit += hn::Lanes(tag)) {
      const std::size_t i = word * word_bits + bit;
      const auto cross = whole + terms.changes(i);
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

double sum_fold_terms(WholeRanks& x, WholeRanks& y, const Folds& folds, double* products) {
  const Doubles tag;
  const bool singles = folds.largest == 1;
  const double whole = start_products(x, y);
  double* terms = singles ? products : x.terms.data();
  const RankTerms pair(x, y);
  for (std::size_t i = 0, subjects = folds.subjects(); i < subjects; i += hn::Lanes(tag)) {
    hn::Store(hn::Set(tag, singles ? whole : 0) + pair.changes(i), tag, terms + i);
  }
  for (std::size_t fold = 0; fold < folds.count() && !singles; ++fold) {
    double sum = whole;
    for (const std::uint32_t subject : folds.members[fold]) sum += terms[subject];
    products[fold] = sum;
  }
  return whole;
}

double sum_shifted_products(const WholeRanks& x, const WholeRanks& y,
                            std::span<const std::uint32_t> left_out) {
  const Doubles tag;
  const hn::Rebind<std::int32_t, Doubles> narrow;
  const auto shifted = [&](const WholeRanks& side, std::size_t i) {
    const auto whole = hn::Load(narrow, &side.ranks[i]);
    auto ranks = whole;
    for (const std::uint32_t subject : left_out) {
      const auto gap = whole - hn::Set(narrow, side.ranks[subject]);
      ranks -= hn::Min(hn::Max(gap, hn::Set(narrow, -1)), hn::Set(narrow, 1));
    }
    return hn::PromoteTo(tag, ranks);
  };
  auto products = hn::Zero(tag);
  for (std::size_t i = 0; i < x.ranks.size(); i += hn::Lanes(tag)) {
    products = hn::MulAdd(shifted(x, i), shifted(y, i), products);
  }
  return hn::GetLane(hn::SumOfLanes(tag, products));
}

/// Most edges that the screen leaves in doubt pass in no fold, and single precision can show it.
HWY_INLINE bool fails_every_fold(const float* edge, const float* score, std::size_t subjects,
                                 double critical) {
  const hn::ScalableTag<float> tag;
  auto sum = hn::Zero(tag);
  for (std::size_t i = 0; i < subjects; i += hn::Lanes(tag)) {
    sum = hn::MulAdd(hn::Load(tag, edge + i), hn::Load(tag, score + i), sum);
  }
  const auto whole_r = hn::SumOfLanes(tag, sum) * hn::Set(tag, 1 - 1.0F / subjects);
  const auto limit = hn::Set(tag, critical * critical);
  auto excess = hn::Set(tag, -1);
  for (std::size_t i = 0; i < subjects; i += hn::Lanes(tag)) {
    const auto a = hn::Load(tag, edge + i);
    const auto b = hn::Load(tag, score + i);
    const auto cross = hn::NegMulAdd(a, b, whole_r);
    const auto left = hn::NegMulAdd(a, a, hn::Set(tag, 1)) * hn::NegMulAdd(b * b, limit, limit);
    excess = hn::Max(excess, hn::MulSub(cross, cross, left));
  }
  // The sum loses at most a rounding for each term of a lane, and squaring doubles that.
  return hn::AllTrue(
      tag, hn::Lt(excess, hn::Set(tag, -2e-7F * (20 + 1.0F * subjects / hn::Lanes(tag)))));
}

bool test_leverage_folds(const float* edge, const float* score, std::size_t subjects,
                         double critical, Verdicts* verdicts) {
  if (fails_every_fold(edge, score, subjects, critical)) return false;
  const Doubles wide;
  const hn::Rebind<float, Doubles> narrow;
  hn::Vec<Doubles> sums[2] = {hn::Zero(wide), hn::Zero(wide)};
  for (std::size_t i = 0; i < subjects; i += 2 * hn::Lanes(wide)) {
    for (std::size_t k = 0; k < 2; ++k) {
      const std::size_t at = i + k * hn::Lanes(wide);
      sums[k] += hn::PromoteTo(wide, hn::Load(narrow, edge + at) * hn::Load(narrow, score + at));
    }
  }
  const double whole_r =
      hn::GetLane(hn::SumOfLanes(wide, sums[0] + sums[1])) * (1 - 1.0 / subjects);

  // The fold's r is (r - ab) / sqrt((1 - a^2)(1 - b^2)); squares save the root. No factor passes 1,
  // so these allow for ten single-precision roundings in each.
  const hn::ScalableTag<float> tag;
  const auto cross_slack = hn::Set(tag, 6e-7);
  const auto limit_slack = hn::Set(tag, 1.2e-6 * critical * critical);
  const auto one = hn::Set(tag, 1);
  for (std::size_t word = 0; word * word_bits < subjects; ++word) {
    Verdicts tests;
    for (std::size_t bit = 0; bit < word_bits; bit += hn::Lanes(tag)) {
      const auto a = hn::Load(tag, edge + word * word_bits + bit);
      const auto b = hn::Load(tag, score + word * word_bits + bit);
      const auto cross = hn::NegMulAdd(a, b, hn::Set(tag, whole_r));
      const auto limit =
          hn::NegMulAdd(a, a, one) * hn::NegMulAdd(b, b, one) * hn::Set(tag, critical * critical);
      const auto slack = hn::MulAdd(hn::MulAdd(hn::Abs(cross), hn::Set(tag, 2), cross_slack),
                                    cross_slack, limit_slack);
      record(tag, cross, cross * cross, limit - slack, limit + slack, bit, tests);
    }
    verdicts[word] = tests;
  }
  drop_padding(subjects, verdicts);
  return true;
}

}  // namespace
}  // namespace numerus::stats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numerus::stats {

HWY_EXPORT(assign_ranks);
HWY_EXPORT(test_rank_folds);
HWY_EXPORT(sum_fold_terms);
HWY_EXPORT(sum_shifted_products);
HWY_EXPORT(test_leverage_folds);

void WholeRanks::assign(const SortOrder& sorted) {
  order = sorted.entries;
  ties.clear();
  if (sorted.has_ties) {
    plain_order.clear();
    sorted.for_each_subject(0, order.size(), [&](auto subject) { plain_order.push_back(subject); });
    sorted.for_each_run([&](std::size_t first, std::size_t end) {
      if (end - first > 1) ties.emplace_back(first, end);
    });
    order = plain_order;
  }
  const std::size_t size = padded(order.size());
  ranks.resize(size);
  fold_length.resize(size);
  sums.resize(size);
  terms.resize(size);
  HWY_DYNAMIC_DISPATCH(assign_ranks)(*this);
}

double WholeRanks::without(std::span<const std::uint32_t> left_out, std::int32_t rank) const {
  std::int32_t shift = 0;
  for (const std::uint32_t subject : left_out) shift += std::clamp(rank - ranks[subject], -1, 1);
  return rank - shift;
}

double rough_fold_products(WholeRanks& x, WholeRanks& y, const Folds& folds, double* products) {
  return HWY_DYNAMIC_DISPATCH(sum_fold_terms)(x, y, folds, products);
}

double fold_product(const WholeRanks& x, const WholeRanks& y,
                    std::span<const std::uint32_t> left_out) {
  const double padding = x.ranks.size() - x.order.size();
  double product = HWY_DYNAMIC_DISPATCH(sum_shifted_products)(x, y, left_out) -
                   padding * x.without(left_out, 0) * y.without(left_out, 0);
  for (const std::uint32_t subject : left_out) {
    product -= x.without(left_out, x.ranks[subject]) * y.without(left_out, y.ranks[subject]);
  }
  return product;
}

Influence rank_influence(std::size_t subjects, const Aligned<double>& deviations) {
  // In doubled ranks, a subject takes at most n(n - 1) from a sum of squares and moves a
  // cross-product by at most n(n + 1).
  const double n = subjects;
  const double squares = dot(deviations, deviations);
  return {.shrink = std::sqrt(std::max(0.0, 1 - n * (n - 1) / squares)),
          .reach = std::sqrt(n * (n + 1) / squares)};
}

void test_ranks(WholeRanks& edge, WholeRanks& score, double critical,
                std::span<Verdicts> verdicts) {
  HWY_DYNAMIC_DISPATCH(test_rank_folds)(edge, score, critical, verdicts.data());
}

Influence write_leverages(const Aligned<double>& deviations, std::size_t subjects, float* out) {
  const double squares = dot(deviations, deviations);
  const double scale = squares > 0 ? std::sqrt(subjects / (subjects - 1.0) / squares) : 0;
  double reach = 0;
  for (std::size_t i = 0; i < subjects; ++i) {
    out[i] = deviations[i] * scale;
    reach = std::max(reach, std::abs(deviations[i] * scale));
  }
  return {.shrink = std::sqrt(std::max(0.0, 1 - reach * reach)), .reach = reach};
}

bool test_leverages(const float* edge, const float* score, std::size_t subjects, double critical,
                    std::span<Verdicts> verdicts) {
  return HWY_DYNAMIC_DISPATCH(test_leverage_folds)(edge, score, subjects, critical,
                                                   verdicts.data());
}

}  // namespace numerus::stats
#endif
