#include "stats/edges/components.hpp"

#include <algorithm>
#include <numeric>

#include "numerus/core/lists.hpp"
#include "stats/cpm/folds.hpp"

namespace numerus::stats {
namespace {

/// For each edge, a number under 2 x nodes that its component alone has.
std::vector<std::uint32_t> component_labels(std::span<const SignedEdge> edges,
                                            const arma::umat& edge_nodes, std::size_t nodes) {
  std::vector<std::uint32_t> parent(2 * nodes);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](SignedEdge edge, arma::uword end) {
    std::uint32_t node = edge_nodes.at(edge.edge, end) + (edge.positive ? 0 : nodes);
    while (parent[node] != node) node = parent[node] = parent[parent[node]];
    return node;
  };
  for (const SignedEdge edge : edges) parent[root(edge, 0)] = root(edge, 1);
  return collect<std::uint32_t>(edges, [&](SignedEdge edge) { return root(edge, 0); });
}

}  // namespace

std::vector<EdgeComponent> find_components(std::span<const SignedEdge> edges,
                                           const arma::umat& edge_nodes, std::size_t nodes) {
  const Folds sets(arma::conv_to<arma::uvec>::from(component_labels(edges, edge_nodes, nodes)));
  auto components = collect<EdgeComponent>(sets.members, [&](const auto& members) {
    const arma::uvec own(collect<arma::uword>(members, [&](auto k) { return edges[k].edge; }));
    return EdgeComponent{edges[members[0]].positive, own,
                         arma::unique(edge_nodes.rows(own)).eval().n_elem};
  });
  std::ranges::stable_sort(components, std::greater(),
                           [](auto& each) { return each.edges.n_elem; });
  return components;
}

std::size_t largest_component(std::span<const SignedEdge> edges, const arma::umat& edge_nodes,
                              std::size_t nodes) {
  std::vector<std::uint32_t> sizes(2 * nodes);
  for (const std::uint32_t label : component_labels(edges, edge_nodes, nodes)) ++sizes[label];
  return std::ranges::max(sizes);
}

}  // namespace numerus::stats
