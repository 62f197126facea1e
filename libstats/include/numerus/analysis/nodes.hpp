#pragma once

#include <optional>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/tables/table.hpp"

namespace numerus::analysis {

/// A way to divide the nodes, such as by lobe. Every node has a level.
struct Division {
  std::string name;  ///< "hemisphere", "lobe" or "network".
  tables::Categories regions;

  /// "within Motor", or "Motor to Visual".
  [[nodiscard]] std::string pair_name(std::size_t a, std::size_t b) const {
    return (a == b ? "within " : regions.levels[a] + " to ") + regions.levels[b];
  }
  [[nodiscard]] arma::uvec region_of() const {
    return arma::conv_to<arma::uvec>::from(regions.codes);
  }
};

/// What is known of each node of a connectome.
struct NodeTable {
  std::vector<std::string> names;  ///< Empty if the table has none.
  arma::mat centroids;             ///< Nodes x 3 in mm, NaN where unknown; or empty.
  std::vector<Division> divisions;
  std::vector<std::string> notes;  ///< Sentences on what was assumed.

  /// Null if the nodes are not divided that way.
  [[nodiscard]] const Division* division(const std::string& name) const;
  /// Networks, or else lobes, or else hemispheres. Null if there are none.
  [[nodiscard]] const Division* finest() const;
};

/// Whether the labels are "1", "2", ..., as they are where the files have none.
[[nodiscard]] bool is_numbered(const std::vector<std::string>& labels);

/// By `networks`, or if those are all empty, by names such as Schaefer's 7Networks_LH_Vis_1.
[[nodiscard]] std::optional<Division> network_division(const std::vector<std::string>& names,
                                                       std::vector<std::string> networks);

/// Reads the rows of `labels` from a table with any of the columns name, x, y, z, hemisphere, lobe
/// and network. The hemispheres are "left" and "right", from x where no column gives them.
/// Schaefer's names give networks.
///
/// Throws InputError unless a column holds every label once, or if numbered nodes are fewer than
/// the rows, as they are for another atlas.
[[nodiscard]] NodeTable read_node_table(const std::string& file,
                                        const std::vector<std::string>& labels,
                                        const std::string& network_column = {});

/// The same from an atlas's own table, whose rows are also the order of nodes that have no labels.
[[nodiscard]] NodeTable atlas_node_table(const tables::Table& table,
                                         const std::vector<std::string>& labels,
                                         const std::string& network_column = {});

}  // namespace numerus::analysis
