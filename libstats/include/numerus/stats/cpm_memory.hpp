#pragma once

#include <algorithm>

namespace numerus::stats {

/// The most that cpm() spends on tables that speed up small folds, for a matrix of edges with this
/// many values: 4 GB, or four times the matrix.
[[nodiscard]] inline double most_fold_table_bytes(double edge_values) {
  return std::max(4e9, 4 * sizeof(double) * edge_values);
}

}  // namespace numerus::stats
