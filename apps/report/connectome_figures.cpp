#include "report/connectome_figures.hpp"
#include <fmt/format.h>
#include <algorithm>
#include <cctype>
#include <cmath>
#include "report/axes.hpp"
#include "report/brain_figures.hpp"

namespace numerus::app {
namespace {

using namespace analysis;

/// More lines than this hide each other.
constexpr arma::uword most_edges_drawn = 300;

}  // namespace

std::string node_title(const Dataset& inputs, arma::uword node) {
  const std::string& label = inputs.node_labels[node];
  const bool named = !inputs.nodes.names.empty() && inputs.nodes.names[node] != label;
  return named ? label + ": " + inputs.nodes.names[node] : label;
}

void add_data_section(const Dataset& inputs, Report& report) {
  report.section("Data used and left out");
  report.paragraph(fmt::format(
      "The analysis used {} and {}.{} matches.tsv shows which file went with which row.",
      cohort_size(inputs), counted(inputs.edge_nodes.n_rows, "edge"),
      inputs.dropped_subjects.empty() && inputs.dropped_edges == 0
          ? " No connectome or edge was left out."
          : ""));
  std::vector<std::string> notes = exclusion_notes(inputs);
  append(notes, inputs.notes);
  report.bullets(notes);
  if (inputs.dropped_subjects.empty()) return;
  TextTable table{.header = {"Subject", "Why left out"}};
  for (const LeftOut& dropped : inputs.dropped_subjects) {
    table.rows.push_back({dropped.subject, dropped.reason});
  }
  report.table(table);
}

std::string capitalized(std::string word) {
  word[0] = static_cast<char>(std::toupper(word[0]));
  return word;
}

arma::uvec strongest_first(const arma::vec& values, const arma::uvec& edges) {
  const arma::vec sizes = arma::abs(values(edges)).eval().replace(arma::datum::nan, 0);
  return edges(arma::stable_sort_index(sizes, "descend"));
}

std::string score_label(const std::string& kind, const Target& target) {
  const std::string name = target_name(target);
  return kind + " " + (name == target.name ? shortened(name, 32) : "score");
}

NodeOrder::NodeOrder(std::size_t nodes, const Division* division)
    : places(stats::first_indices(nodes)) {
  if (division == nullptr || division->regions.levels.size() < 2) return;
  const arma::uvec region_of = division->region_of();
  places = arma::sort_index(arma::stable_sort_index(region_of).eval());
  axis.label = "";
  for (const std::string& name : division->regions.levels)
    axis.blocks.push_back({name, arma::accu(region_of == axis.blocks.size())});
  caption = fmt::format(" Nodes are ordered by {}.", division->name);
}

std::string edge_map_svg(const Dataset& inputs, const arma::vec& values, const std::string& title,
                         const std::string& label, std::optional<double> limit) {
  const size_t nodes = inputs.node_labels.size();
  const NodeOrder order(inputs);
  std::vector<double> matrix(nodes * nodes, std::nan(""));
  for (arma::uword edge = 0; edge < values.n_elem; ++edge) {
    const arma::uword a = order.places[inputs.edge_nodes(edge, 0)];
    const arma::uword b = order.places[inputs.edge_nodes(edge, 1)];
    matrix[a * nodes + b] = matrix[b * nodes + a] = values[edge];
  }
  return heat_map_svg({.rows = nodes,
                       .columns = nodes,
                       .values = matrix,
                       .x = order.axis,
                       .y = order.axis,
                       .scale = {label, limit ? std::optional(-*limit) : limit, limit},
                       .colors = ColorMap::diverging,
                       .title = title,
                       .size = {506, 436}});
}

std::string pair_map_svg(const Division& division, const std::vector<stats::RegionPair>& pairs,
                         const std::vector<double>& values, const std::string& title,
                         const std::string& label) {
  const std::vector<std::string>& names = division.regions.levels;
  arma::mat matrix(names.size(), names.size(), arma::fill::value(std::nan("")));
  for (std::size_t k = 0; k < pairs.size(); ++k)
    matrix(pairs[k].first, pairs[k].second) = matrix(pairs[k].second, pairs[k].first) = values[k];
  return heat_map_svg({.rows = names.size(),
                       .columns = names.size(),
                       .values = {matrix.memptr(), matrix.n_elem},
                       .x = {.categories = names},
                       .y = {.categories = names},
                       .scale = {.label = label},
                       .colors = ColorMap::diverging,
                       .title = title,
                       .size = {470, 400}});
}

std::string null_svg(const arma::vec& null, double observed, const std::string& label,
                     const std::string& title, const std::string& note, const char* color) {
  return Plot({.label = label}, {.label = "Count"}, {310, 260})
      .title(title)
      .note(note)
      .histogram(null, {.label = "Null", .color = color::gray},
                 std::clamp<size_t>(null.n_elem / 10, 10, 45))
      .vertical_mark(observed, {.label = "Observed", .color = color, .size = 1.8})
      .svg();
}

void add_edge_drawings(const Dataset& inputs, const std::array<EdgeSet, 2>& sets, Report& report) {
  constexpr std::array names = {"positive", "negative"};
  const std::size_t nodes = inputs.node_labels.size();
  const auto drawing_of = [&](std::size_t tail) -> NetworkDrawing {
    const arma::uvec& edges = sets[tail].edges;
    const arma::uword drawn = std::min(edges.n_elem, most_edges_drawn);
    return {
        .title = fmt::format("{}, {}{}", sets[tail].title,
                             drawn < edges.n_elem ? fmt::format("the strongest {} of ", drawn) : "",
                             counted(edges.n_elem, "edge")),
        .color = tail_colors[tail],
        .edges = inputs.edge_nodes.rows(edges.head(drawn)),
        .degrees = stats::node_degrees(inputs.edge_nodes, edges, nodes)};
  };
  for (std::size_t tail = 0; tail < 2; ++tail) {
    if (sets[tail].title.empty()) continue;
    report.figure(fmt::format("circle_{}", names[tail]),
                  circle_plot_svg(drawing_of(tail), inputs.nodes),
                  sets[tail].caption + ". A node's bar shows its degree.");
  }
  for (std::size_t tail = 0; tail < 2 && !inputs.nodes.centroids.is_empty(); ++tail) {
    if (sets[tail].title.empty()) continue;
    report.figure(
        fmt::format("glass_brain_{}", names[tail]), glass_brain_svg(drawing_of(tail), inputs.nodes),
        sets[tail].caption +
            ", seen through a sketch of the standard (MNI) brain. A node's size shows its degree.");
  }
}

}  // namespace numerus::app
