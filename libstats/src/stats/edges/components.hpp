#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "numerus/stats/edge_tests.hpp"

namespace numerus::stats {

struct SignedEdge {
  std::uint32_t edge;
  bool positive;
};

/// From the largest down, and of equals, by their first edges.
[[nodiscard]] std::vector<EdgeComponent> find_components(std::span<const SignedEdge> edges,
                                                         const arma::umat& edge_nodes,
                                                         std::size_t nodes);

/// The number of edges in the first of those.
[[nodiscard]] std::size_t largest_component(std::span<const SignedEdge> edges,
                                            const arma::umat& edge_nodes, std::size_t nodes);

}  // namespace numerus::stats
