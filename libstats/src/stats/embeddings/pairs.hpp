#pragma once

// The two loops over all pairs of points.

#include <cstddef>

#include <armadillo>

namespace numerus::stats {

/// Each matrix is neighbors x points, nearest first. Of two at one distance the earlier is nearer.
struct Neighbors {
  arma::umat indexes;
  arma::mat squared_distances;
};

/// A point is not its own neighbor, so `count` must be below the number of points.
[[nodiscard]] Neighbors nearest_neighbors(const arma::mat& points, arma::uword count,
                                          unsigned threads);

/// With q = 1 / (1 + squared distance), sums over all other points.
struct Repulsion {
  float x = 0;  ///< Of q^2 times the offset.
  float y = 0;
  float affinity = 0;  ///< Of q.
};

/// Fills entries `first` to `last` - 1 of `sums`. `map` is points x 2.
void repel(const arma::fmat& map, std::size_t first, std::size_t last, Repulsion* sums);

}  // namespace numerus::stats
