#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <armadillo>

#include "numerus/core/large_buffer.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/correlation.hpp"
#include "numerus/stats/edge_matrix.hpp"
#include "stats/cpm/aligned.hpp"
#include "stats/cpm/folds.hpp"

namespace numerus::stats {

/// The subjects from the smallest value of a column to the largest.
struct SortOrder {
  /// Set in an entry whose value equals the next one's.
  static constexpr std::uint32_t tied_with_next = 1U << 31;

  /// Calls `visit(subject)` for the entries from `first` to before `end`.
  template <class Visit>
  void for_each_subject(std::size_t first, std::size_t end, Visit visit) const {
    for (std::size_t k = first; k < end; ++k) visit(entries[k] & ~tied_with_next);
  }

  /// Calls `visit(first, end)` for each run of equal values.
  template <class Visit>
  void for_each_run(Visit visit) const {
    for (std::size_t first = 0, last = 0; last < entries.size(); ++last) {
      if ((entries[last] & tied_with_next) != 0) continue;
      visit(first, last + 1);
      first = last + 1;
    }
  }

  std::span<const std::uint32_t> entries;
  bool has_ties;
};

/// Edges or score vectors (subjects x columns), as the selecting correlation sees them. For
/// Spearman a column is sorted, after which any training set's ranks take one pass.
class Columns {
 public:
  /// Sorts every column now, and holds 4 bytes for each value.
  Columns(const EdgeView& values, Correlation method, unsigned threads);
  /// Holds nothing, so a column is sorted whenever it is taken.
  Columns(EdgeView values, Correlation method) : values_(std::move(values)), method_(method) {}

  /// Sorted now if that `pays` and memory has room to spare; or else when they are taken.
  [[nodiscard]] static Columns sorted_if(bool pays, const EdgeView& values, Correlation method,
                                         unsigned threads);

  [[nodiscard]] const EdgeView& values() const { return values_; }
  [[nodiscard]] std::size_t count() const { return values_.n_cols; }
  [[nodiscard]] std::size_t subjects() const { return values_.n_rows; }
  [[nodiscard]] bool ranked() const { return method_ == Correlation::spearman; }

  /// Some of the columns, sorted.
  [[nodiscard]] Columns part(std::size_t first, std::size_t count) const;
  /// Only of sorted columns.
  [[nodiscard]] SortOrder order(std::size_t column) const {
    const std::uint32_t* entries = entries_ + column * (subjects() + 1);
    return {{entries, subjects()}, entries[subjects()] != 0};
  }

  /// The training members' values, or twice their mid-ranks, less the mean and padded with zeros.
  /// A constant gives exact zeros, and doubled ranks are whole numbers.
  void deviations(std::size_t column, const TrainingSet& training, Aligned<double>& out) const;
  /// `out` has the training set's padded_size().
  void deviations(std::size_t column, const TrainingSet& training, std::span<double> out) const;

 private:
  EdgeView values_;
  Correlation method_;
  LargeBuffer order_;
  const std::uint32_t* entries_ = nullptr;  ///< Each column's order, and then whether it has ties.
};

/// Runs `task(column, scratch)` for each column. A thread takes a whole panel at a time.
template <class Task>
void for_each_column(std::size_t columns, unsigned threads, Task task) {
  parallel_for(groups_of(word_bits, columns), threads, [&](std::size_t panel, unsigned) {
    Aligned<double> scratch;
    const std::size_t end = std::min(columns, (panel + 1) * word_bits);
    for (std::size_t column = panel * word_bits; column < end; ++column) task(column, scratch);
  });
}

/// A value amid a column's, to center sums on. Unlike the mean, one wild value cannot drag it.
template <class Value>
double typical_value(std::span<const Value> values) {
  const auto [low, high] = std::minmax(values.front(), values.back());
  return std::clamp(values[values.size() / 2], low, high);
}

/// Pearson's r of two results of Columns::deviations(); NaN if either is constant.
double deviation_r(const Aligned<double>& x, const Aligned<double>& y);

}  // namespace numerus::stats
