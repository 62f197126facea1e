#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "stats/cpm/aligned.hpp"

// Both the logarithm of a matrix and ridge regression ask for (A + s I)^-1 at many shifts s. Once A
// is tridiagonal each shift takes one pass, so neither needs eigenvectors, which cost several times
// as much.

namespace numerus::stats {

/// A panel is this many columns, stored row by row, so that vector code takes them all at once.
inline constexpr std::size_t panel_columns = 32;
using PanelRow = std::array<double, panel_columns>;

/// In strips of 32 rows, each from its block on the diagonal to the last column.
class SymmetricMatrix {
 public:
  /// `entry(i, j)` is asked only for i <= j.
  template <class Entry>
  void fill(std::size_t size, Entry entry) {
    size_ = size;
    values_.resize(start(groups_of(panel_columns, size)));
    double* out = values_.data();
    for (std::size_t first = 0; first < size; first += panel_columns) {
      for (std::size_t j = first; j < size; ++j) {
        for (std::size_t i = first; i < first + panel_columns; ++i)
          *out++ = i < size ? entry(std::min(i, j), std::max(i, j)) : 0;
      }
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  /// The 32 rows from `first` on, in a column that is not before it.
  [[nodiscard]] double* at(std::size_t first, std::size_t column) {
    return &values_[start(first / panel_columns) + (column - first) * panel_columns];
  }

 private:
  [[nodiscard]] std::size_t start(std::size_t strip) const {
    return panel_columns * (strip * size_ - panel_columns * (strip * strip - strip) / 2);
  }

  std::size_t size_ = 0;
  Aligned<double> values_;
};

/// L D L' of T + shift I.
struct Pivots {
  std::vector<double> ratios;  ///< Left of L's diagonal.
  std::vector<double> inverses;
  double log_determinant = 0;
};

/// A = Q T Q', by Householder's reflections.
struct Tridiagonal {
  /// Destroys the matrix, whose entries must be of a size near 1.
  void reduce(SymmetricMatrix& matrix);

  [[nodiscard]] std::size_t size() const { return diagonal.size(); }
  /// Multiplies a panel by Q'.
  void to_basis(double* panel) const;
  /// Multiplies a panel by Q. It is zero in its first `zero_rows`.
  void from_basis(double* panel, std::size_t zero_rows = 0) const;

  // For these three, T + shift I must be positive definite.
  [[nodiscard]] Pivots pivots(double shift) const;
  /// x' (T + shift I)^-1 x for each column x.
  [[nodiscard]] static PanelRow inverse_forms(const Pivots& pivots, const double* panel);
  /// Multiplies each column by (T + its own shift I)^-1.
  void solve(const PanelRow& shifts, double* panel) const;

  std::vector<double> diagonal;
  std::vector<double> beside;  ///< T(k - 1, k), after a first of 0.
  /// Each u of I - u u'. Number k acts on the first k rows, and has a zero after them.
  std::vector<double> reflections;
};

}  // namespace numerus::stats
