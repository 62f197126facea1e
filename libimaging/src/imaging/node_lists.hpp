#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace numerus::imaging {

using NodeNames = std::map<long, std::string>;

/// Reads a table with a column of labels and one of names, such as a BIDS `dseg.tsv`.
[[nodiscard]] NodeNames read_node_names(const std::filesystem::path& file);

}  // namespace numerus::imaging
