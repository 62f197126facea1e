#pragma once

// Where a network lies, in the paper's terms.

#include <cstddef>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/analysis/nodes.hpp"
#include "numerus/stats/inference.hpp"
#include "numerus/store/result.hpp"
#include "report/report.hpp"

namespace numerus::neuromarker {

/// Two counts of edges, tested against an even split. The test is NaN if both are zero.
struct EdgeSplit {
  std::size_t first = 0;
  std::size_t second = 0;
  double chi_square = stats::undefined;
  double p = stats::undefined;
};

struct RegionNodes {
  std::string region;  ///< As the node table spells it.
  std::size_t nodes = 0;
};

/// What the node table cannot tell, for lack of hemispheres or lobes, stays zero or empty.
struct NetworkAnatomy {
  std::vector<std::string> labels;  ///< Of every node of the atlas, as are the next three.
  analysis::NodeTable atlas;
  std::vector<std::string> brodmann_areas;  ///< Or empty.
  arma::uvec degrees;
  arma::umat edges;  ///< Edges x 2, counted from 0.

  std::size_t nodes = 0;  ///< Those with an edge, as in all the counts below.
  std::size_t right_nodes = 0;
  std::size_t left_nodes = 0;
  std::vector<RegionNodes> lobes;  ///< Most nodes first. An atlas with no lobes gives its networks.
  EdgeSplit across_and_within;     ///< Contralateral, then ipsilateral.
  EdgeSplit right_and_left;        ///< Of the ipsilateral edges.
  arma::uvec hubs;                 ///< The paper's rule: a degree above 1. Highest first.
};

/// `atlas` has a row for each of `labels`, or is empty. `edges` is edges x 2, counted from 0.
[[nodiscard]] NetworkAnatomy describe_network(std::vector<std::string> labels,
                                              analysis::NodeTable atlas, arma::umat edges);

/// The column brodmann of a node table, for each of `labels`. Empty without the file or the column.
[[nodiscard]] std::vector<std::string> read_brodmann_areas(const std::string& node_table,
                                                           const std::vector<std::string>& labels);

/// The paper's Table 2.
[[nodiscard]] TextTable hub_table(const NetworkAnatomy& network);

/// The counts and tests, and the counterparts of Table 2, Figures 4 and 5, and both supplementary
/// figures, with no heading.
void add_network_anatomy(const NetworkAnatomy& network, app::Report& report);

/// In the form that `numerus cpm apply --model` takes.
[[nodiscard]] Section network_table(const char* file, const NetworkAnatomy& network,
                                    std::string_view tail);

}  // namespace numerus::neuromarker
