#pragma once

#include <vector>

#include <armadillo>

// Where a set of edges lies. `edge_nodes` is edges x 2 and lists every edge that could have been
// chosen; `chosen` picks some of its rows. Everything counts from 0.

namespace numerus::stats {

/// Each matrix is regions x regions and symmetric, and counts an edge once on each side of the
/// diagonal.
struct RegionCounts {
  arma::mat chosen;
  arma::mat possible;
  /// What each cell would hold on average, were as many edges chosen at random.
  arma::mat expected;
  /// Per region: the ends of chosen edges, so an edge within it counts twice.
  arma::vec ends;
  arma::vec expected_ends;
};

/// `region_of` has each node's region.
///
/// Throws InputError if an edge or a node is out of range.
[[nodiscard]] RegionCounts count_by_region(const arma::umat& edge_nodes, const arma::uvec& chosen,
                                           const arma::uvec& region_of);

struct RegionPair {
  arma::uword first = 0;
  arma::uword second = 0;  ///< Not below the first.
  arma::uvec edges;
};

/// The pairs that have any edge, in order.
[[nodiscard]] std::vector<RegionPair> edges_by_pair(const arma::umat& edge_nodes,
                                                    const arma::uvec& region_of);

/// The number of chosen edges at each node.
[[nodiscard]] arma::uvec node_degrees(const arma::umat& edge_nodes, const arma::uvec& chosen,
                                      arma::uword nodes);

/// The nodes of degree 2 or more that lie over two SDs above the mean, highest first.
[[nodiscard]] arma::uvec find_hubs(const arma::uvec& degrees);

/// The edges with at least one end in a region.
[[nodiscard]] arma::uvec edges_touching(const arma::umat& edge_nodes, const arma::uvec& region_of,
                                        arma::uword region);

}  // namespace numerus::stats
