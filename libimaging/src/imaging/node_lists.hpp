#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace numerus::imaging {

using NodeNames = std::map<long, std::string>;

/// Reads a table with a column of labels and one of names, such as a BIDS `dseg.tsv`.
[[nodiscard]] NodeNames read_node_names(const std::filesystem::path& file);

/// Those of an atlas's rising `labels` that `selection` picks; see AtlasOptions::nodes.
[[nodiscard]] std::vector<long> select_labels(const std::vector<long>& labels,
                                              const std::string& selection,
                                              const std::filesystem::path& atlas_file);

}  // namespace numerus::imaging
