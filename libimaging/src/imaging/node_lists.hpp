#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace numerus::imaging {

using NodeNames = std::map<long, std::string>;

struct NodeList {
  NodeNames names;
  NodeNames networks;  ///< Of the nodes that have one.
};

/// Reads a table with a column of labels and one of names, such as a BIDS `dseg.tsv`.
[[nodiscard]] NodeList read_node_list(const std::filesystem::path& file);

}  // namespace numerus::imaging
