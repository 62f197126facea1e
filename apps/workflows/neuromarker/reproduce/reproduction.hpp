#pragma once

#include <array>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/stats/correlate.hpp"
#include "workflows/neuromarker/network.hpp"
#include "workflows/neuromarker/reproduce/authors_data.hpp"
#include "workflows/neuromarker/scores.hpp"

namespace numerus::neuromarker {

/// HCP's two tasks, in the order of every array that has one thing for each.
inline constexpr std::array<const char*, 2> hcp_tasks = {"math", "story"};

struct HcpReproduction {
  std::size_t subjects = 0;
  std::vector<std::string> still_ids;  ///< Those whose motion is under the limit in both runs.
  arma::mat scores;                    ///< Those subjects x tasks.
  std::array<std::vector<std::string>, 2> outlier_ids;
  /// By task, then LR and RL. As in the paper, the outliers are still in.
  std::array<std::array<stats::CorrelationTest, 2>, 2> motion;
};

/// All that the authors' files allow.
struct Reproduction {
  /// The rows of the paper's Table 1: primary, validation, math and story.
  std::vector<ScoreSummary> scores;
  HcpReproduction hcp;
  arma::vec fold_edges;  ///< The size of each fold's positive mask.
  std::size_t negative_edges = 0;
  NetworkAnatomy network;
};

/// `node_table` describes Shen's 268 nodes, or is empty: then only hemispheres are known.
///
/// Throws InputError if it is the table of another atlas.
[[nodiscard]] Reproduction reproduce_paper(const AuthorsData& data, const std::string& node_table);

/// The network as a 268 x 268 mask with no header: row k is Shen's node k.
[[nodiscard]] std::string shen_mask_tsv(const NetworkAnatomy& network);
/// The same edges as a list: node_1, node_2, tail.
[[nodiscard]] std::string shen_edges_tsv(const NetworkAnatomy& network);

}  // namespace numerus::neuromarker
