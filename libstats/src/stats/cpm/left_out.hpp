#pragma once

#include <cstdint>
#include <span>

#include "stats/cpm/columns.hpp"
#include "stats/cpm/screen.hpp"

// Tests one edge against one score vector with each subject left out in turn, in time linear in
// the subjects. The verdicts have a bit for each subject; docs/cpm-algorithm.md has the formulas.

namespace numerus::stats {

/// A column's doubled, centered mid-ranks over all subjects.
struct WholeRanks {
  void assign(const SortOrder& sorted);

  SortOrder order;
  Aligned<std::int32_t> ranks;
  Aligned<double> fold_length;  ///< The length of the ranks without each subject.
  Aligned<std::int64_t> sums;   ///< Scratch for the running sums in this column's order.
};

/// `deviations` are the column's over all subjects.
Influence rank_influence(const SortOrder& order, const Aligned<double>& deviations);

/// Leaves no test open.
void test_ranks(WholeRanks& edge, WholeRanks& score, double critical, std::span<Verdicts> verdicts);

/// Takes a value x to (x - center) scale - shift: centered, and scaled so that its square is the
/// share of the column's sum of squares that goes when its subject is left out.
struct Leverage {
  Leverage() = default;
  Leverage(const double* values, std::size_t subjects, const Aligned<double>& deviations);

  double center = 0;
  double scale = 0;
  double shift = 0;
  Influence influence;
};

/// Fills `out`, which is padded.
void apply_leverage(const Leverage& leverage, std::span<const double> values, Aligned<double>& out);

/// Takes results of apply_leverage(). Leaves open the tests that rounding could decide.
void test_values(const Aligned<double>& edge, const Aligned<double>& score, std::size_t subjects,
                 double critical, std::span<Verdicts> verdicts);

}  // namespace numerus::stats
