#include "imaging/node_lists.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "imaging/refuse.hpp"
#include "numerus/imaging/atlas.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/table.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::imaging {
namespace {

using Ranges = std::vector<std::pair<long, long>>;

/// "1" and "2" are the first columns of a table with no header.
std::optional<std::size_t> first_column(const tables::Table& table, bool numeric,
                                        std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const std::optional<std::size_t> column = table.find(name);
    if (column && table.is_numeric(*column) == numeric) return column;
  }
  return std::nullopt;
}

bool is_label(double value) { return value == std::round(value) && std::abs(value) < 1e15; }

std::vector<long> table_labels(const tables::Table& table, const std::filesystem::path& file) {
  const std::optional<std::size_t> column =
      table.column_count() == 1 ? 0
                                : first_column(table, true, {"label", "index", "node", "id", "1"});
  if (!column) {
    refuse(file,
           fmt::format("none of its columns ({}) holds labels", tables::list_some(table.names())),
           "Name that column index, label, node or id.");
  }
  std::vector<long> labels;
  for (const double value : expecting_numbers([&] { return table.numbers(*column); })) {
    if (!is_label(value)) throw table.error(labels.size(), *column, "a label is a whole number");
    labels.push_back(static_cast<long>(value));
  }
  return labels;
}

Ranges parse_ranges(const std::string& selection) {
  Ranges ranges;
  std::istringstream items(selection);
  for (std::string item; std::getline(items >> std::ws, item, ',');) {
    const std::size_t dash = item.find('-');
    const auto first = tables::parse_number(item.substr(0, dash));
    const auto last =
        dash == std::string::npos ? first : tables::parse_number(item.substr(dash + 1));
    if (!first || !last || !is_label(*first) || !is_label(*last) || *first > *last) {
      throw InputError(
          {.cause = fmt::format("the nodes '{}' are neither a file nor a list", selection),
           .remedy = "Give labels and ranges, such as 1-99,134-235."});
    }
    ranges.emplace_back(*first, *last);
  }
  return ranges;
}

Ranges read_ranges(const std::string& file) {
  const tables::Table table = tables::read_table(file);
  std::vector<long> labels;
  if (table.row_count() == 1 && table.name(0) == "1") {
    for (std::size_t column = 0; column < table.column_count(); ++column) {
      const double value = expecting_numbers([&] { return table.numbers(column); })[0];
      if (!is_label(value)) throw table.error(0, column, "a label is a whole number");
      labels.push_back(static_cast<long>(value));
    }
  } else {
    labels = table_labels(table, file);
  }
  Ranges ranges;
  for (const long label : labels) ranges.emplace_back(label, label);
  return ranges;
}

}  // namespace

NodeList read_node_list(const std::filesystem::path& file) {
  const tables::Table table = tables::read_table(file.string());
  const std::optional<std::size_t> column =
      first_column(table, false, {"name", "label", "region", "roi", "2"});
  if (!column) {
    refuse(file,
           fmt::format("none of its columns ({}) holds names", tables::list_some(table.names())),
           "Name that column name, label, region or roi.");
  }
  const std::optional<std::size_t> network =
      table.find("network") ? table.find("network") : table.find("network_label");
  NodeList list;
  const std::vector<long> labels = table_labels(table, file);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const std::string name = table.is_missing(row, *column) ? std::to_string(labels[row])
                                                            : std::string(table.text(row, *column));
    if (network && !table.is_missing(row, *network))
      list.networks[labels[row]] = table.text(row, *network);
    if (!list.names.emplace(labels[row], name).second) {
      throw table.error(row, *column, fmt::format("label {} is named twice", labels[row]));
    }
  }
  return list;
}

std::vector<long> select_labels(const std::vector<long>& labels, const std::string& selection,
                                const std::filesystem::path& atlas_file) {
  const Ranges ranges =
      tables::source_exists(selection) ? read_ranges(selection) : parse_ranges(selection);
  for (const auto& [first, last] : ranges) {
    for (const long end : {first, last}) {
      if (std::ranges::binary_search(labels, end)) continue;
      refuse(atlas_file, fmt::format("it has no label {}, which the list of nodes names", end));
    }
  }
  std::vector<long> chosen;
  std::ranges::copy_if(labels, std::back_inserter(chosen), [&](long label) {
    return std::ranges::any_of(
        ranges, [&](const auto& range) { return label >= range.first && label <= range.second; });
  });
  return chosen;
}

}  // namespace numerus::imaging
