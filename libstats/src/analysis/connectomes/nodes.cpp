#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "analysis/connectomes/edges.hpp"
#include "numerus/analysis/nodes.hpp"
#include "numerus/tables/text.hpp"
#include "tables/cells.hpp"

namespace numerus::analysis {

using namespace tables;

namespace {

using Words = std::vector<std::string>;

std::optional<std::size_t> first_of(const Table& table, const Words& names) {
  for (const std::string& name : names) {
    if (const std::optional<std::size_t> column = table.find(name)) return column;
  }
  return std::nullopt;
}

Words words_of(const Table& table, std::size_t column) {
  Words words(table.row_count());
  for (std::size_t row = 0; row < words.size(); ++row) {
    if (!table.is_missing(row, column)) words[row] = table.text(row, column);
  }
  return words;
}

/// The row of each label in one column, if that has them all.
std::optional<std::vector<std::size_t>> rows_by(const Table& table, std::size_t column,
                                                const Words& labels) {
  const Categories keys = table.categories(column);
  std::multimap<std::string, std::size_t> rows;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    if (keys.codes[row] == Categories::missing) continue;
    const std::string& key = keys.levels[keys.codes[row]];
    const std::optional<double> number = parse_number(key);
    rows.emplace(number ? fmt::format("{}", *number) : lower_case(key), row);
  }
  std::vector<std::size_t> found;
  for (const std::string& label : labels) {
    const std::optional<double> number = parse_number(label);
    const std::string key = number ? fmt::format("{}", *number) : lower_case(label);
    if (rows.count(key) != 1) return std::nullopt;
    found.push_back(rows.find(key)->second);
  }
  return found;
}

/// A table of only the labels' rows, in their order.
Table rows_of_labels(const Table& table, const std::string& file, const Words& labels) {
  const std::string counts = fmt::format("the table has {}, and the connectomes have {}",
                                         counted(table.row_count(), "node"), labels.size());
  if (is_numbered(labels) && table.row_count() != labels.size()) {
    throw InputError(
        {.file = file, .cause = counts, .remedy = "Use the table of their own atlas."});
  }
  for (const char* name : {"label", "node", "index", "id", "roi", "name"}) {
    const std::optional<std::size_t> column = table.find(name);
    if (!column) continue;
    if (const auto rows = rows_by(table, *column, labels)) return table.select_rows(*rows);
  }
  throw InputError({.file = file,
                    .cause = fmt::format("no column holds each node's label ({}) once; {}",
                                         list_some(labels, 3), counts),
                    .remedy = "Use the table of their own atlas, with a column named label or "
                              "node. Nodes that have no labels count from 1."});
}

Division divided(const std::string& name, Words words) {
  std::ranges::replace(words, std::string(), std::string("unassigned"));
  const std::set<std::string> distinct(words.begin(), words.end());
  Categories regions = {.levels = {distinct.begin(), distinct.end()}};
  std::ranges::sort(regions.levels, natural_less);
  for (const std::string& word : words) {
    regions.codes.push_back(std::ranges::find(regions.levels, word) - regions.levels.begin());
  }
  return {name, regions};
}

/// With levels as categories() joins them, so that Motor and motor are one.
Words levels_of(const Table& table, std::size_t column) {
  const Categories groups = table.categories(column);
  Words words;
  for (const std::uint32_t code : groups.codes) {
    words.push_back(code == Categories::missing ? "" : groups.levels[code]);
  }
  return words;
}

/// MNI space has its origin amid the brain, and voxel indexes have theirs in a corner.
void drop_unless_mni(NodeTable& nodes) {
  const arma::vec known = nodes.centroids(arma::find_finite(nodes.centroids));
  if (!known.is_empty() && known.min() < 0 && arma::abs(known).max() < 130) return;
  nodes.centroids.reset();
  if (!known.is_empty())
    nodes.notes.emplace_back(
        "The nodes' x, y and z are not MNI coordinates, so they were not used.");
}

Words hemispheres_of(const Table& rows, NodeTable& nodes) {
  Words sides;
  if (const std::optional<std::size_t> column = first_of(rows, {"hemisphere", "hemi"})) {
    for (const std::string& word : words_of(rows, *column)) {
      const std::string side = lower_case(word);
      sides.push_back(side == "l" || side == "lh"   ? "left"
                      : side == "r" || side == "rh" ? "right"
                                                    : side);
    }
  } else if (!nodes.centroids.is_empty()) {
    for (const double x : nodes.centroids.col(0).eval()) {
      sides.emplace_back(x < 0 ? "left" : x > 0 ? "right" : "");
    }
    nodes.notes.emplace_back("Each node's hemisphere was taken from the sign of its x.");
  }
  return sides;
}

/// Vis, from 7Networks_LH_Vis_1; nothing unless most names have that form.
Words schaefer_networks(const Words& names) {
  constexpr std::string_view left = "Networks_LH_", right = "Networks_RH_";
  const auto networks = collect<std::string>(names, [&](const std::string& name) {
    const std::size_t at = std::min(name.find(left), name.find(right));
    if (at == std::string::npos) return std::string();
    const std::size_t first = at + left.size();
    return name.substr(first, name.find('_', first) - first);
  });
  return 2 * std::ranges::count(networks, "") < std::ssize(names) ? networks : Words();
}

Words networks_of(const Table& rows, const std::string& wanted, NodeTable& nodes) {
  if (!wanted.empty()) return levels_of(rows, rows.column(wanted));
  if (const std::optional<std::size_t> column = rows.find("network"))
    return levels_of(rows, *column);
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < rows.column_count(); ++column) {
    if (lower_case(rows.name(column)).find("network") != std::string::npos)
      columns.push_back(column);
  }
  if (columns.empty()) return schaefer_networks(nodes.names);
  std::ranges::stable_partition(columns,
                                [&](std::size_t column) { return !rows.is_numeric(column); });
  nodes.notes.push_back(
      fmt::format("Networks are those of the column {}; [[network_column]] picks another.",
                  quote(rows.name(columns[0]))));
  return levels_of(rows, columns[0]);
}

NodeTable nodes_of(const Table& rows, const Words& labels, const std::string& network_column) {
  NodeTable nodes;
  const std::optional<std::size_t> name = first_of(rows, {"name", "label"});
  if (name && !rows.is_numeric(*name)) nodes.names = words_of(rows, *name);
  for (std::size_t node = 0; node < nodes.names.size(); ++node) {
    if (nodes.names[node].empty()) nodes.names[node] = labels[node];
  }
  if (rows.find("x") || rows.find("y") || rows.find("z")) {
    nodes.centroids =
        arma::join_rows(rows.numbers(rows.column("x")), rows.numbers(rows.column("y")),
                        rows.numbers(rows.column("z")));
    drop_unless_mni(nodes);
  }
  const auto add = [&](const char* kind, const Words& words) {
    if (!words.empty()) nodes.divisions.push_back(divided(kind, words));
  };
  add("hemisphere", hemispheres_of(rows, nodes));
  if (const std::optional<std::size_t> lobe = rows.find("lobe"))
    add("lobe", levels_of(rows, *lobe));
  add("network", networks_of(rows, network_column, nodes));
  return nodes;
}

}  // namespace

const Division* NodeTable::division(const std::string& name) const {
  const auto found = std::ranges::find(divisions, name, &Division::name);
  return found == divisions.end() ? nullptr : &*found;
}

bool is_numbered(const std::vector<std::string>& labels) {
  return labels == numbered_labels(labels.size());
}

const Division* NodeTable::finest() const {
  return divisions.empty() ? nullptr : &divisions.back();
}

std::optional<Division> network_division(const Words& names, Words networks) {
  if (std::ranges::all_of(networks, &std::string::empty)) networks = schaefer_networks(names);
  return networks.empty() ? std::nullopt : std::optional(divided("network", networks));
}

NodeTable read_node_table(const std::string& file, const std::vector<std::string>& labels,
                          const std::string& network_column) {
  return nodes_of(rows_of_labels(read_table(file), file, labels), labels, network_column);
}

NodeTable atlas_node_table(const Table& table, const std::vector<std::string>& labels,
                           const std::string& network_column) {
  const bool in_order = is_numbered(labels) && labels.size() == table.row_count();
  return nodes_of(in_order ? table : rows_of_labels(table, table.file(0), labels), labels,
                  network_column);
}

}  // namespace numerus::analysis
