// The authors' files, and what is recomputed from them.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include <armadillo>

#include "neuromarker/network.hpp"
#include "neuromarker/scores.hpp"
#include "numerus/stats/correlate.hpp"

namespace numerus::neuromarker {

/// The HCP subjects, before any exclusion. Each vector has a value per subject.
struct AuthorsHcp {
  std::vector<std::string> ids;
  arma::vec math_rt;
  arma::vec math_accuracy;
  arma::vec story_rt;
  arma::vec story_accuracy;
  arma::vec motion_lr;
  arma::vec motion_rl;
};

/// What Zhang et al. (2021) published with their code.
struct AuthorsData {
  arma::vec primary_weber;
  arma::vec validation_weber;
  /// Folds x edges of the 201 nodes, in the order of analysis::edge_nodes(): 1 where chosen, else
  /// 0.
  arma::mat positive_masks;
  arma::mat negative_masks;
  AuthorsHcp hcp;
  std::vector<std::filesystem::path> files;
};

/// Shen's label of each row of the authors' masks: 1 to 99, then 134 to 235.
[[nodiscard]] std::vector<std::string> authors_node_labels();

/// Finds the files anywhere under `folder`, by the authors' names or by those in the manual.
///
/// Throws InputError if one is missing, two copies differ, or the files do not fit together.
[[nodiscard]] AuthorsData read_authors_data(const std::filesystem::path& folder);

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

}  // namespace numerus::neuromarker
