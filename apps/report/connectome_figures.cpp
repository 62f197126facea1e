#include "report/connectome_figures.hpp"
#include <fmt/format.h>
#include <algorithm>
#include <cctype>
#include <cmath>
#include "report/brain_figures.hpp"

namespace numerus::app {
namespace {

using namespace analysis;

/// More lines than this hide each other.
constexpr arma::uword most_edges_drawn = 300;

/// From the front of the brain to the back.
void order_regions(const arma::mat& centroids, CircleLayout& layout) {
  arma::vec fronts(layout.regions.size());
  const arma::vec y = centroids.col(1).eval().replace(arma::datum::nan, 0);
  for (arma::uword region = 0; region < fronts.n_elem; ++region) {
    fronts[region] = arma::mean(y(arma::find(layout.region_of == region)));
  }
  const arma::uvec order = arma::stable_sort_index(fronts, "descend");
  const std::vector<std::string> names = layout.regions;
  for (arma::uword k = 0; k < order.n_elem; ++k) layout.regions[k] = names[order[k]];
  layout.region_of = arma::sort_index(order).eval().elem(layout.region_of).eval();
}

CircleLayout circle_of(const NodeTable& nodes, std::size_t count) {
  CircleLayout layout = {
      .region_of = arma::uvec(count), .regions = {""}, .on_left = arma::uvec(count)};
  for (const char* name : {"network", "lobe"}) {
    if (const Division* division = nodes.division(name)) {
      layout.region_of = division->region_of();
      layout.regions = division->regions.levels;
    }
  }
  if (!nodes.centroids.is_empty()) order_regions(nodes.centroids, layout);
  const Division* sides = nodes.division("hemisphere");
  for (std::size_t node = 0; node < count && sides != nullptr; ++node) {
    layout.on_left[node] = sides->regions.levels[sides->regions.codes[node]] == "left" ? 1 : 0;
  }
  return layout;
}

}  // namespace

std::string node_title(const Dataset& inputs, arma::uword node) {
  const std::string& label = inputs.node_labels[node];
  const bool named = !inputs.nodes.names.empty() && inputs.nodes.names[node] != label;
  return named ? label + " " + inputs.nodes.names[node] : label;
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

std::string edge_map_svg(const Dataset& inputs, const arma::vec& values, const std::string& title,
                         const std::string& label, std::optional<double> limit) {
  const size_t nodes = inputs.node_labels.size();
  std::vector<double> matrix(nodes * nodes, std::nan(""));
  for (arma::uword edge = 0; edge < values.n_elem; ++edge) {
    const arma::uword a = inputs.edge_nodes(edge, 0);
    const arma::uword b = inputs.edge_nodes(edge, 1);
    matrix[a * nodes + b] = matrix[b * nodes + a] = values[edge];
  }
  return heat_map_svg({.rows = nodes,
                       .columns = nodes,
                       .values = matrix,
                       .x = {.label = "Node"},
                       .y = {.label = "Node"},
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
                  circle_plot_svg(drawing_of(tail), circle_of(inputs.nodes, nodes)),
                  sets[tail].caption + ". A node's bar shows its degree.");
  }
  for (std::size_t tail = 0; tail < 2 && !inputs.nodes.centroids.is_empty(); ++tail) {
    if (sets[tail].title.empty()) continue;
    report.figure(
        fmt::format("glass_brain_{}", names[tail]),
        glass_brain_svg(drawing_of(tail), inputs.nodes.centroids),
        sets[tail].caption +
            ", seen through a sketch of the brain in MNI space. A node's area shows its degree.");
  }
}

}  // namespace numerus::app
