#include "stats/cpm/fold_comparison.hpp"

#include "stats/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/cpm/fold_comparison.cpp"
#include <hwy/foreach_target.h>

#include "stats/cpm/mask_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numerus::stats::HWY_NAMESPACE {
namespace {

using Doubles = hn::ScalableTag<double>;

HWY_INLINE hn::Vec<Doubles> table_row(const FoldTable& table, std::size_t row, std::size_t at) {
  const hn::Rebind<float, Doubles> narrow;
  return hn::PromoteTo(Doubles(), hn::Load(narrow, &table.changes[at])) +
         hn::Set(Doubles(), table.whole[row]);
}

void compare_tables(const FoldComparison& comparison, FoldTables::Scratch& scratch,
                    Verdicts* verdicts) {
  const Doubles tag;
  const auto& [edge, score, folds, critical, slacks, rounding] = comparison;
  const std::size_t rows = edge.whole.size();
  const std::size_t stride = padded(folds);
  for (std::size_t word = 0; word * word_bits < folds; ++word) {
    Verdicts tests;
    for (std::size_t bit = 0; bit < word_bits; bit += hn::Lanes(tag)) {
      const std::size_t i = word * word_bits + bit;
      if (i >= folds) break;
      auto taken = hn::Zero(tag);
      for (std::size_t row = 1; row < rows; ++row) {
        const std::size_t at = row * stride + i;
        taken = hn::MulAdd(table_row(edge, row, at), table_row(score, row, at), taken);
      }
      const auto limit = table_row(edge, 0, i) * table_row(score, 0, i) * hn::Set(tag, critical);
      const auto cross = hn::Load(tag, &scratch.cross[i]) - taken;
      const auto slack = hn::Load(tag, slacks + i) + hn::Set(tag, rounding);
      hn::Store(taken, tag, &scratch.taken[i]);
      hn::Store(limit, tag, &scratch.limit[i]);
      record(tag, cross, hn::Abs(cross), limit - slack, limit + slack, bit, tests);
    }
    verdicts[word] = tests;
  }
  drop_padding(folds, verdicts);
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

void compare_folds(const FoldComparison& comparison, FoldTables::Scratch& scratch,
                   std::span<Verdicts> verdicts) {
  HWY_DYNAMIC_DISPATCH(compare_tables)(comparison, scratch, verdicts.data());
}

void add_products(const double* x, const double* y, std::size_t count, double* sums) {
  HWY_DYNAMIC_DISPATCH(multiply_add)(x, y, count, sums);
}

}  // namespace numerus::stats
#endif
