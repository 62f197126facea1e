#include "neuromarker/reproduce/reproduction.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "numerus/analysis/connectomes.hpp"
#include "numerus/stats/descriptives.hpp"

namespace numerus::neuromarker {
namespace {

constexpr int shen_nodes = 268;
constexpr int last_right_node = 133;
constexpr double hcp_motion_limit = 0.15;

analysis::Division shen_hemispheres(const std::vector<std::string>& labels) {
  analysis::Division sides = {"hemisphere", {.levels = {"left", "right"}}};
  for (const std::string& label : labels) {
    sides.regions.codes.push_back(std::stoi(label) <= last_right_node ? 1 : 0);
  }
  return sides;
}

/// A centroid on the midline may fall on either side, so a few nodes may differ.
void check_sides(const analysis::Division& given, const analysis::Division& shen,
                 const std::string& file) {
  const auto side = [](const analysis::Division& of, std::size_t node) {
    return of.regions.levels[of.regions.codes[node]];
  };
  const std::size_t nodes = shen.regions.codes.size();
  std::size_t differing = 0;
  for (std::size_t node = 0; node < nodes; ++node) {
    if (side(given, node) != side(shen, node)) ++differing;
  }
  if (differing <= nodes / 20) return;
  throw InputError(
      {.file = file,
       .cause = fmt::format("it puts {} of {} nodes in another hemisphere than Shen's atlas does",
                            differing, nodes),
       .remedy = "Use the table of Shen's 268 nodes, where 1 to 133 are on the right."});
}

analysis::NodeTable authors_atlas(const std::string& file) {
  const std::vector<std::string> labels = authors_node_labels();
  const analysis::Division sides = shen_hemispheres(labels);
  if (file.empty()) return {.divisions = {sides}};
  // Any larger atlas has these labels too.
  if (const std::size_t rows = tables::read_table(file).row_count(); rows != shen_nodes) {
    throw InputError({.file = file,
                      .cause = fmt::format("it has {} nodes, and Shen's atlas 268", rows),
                      .remedy = "Use the table of Shen's atlas, or leave out [[node_table]]."});
  }
  analysis::NodeTable atlas = analysis::read_node_table(file, labels);
  if (const analysis::Division* given = atlas.division("hemisphere"))
    check_sides(*given, sides, file);
  std::erase_if(atlas.divisions, [](const auto& division) { return division.name != "lobe"; });
  atlas.divisions.insert(atlas.divisions.begin(), sides);
  return atlas;
}

HcpReproduction reproduce_hcp(const AuthorsHcp& data) {
  const arma::uvec still =
      arma::find(data.motion_lr < hcp_motion_limit && data.motion_rl < hcp_motion_limit);
  const arma::mat scores =
      arma::join_rows(inverse_efficiencies(data.math_rt, data.math_accuracy),
                      inverse_efficiencies(data.story_rt, data.story_accuracy));
  HcpReproduction hcp = {.subjects = data.ids.size(), .scores = scores.rows(still)};
  for (const arma::uword subject : still) hcp.still_ids.push_back(data.ids[subject]);
  for (std::size_t task = 0; task < hcp_tasks.size(); ++task) {
    const arma::vec score = hcp.scores.col(task);
    for (const arma::uword row : stats::outliers_by_sd(score, paper_outlier_sd).positions) {
      hcp.outlier_ids[task].push_back(hcp.still_ids[row]);
    }
    hcp.motion[task] = {stats::correlate(data.motion_lr(still), score),
                        stats::correlate(data.motion_rl(still), score)};
  }
  return hcp;
}

arma::uvec chosen_in_every_fold(const arma::mat& masks) { return arma::find(arma::min(masks, 0)); }

}  // namespace

Reproduction reproduce_paper(const AuthorsData& data, const std::string& node_table) {
  const std::vector<std::string> labels = authors_node_labels();
  const arma::umat edges =
      analysis::edge_nodes(labels.size()).rows(chosen_in_every_fold(data.positive_masks));
  Reproduction result = {.hcp = reproduce_hcp(data.hcp),
                         .fold_edges = arma::sum(data.positive_masks, 1),
                         .negative_edges = chosen_in_every_fold(data.negative_masks).n_elem,
                         .network = describe_network(labels, authors_atlas(node_table), edges)};
  result.network.brodmann_areas = read_brodmann_areas(node_table, labels);
  const arma::mat kept = result.hcp.scores.rows(rows_within_sd(result.hcp.scores));
  result.scores = {summarize_score("Primary", "Weber fraction", data.primary_weber),
                   summarize_score("Validation", "Weber fraction", data.validation_weber),
                   summarize_score("HCP math", "Inverse efficiency score", kept.col(0)),
                   summarize_score("HCP story", "Inverse efficiency score", kept.col(1))};
  return result;
}

std::string shen_mask_tsv(const NetworkAnatomy& network) {
  arma::mat mask(shen_nodes, shen_nodes);
  for (arma::uword edge = 0; edge < network.edges.n_rows; ++edge) {
    const int a = std::stoi(network.labels[network.edges(edge, 0)]) - 1;
    const int b = std::stoi(network.labels[network.edges(edge, 1)]) - 1;
    mask(a, b) = mask(b, a) = 1;
  }
  std::string text;
  // The mask is symmetric, so its columns serve as rows.
  mask.each_col([&](const arma::vec& row) { text += fmt::format("{}\n", fmt::join(row, "\t")); });
  return text;
}

}  // namespace numerus::neuromarker
