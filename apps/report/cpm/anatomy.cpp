#include <algorithm>

#include <fmt/format.h>

#include "numerus/analysis/cpm_results.hpp"
#include "report/brain_figures.hpp"
#include "report/cpm/sections.hpp"

namespace numerus::app {
namespace {

using namespace analysis;

using stats::cpm_model_names;

/// More lines than this hide each other.
constexpr arma::uword most_edges_drawn = 300;
constexpr arma::uword most_hubs_listed = 10;

NetworkDrawing drawing_of(const CpmEvaluation& analysis, std::size_t tail) {
  const arma::uvec edges =
      strongest_first(analysis.result, analysis.result.models[tail].consensus_edges);
  const arma::uword drawn = std::min(edges.n_elem, most_edges_drawn);
  std::string title = fmt::format("{}, ", model_title(std::string(cpm_model_names[tail])));
  if (drawn < edges.n_elem) title += fmt::format("the strongest {} of ", drawn);
  return {.title = title + counted(edges.n_elem, "edge"),
          .color = tail_colors[tail],
          .edges = analysis.inputs.edge_nodes.rows(edges.head(drawn)),
          .degrees = analysis.tails[tail].degrees};
}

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
      layout.region_of = arma::conv_to<arma::uvec>::from(division->regions.codes);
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

void add_drawings(const CpmEvaluation& analysis, Report& report) {
  const NodeTable& nodes = analysis.inputs.nodes;
  const std::array drawings = {drawing_of(analysis, 0), drawing_of(analysis, 1)};
  for (std::size_t tail = 0; tail < 2; ++tail) {
    report.figure(
        fmt::format("circle_{}", cpm_model_names[tail]),
        circle_plot_svg(drawings[tail], circle_of(nodes, analysis.inputs.node_labels.size())),
        fmt::format("The {} consensus edges. A node's bar shows its degree.",
                    cpm_model_names[tail]));
  }
  for (std::size_t tail = 0; tail < 2 && !nodes.centroids.is_empty(); ++tail) {
    report.figure(fmt::format("glass_brain_{}", cpm_model_names[tail]),
                  glass_brain_svg(drawings[tail], nodes.centroids),
                  fmt::format("The {} consensus edges, seen through a sketch of the brain in MNI "
                              "space. A node's area shows its degree.",
                              cpm_model_names[tail]));
  }
}

void add_region_matrices(const CpmEvaluation& analysis, const Division& division, Report& report) {
  const std::vector<std::string>& names = division.regions.levels;
  for (std::size_t tail = 0; tail < 2; ++tail) {
    const stats::RegionCounts& counts = analysis.tails[tail].counts.at(division.name);
    const arma::vec percent = arma::vectorise(100 * counts.chosen / counts.possible);
    report.figure(
        fmt::format("matrix_{}", cpm_model_names[tail]),
        heat_map_svg(
            {.rows = names.size(),
             .columns = names.size(),
             .values = percent,
             .x = {.categories = names},
             .y = {.categories = names},
             .scale = {.label = "% of possible edges",
                       .low = 0,
                       .high = counts.chosen.is_zero() ? std::optional(1.0) : std::nullopt},
             .title = model_title(std::string(cpm_model_names[tail])),
             .size = {470, 400}}),
        fmt::format("The share of edges within and between {}s that are {} consensus edges.",
                    division.name, cpm_model_names[tail]));
  }
}

void add_counts(const CpmEvaluation& analysis, const Division& division, Report& report) {
  const std::array counts = {analysis.tails[0].counts.at(division.name),
                             analysis.tails[1].counts.at(division.name)};
  TextTable table{.header = {capitalized(division.name), "Nodes", "Positive ends", "Ratio",
                             "Negative ends", "Ratio"}};
  for (std::size_t region = 0; region < division.regions.levels.size(); ++region) {
    table.rows.push_back({division.regions.levels[region],
                          grouped(std::ranges::count(division.regions.codes, region))});
    for (const stats::RegionCounts& tail : counts) {
      table.rows.back().insert(
          table.rows.back().end(),
          {fixed(tail.ends[region], 0), fixed(tail.ends[region] / tail.expected_ends[region], 2)});
    }
  }
  report.table(
      table,
      fmt::format(
          "The ends of consensus edges in each {0}. The ratio allows for size: it is 1 where a {0} "
          "has as many as it would if edges were chosen at random.",
          division.name));
}

void add_hubs(const CpmEvaluation& analysis, Report& report) {
  const Dataset& inputs = analysis.inputs;
  TextTable table{.header = {"Node", "Edges", "Degree"}};
  for (const Division& division : inputs.nodes.divisions)
    table.header.push_back(capitalized(division.name));
  if (!inputs.nodes.centroids.is_empty()) table.header.insert(table.header.end(), {"x", "y", "z"});
  for (std::size_t tail = 0; tail < 2; ++tail) {
    const arma::uvec& degrees = analysis.tails[tail].degrees;
    const arma::uvec& hubs = analysis.tails[tail].hubs;
    for (const arma::uword node : hubs.head(std::min(hubs.n_elem, most_hubs_listed)).eval()) {
      std::vector<std::string>& row = table.rows.emplace_back();
      row = {node_title(inputs, node), std::string(cpm_model_names[tail]), grouped(degrees[node])};
      for (const auto& [name, regions] : inputs.nodes.divisions)
        row.push_back(regions.levels[regions.codes[node]]);
      for (arma::uword axis = 0; axis < inputs.nodes.centroids.n_cols; ++axis)
        row.push_back(fixed(inputs.nodes.centroids(node, axis), 0));
    }
  }
  if (table.rows.empty()) return;
  report.table(
      table,
      fmt::format("Hubs: nodes whose degree lies over two SDs above the mean, up to {} for each "
                  "sign of edge. anatomy/nodes.tsv has every node.",
                  most_hubs_listed));
}

void add_lesions(const CpmEvaluation& analysis, const Division& division, Report& report) {
  const stats::CpmModelResult& model = analysis.result.models[analysis.main_model()];
  const arma::vec drops = model.statistic - model.lesioned;
  Plot plot({.categories = division.regions.levels}, {"Drop in " + statistic_name(analysis)},
            {640, 340});
  plot.bars(arma::regspace(0, drops.n_elem - 1.0).eval(), drops, {.color = model_color(model.name)})
      .horizontal_mark(0);
  report.figure(
      "lesions", plot.svg(),
      fmt::format("What the {} model loses when every edge that touches a {} is removed. It is "
                  "descriptive, and a larger {} loses more edges.",
                  model.name, division.name, division.name));
}

}  // namespace

void add_anatomy_section(const CpmEvaluation& analysis, Report& report) {
  const Division* lesioned = analysis.lesioned;
  const std::vector<Division>& divisions = analysis.inputs.nodes.divisions;
  report.section("Anatomy");
  add_drawings(analysis, report);
  add_region_matrices(analysis, divisions.back(), report);
  for (const Division& division : divisions) add_counts(analysis, division, report);
  add_hubs(analysis, report);
  if (lesioned != nullptr) add_lesions(analysis, *lesioned, report);
}

}  // namespace numerus::app
