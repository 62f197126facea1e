#pragma once

// Which two nodes each value of a stack of edges belongs to. The file itself does not say.

#include <cstddef>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/tables/connectomes.hpp"

namespace numerus::tables {

inline constexpr std::size_t on_diagonal = std::numeric_limits<std::size_t>::max();

inline bool has_diagonal(EdgeOrder order) {
  return order == EdgeOrder::upper_with_diagonal || order == EdgeOrder::lower_with_diagonal;
}

inline bool is_upper(EdgeOrder order) {
  return order == EdgeOrder::upper || order == EdgeOrder::upper_with_diagonal;
}

/// nilearn's vectors hold the diagonal divided by the root of 2.
inline double unscaled_diagonal(double value) {
  return std::abs(value * std::numbers::sqrt2 - 1) < 1e-4 ? 1 : value;
}

/// Calls `visit(a, b)` with the nodes a <= b of each stored value, in turn.
template <class Visit>
void for_each_stored(EdgeOrder order, std::size_t nodes, Visit visit) {
  const std::size_t gap = has_diagonal(order) ? 0 : 1;
  for (std::size_t row = 0; row < nodes; ++row) {
    if (is_upper(order)) {
      for (std::size_t column = row + gap; column < nodes; ++column) visit(row, column);
    } else {
      for (std::size_t column = 0; column + gap <= row; ++column) visit(column, row);
    }
  }
}

/// For each stored value, its column in Connectomes::edges, or `on_diagonal`.
[[nodiscard]] std::vector<std::size_t> edge_columns(EdgeOrder order, std::size_t nodes);

/// A sentence on how the values were taken.
[[nodiscard]] std::string order_note(EdgeOrder order, std::size_t nodes);

/// Throws InputError if `edges`, read in the `assumed` order, show that they were stored in
/// another. Only a diagonal counts against an order that the user `named`.
void check_edge_order(const std::string& file, const arma::mat& edges, std::size_t nodes,
                      EdgeOrder assumed, bool named);

}  // namespace numerus::tables
