#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "stats/cpm/columns.hpp"
#include "stats/cpm/screen.hpp"

// Tests one edge against one score vector with each small fold left out in turn, in time linear in
// the subjects. The verdicts have a bit for each fold; docs/cpm-algorithm.md has the formulas.

namespace numerus::stats {

/// A column's doubled, centered mid-ranks over all subjects.
struct WholeRanks {
  void assign(const SortOrder& sorted);
  /// What a rank becomes when some subjects are left out.
  [[nodiscard]] double without(std::span<const std::uint32_t> left_out, std::int32_t rank) const;

  std::span<const std::uint32_t> order;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ties;  ///< First and end, in `order`.
  std::vector<std::uint32_t> plain_order;                     ///< Holds `order` if there are ties.
  Aligned<std::int32_t> ranks;
  Aligned<double> fold_length;  ///< The length of the ranks without each subject.
  Aligned<std::int64_t> sums;   ///< Scratch for the running sums in this column's order.
  Aligned<double> terms;        ///< Scratch.
};

/// Writes each training set's cross-product into padded `products`, less the terms in which two
/// shifts of rank meet, and returns that of all subjects.
double rough_fold_products(WholeRanks& x, WholeRanks& y, const Folds& folds, double* products);
/// Bounds those terms, where `left_out` of `subjects` are in the fold.
inline double rough_product_slack(double subjects, double left_out) {
  return left_out * (3 * left_out - 2) * subjects;
}
/// One training set's exact cross-product.
double fold_product(const WholeRanks& x, const WholeRanks& y,
                    std::span<const std::uint32_t> left_out);

/// `deviations` are the column's over all subjects.
Influence rank_influence(std::size_t subjects, const Aligned<double>& deviations);

/// Leaves no test open.
void test_ranks(WholeRanks& edge, WholeRanks& score, double critical, std::span<Verdicts> verdicts);

/// For Pearson: scales a column's deviations so that the square of each is the share of the sum of
/// squares that goes when its subject is left out.
Influence write_leverages(const Aligned<double>& deviations, std::size_t subjects, float* out);

/// Takes padded leverages. Leaves open the tests that rounding could decide. Returns false, and
/// sets no verdicts, if it finds at once that every fold fails.
bool test_leverages(const float* edge, const float* score, std::size_t subjects, double critical,
                    std::span<Verdicts> verdicts);

}  // namespace numerus::stats
