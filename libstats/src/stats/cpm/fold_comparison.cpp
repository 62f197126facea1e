#include "stats/cpm/fold_comparison.hpp"

#include <cmath>

#include "numerus/core/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/cpm/fold_comparison.cpp"
#include <hwy/foreach_target.h>

#include "stats/cpm/mask_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numerus::stats::HWY_NAMESPACE {
namespace {

using Doubles = hn::ScalableTag<double>;

HWY_INLINE hn::Vec<Doubles> changed(double whole, const float* changes) {
  const hn::Rebind<float, Doubles> narrow;
  return hn::PromoteTo(Doubles(), hn::Load(narrow, changes)) + hn::Set(Doubles(), whole);
}

bool compare_tables(const FoldComparison& comparison, FoldTables::Scratch& scratch,
                    Verdicts* verdicts) {
  const Doubles tag;
  // Copied out, since the compiler would otherwise load each again after every store.
  const float* edge = comparison.edge.changes.data();
  const float* score = comparison.score.changes.data();
  const double* edge_whole = comparison.edge.whole.data();
  const double* score_whole = comparison.score.whole.data();
  const double* crosses = scratch.cross.data();
  const double* slacks = comparison.slack;
  double* takens = scratch.taken.data();
  double* limits = scratch.limit.data();
  const std::size_t folds = comparison.folds;
  const std::size_t rows = comparison.edge.whole.size();
  const auto critical = hn::Set(tag, comparison.critical);
  const auto rounding = hn::Set(tag, comparison.rounding);

  auto excess = hn::Set(tag, -HUGE_VAL);
  for (std::size_t i = 0; i < folds; i += hn::Lanes(tag)) {
    auto taken = hn::Zero(tag);
    for (std::size_t row = 1, at = padded(folds) + i; row < rows; ++row, at += padded(folds)) {
      taken = hn::MulAdd(changed(edge_whole[row], edge + at), changed(score_whole[row], score + at),
                         taken);
    }
    const auto limit =
        changed(edge_whole[0], edge + i) * changed(score_whole[0], score + i) * critical;
    hn::Store(taken, tag, takens + i);
    hn::Store(limit, tag, limits + i);
    const auto size = hn::Abs(hn::Load(tag, crosses + i) - taken) + hn::Load(tag, slacks + i);
    excess = hn::Max(excess, size - limit);
  }
  if (hn::AllTrue(tag, hn::Lt(excess + rounding, hn::Zero(tag)))) return false;

  for (std::size_t word = 0; word * word_bits < folds; ++word) {
    Verdicts tests;
    for (std::size_t bit = 0; bit < word_bits; bit += hn::Lanes(tag)) {
      const std::size_t i = word * word_bits + bit;
      const auto cross = hn::Load(tag, crosses + i) - hn::Load(tag, takens + i);
      const auto limit = hn::Load(tag, limits + i);
      const auto slack = hn::Load(tag, slacks + i) + rounding;
      record(tag, cross, hn::Abs(cross), limit - slack, limit + slack, bit, tests);
    }
    verdicts[word] = tests;
  }
  drop_padding(folds, verdicts);
  return true;
}

void multiply_add(const double* HWY_RESTRICT x, const double* HWY_RESTRICT y, std::size_t count,
                  double* HWY_RESTRICT sums) {
  for (std::size_t i = 0; i < count; ++i) sums[i] += x[i] * y[i];
}

}  // namespace
}  // namespace numerus::stats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numerus::stats {

HWY_EXPORT(compare_tables);
HWY_EXPORT(multiply_add);

bool compare_folds(const FoldComparison& comparison, FoldTables::Scratch& scratch,
                   std::span<Verdicts> verdicts) {
  return HWY_DYNAMIC_DISPATCH(compare_tables)(comparison, scratch, verdicts.data());
}

void add_products(const double* x, const double* y, std::size_t count, double* sums) {
  HWY_DYNAMIC_DISPATCH(multiply_add)(x, y, count, sums);
}

}  // namespace numerus::stats
#endif
