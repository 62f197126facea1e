// What the reports of CPM and of the edge tests share.
#pragma once

#include <array>
#include <string>
#include <vector>
#include "numerus/analysis/dataset.hpp"
#include "numerus/stats/anatomy.hpp"
#include "report/plot.hpp"
#include "report/report.hpp"

namespace numerus::app {

inline constexpr std::array tail_colors = {color::red, color::blue};

[[nodiscard]] std::string capitalized(std::string word);

/// A node's label, and its name if it has one.
[[nodiscard]] std::string node_title(const analysis::Dataset& inputs, arma::uword node);

/// Some edges, by the size of their `values`.
[[nodiscard]] arma::uvec strongest_first(const arma::vec& values, const arma::uvec& edges);

/// "Observed age", or "Observed score" for a target that has no name.
[[nodiscard]] std::string score_label(const std::string& kind, const analysis::Target& target);

/// The nodes along a side of a matrix: by network, lobe or hemisphere, or else as they came.
struct NodeOrder {
  explicit NodeOrder(const analysis::Dataset& inputs)
      : NodeOrder(inputs.node_labels.size(), inputs.nodes.finest()) {}
  /// `division` may be null.
  NodeOrder(std::size_t nodes, const analysis::Division* division);

  arma::uvec places;  ///< Of each node, counted from 0.
  Axis axis = {.label = "Node"};
  std::string caption;  ///< A sentence on the order, with a space before it; or empty.
};

/// Nodes x nodes in that order, with a value for each edge. The colors end at plus and minus
/// `limit`.
[[nodiscard]] std::string edge_map_svg(const analysis::Dataset& inputs, const arma::vec& values,
                                       const std::string& title, const std::string& label,
                                       std::optional<double> limit = {});

/// Regions x regions, with a value for each of `pairs`.
[[nodiscard]] std::string pair_map_svg(const analysis::Division& division,
                                       const std::vector<stats::RegionPair>& pairs,
                                       const std::vector<double>& values, const std::string& title,
                                       const std::string& label);

/// A null distribution, and the value that was observed.
[[nodiscard]] std::string null_svg(const arma::vec& null, double observed, const std::string& label,
                                   const std::string& title, const std::string& note,
                                   const char* color);

struct EdgeSet {
  std::string title;    ///< Empty for a set that is not drawn.
  std::string caption;  ///< What they are, such as "The positive consensus edges".
  arma::uvec edges;     ///< The strongest first, since only so many are drawn.
};

/// A circle plot and a glass brain of the positive set and of the negative one.
void add_edge_drawings(const analysis::Dataset& inputs, const std::array<EdgeSet, 2>& sets,
                       Report& report);

void add_data_section(const analysis::Dataset& inputs, Report& report);

}  // namespace numerus::app
