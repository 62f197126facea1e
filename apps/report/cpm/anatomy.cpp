#include <algorithm>

#include <fmt/format.h>

#include "numerus/analysis/cpm_results.hpp"

#include "report/cpm/sections.hpp"

namespace numerus::app {
namespace {

using namespace analysis;

using stats::cpm_model_names;

constexpr arma::uword most_hubs_listed = 10;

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

}  // namespace

void add_lesions(const CpmEvaluation& analysis, Report& report) {
  const stats::CpmModelResult& model = analysis.result.models[analysis.main_model()];
  if (model.lesioned.is_empty()) return;
  const Division& division = *analysis.lesioned;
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

void add_anatomy_section(const CpmEvaluation& analysis, Report& report) {
  const std::vector<Division>& divisions = analysis.inputs.nodes.divisions;
  report.section("Anatomy");
  const auto consensus = [&](std::size_t tail) {
    const stats::CpmModelResult& model = analysis.result.models[tail];
    return EdgeSet{model_title(model.name), fmt::format("The {} consensus edges", model.name),
                   strongest_first(analysis.result.edge_r, model.consensus_edges)};
  };
  add_edge_drawings(analysis.inputs, {consensus(0), consensus(1)}, report);
  add_region_matrices(analysis, divisions.back(), report);
  for (const Division& division : divisions) add_counts(analysis, division, report);
  add_hubs(analysis, report);
  add_lesions(analysis, report);
}

}  // namespace numerus::app
