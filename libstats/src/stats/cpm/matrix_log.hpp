#pragma once

#include <cstddef>

#include "stats/cpm/tridiagonal.hpp"

namespace numerus::stats {

/// The logarithm of one subject's shrunk correlations after another. It holds the scratch space.
struct MatrixLog {
  /// Both arrays run along the rows of the upper triangle. `z` is padded(), and is overwritten.
  void take(std::size_t nodes, double* z, float* logs);

  SymmetricMatrix correlations;
  Tridiagonal reduced;
  /// Nodes x shifts, real and imaginary: the inverse's diagonal, and each row over the one above.
  std::array<Aligned<double>, 2> diagonals, ratios;
  std::array<Aligned<double>, 2> products;  ///< Panels of Q L, and of Q L' Q'.
};

}  // namespace numerus::stats
