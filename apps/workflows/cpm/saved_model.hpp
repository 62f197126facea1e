#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/stats/inference.hpp"
#include "workflows/cpm/analysis.hpp"

namespace numerus::workflows {

/// Some edges' means over a cohort. Every atlas has a pattern of its own in these, which tells
/// apart two that number their nodes alike.
struct AtlasPrint {
  arma::umat edge_nodes;
  arma::vec means;
  double subject_variance = 0;  ///< Around those means.
};

/// What a new cohort is predicted by: each model is its intercept plus a weighted sum of raw edges.
struct SavedModel {
  std::string file;
  std::size_t format_version = 0;
  bool is_mask = false;  ///< Then its sums are strengths, and not in the score's units.

  std::vector<std::string> node_labels;
  bool lists_every_node = true;
  std::vector<std::string> node_names;
  std::string atlas;
  EdgeScale scale = EdgeScale::unclear;  ///< Of the training cohort.
  AtlasPrint print;

  arma::umat edge_nodes;  ///< Edges x 2, into `node_labels`.
  std::vector<std::string> names;
  arma::mat weights;  ///< Edges x models.
  arma::rowvec intercepts;

  std::string target;
  std::vector<std::string> classes;
  double mean_score = stats::undefined;
  std::size_t subjects = 0;
  std::vector<std::string> training_hashes;  ///< Ascending; see subject_hash().
  std::vector<std::string> training_rows;    ///< Ascending; see row_hashes().
  std::vector<std::string> training_ids;     ///< Ascending; see id_hashes().
  /// By ID. model.json never holds them: they come with a mask from its own folder, or from a
  /// study.
  std::map<std::string, std::set<double>> training_scores;
  bool other_people = false;  ///< Vouches that an ID of the training cohort names someone else.
};

/// "model of age from 175 subjects", or "mask of 80 positive and 71 negative edges".
[[nodiscard]] std::string origin_of(const SavedModel& model);

/// The text of model.json.
[[nodiscard]] std::string model_file_text(const CpmAnalysis& analysis);
/// What that text holds, even if it has no edges.
[[nodiscard]] SavedModel saved_model(const CpmAnalysis& analysis);
/// Throws InputError if the file is not a model, is of a later format, or has no edges.
[[nodiscard]] SavedModel read_model_file(const std::string& file);

/// Reads a matrix of 1, -1 and 0, or a table with the columns node_1, node_2 and perhaps tail.
/// Every edge of `negative_file` is negative. Either name may be empty.
[[nodiscard]] SavedModel read_masks(const std::string& file, const std::string& negative_file);

}  // namespace numerus::workflows
