#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <armadillo>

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
  /// Folds x edges of the 201 nodes, in the order of tables::edge_nodes(): 1 where chosen, else 0.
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

}  // namespace numerus::neuromarker
