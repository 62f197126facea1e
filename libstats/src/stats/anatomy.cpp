#include "numerus/stats/anatomy.hpp"

#include <algorithm>
#include <map>

#include "numerus/core/lists.hpp"
#include "stats/checks.hpp"

namespace numerus::stats {
namespace {

void check_network(const arma::umat& edge_nodes, const arma::uvec& chosen, arma::uword nodes) {
  if (edge_nodes.n_cols != 2 || edge_nodes.is_empty() || edge_nodes.max() >= nodes) {
    refuse("each edge needs two of the " + std::to_string(nodes) + " nodes");
  }
  if (arma::any(chosen >= edge_nodes.n_rows)) refuse("a chosen edge does not exist");
}

arma::mat count_pairs(const arma::umat& edge_nodes, const arma::uvec& region_of) {
  arma::mat counts(region_of.max() + 1, region_of.max() + 1);
  for (arma::uword edge = 0; edge < edge_nodes.n_rows; ++edge) {
    const arma::uword a = region_of[edge_nodes(edge, 0)];
    const arma::uword b = region_of[edge_nodes(edge, 1)];
    counts(b, a) = ++counts(a, b);
  }
  return counts;
}

}  // namespace

RegionCounts count_by_region(const arma::umat& edge_nodes, const arma::uvec& chosen,
                             const arma::uvec& region_of) {
  check_network(edge_nodes, chosen, region_of.n_elem);
  RegionCounts counts = {count_pairs(edge_nodes.rows(chosen), region_of),
                         count_pairs(edge_nodes, region_of)};
  counts.expected = counts.possible * (1.0 * chosen.n_elem / edge_nodes.n_rows);
  counts.ends = arma::sum(counts.chosen, 1) + counts.chosen.diag();
  counts.expected_ends = arma::sum(counts.expected, 1) + counts.expected.diag();
  return counts;
}

std::vector<RegionPair> edges_by_pair(const arma::umat& edge_nodes, const arma::uvec& region_of) {
  check_network(edge_nodes, {}, region_of.n_elem);
  std::map<std::pair<arma::uword, arma::uword>, std::vector<arma::uword>> edges;
  for (arma::uword edge = 0; edge < edge_nodes.n_rows; ++edge)
    edges[std::minmax(region_of[edge_nodes(edge, 0)], region_of[edge_nodes(edge, 1)])].push_back(
        edge);
  return collect<RegionPair>(edges, [](const auto& pair) {
    return RegionPair{pair.first.first, pair.first.second, pair.second};
  });
}

arma::uvec node_degrees(const arma::umat& edge_nodes, const arma::uvec& chosen, arma::uword nodes) {
  check_network(edge_nodes, chosen, nodes);
  arma::uvec degrees(nodes);
  for (const arma::uword node : arma::umat(edge_nodes.rows(chosen))) ++degrees[node];
  return degrees;
}

arma::uvec find_hubs(const arma::uvec& degrees) {
  if (degrees.is_empty()) return {};
  const auto values = arma::conv_to<arma::vec>::from(degrees);
  const arma::uvec hubs =
      arma::find(values > std::max(1.0, arma::mean(values) + 2 * arma::stddev(values)));
  return hubs(arma::stable_sort_index(values(hubs), "descend"));
}

arma::uvec edges_touching(const arma::umat& edge_nodes, const arma::uvec& region_of,
                          arma::uword region) {
  check_network(edge_nodes, {}, region_of.n_elem);
  return arma::find(region_of(edge_nodes.col(0)) == region ||
                    region_of(edge_nodes.col(1)) == region);
}

}  // namespace numerus::stats
