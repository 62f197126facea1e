#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/analysis/dataset.hpp"
#include "numerus/stats/cpm.hpp"
#include "numerus/stats/edge_matrix.hpp"
#include "numerus/stats/inference.hpp"

namespace numerus::analysis {

/// Some edges' means over a cohort. Every atlas has a pattern of its own in these, which tells
/// apart two that number their nodes alike.
struct AtlasFingerprint {
  arma::umat edge_nodes;
  arma::vec means;
  double subject_variance = 0;  ///< Around those means.
};

/// A model as it was fitted, and as model.json holds it.
struct CpmCoefficients {
  stats::Correlation select = stats::Correlation::spearman;
  std::vector<double> thresholds;  ///< Those that were tried.
  double threshold = stats::undefined;
  double ridge_penalty = stats::undefined;
  bool standardize_edges = false;
  bool fisher_transformed = false;
  std::vector<std::string> confounds;
  std::vector<stats::Line> lines;  ///< One for each model but whole.
  arma::uword positive_edges = 0;  ///< These come first.
  arma::vec edge_mean, edge_sd, ridge_weights;
};

/// What a new cohort is predicted by. Each model but whole is its intercept plus a weighted sum of
/// raw edges.
struct CpmModel {
  std::string file;
  std::size_t format_version = 0;
  bool is_mask = false;  ///< Then its sums are strengths, and not in the score's units.

  std::vector<std::string> node_labels;
  bool lists_every_node = true;
  std::vector<std::string> node_names;
  std::string atlas;
  EdgeScale scale = EdgeScale::unclear;  ///< Of the training cohort.
  AtlasFingerprint fingerprint;

  arma::umat edge_nodes;  ///< Edges x 2, into `node_labels`.
  std::vector<std::string> names;
  arma::mat weights;  ///< The selected edges, which come first, x all models but whole.
  arma::rowvec intercepts;
  CpmCoefficients fitted;  ///< What those two follow from, unless it is a mask.
  /// The last of `names`, if it has weights. Its columns are rows of `edge_nodes`.
  stats::WholeFit whole;
  stats::WholeEdges whole_edges = stats::WholeEdges::log;

  std::string target;
  std::vector<std::string> classes;
  double mean_score = stats::undefined;
  std::size_t subjects = 0;
  std::vector<std::string> training_hashes;  ///< Ascending; see subject_hashes().
  std::vector<std::string> training_rows;    ///< Ascending. Of each subject's place in a table.
  std::vector<std::string> training_ids;     ///< Ascending. Of each subject's ID.
  /// By ID. model.json never holds them: they come with a mask from its own folder, or from a
  /// study.
  std::map<std::string, std::set<double>> training_scores;
  bool same_atlas = false;    ///< Vouches that a new cohort has its atlas.
  bool other_people = false;  ///< Vouches that an ID of the training cohort names someone else.

  /// A column for each of `names`. `edges` has every edge among the model's nodes, as
  /// Dataset::edges has them.
  [[nodiscard]] arma::mat predict(const stats::EdgeView& edges, unsigned threads = 0) const;
  /// The same, with nodes matched by label. Throws InputError for another atlas.
  [[nodiscard]] arma::mat predict(const Dataset& data, unsigned threads = 0) const;
};

/// "model of age from 175 subjects", or "mask of 80 positive and 71 negative edges".
[[nodiscard]] std::string origin_of(const CpmModel& model);

/// The text of model.json.
[[nodiscard]] std::string model_file_text(const CpmModel& model);
/// Throws InputError, which names `file`, if the text is not a model or is of a later format.
[[nodiscard]] CpmModel parse_model(const std::string& text, const std::string& file);
/// The same, and if the model has no edges.
[[nodiscard]] CpmModel read_model_file(const std::string& file);

/// Reads a matrix of 1, -1 and 0, or a table with the columns node_1, node_2 and perhaps tail.
/// Every edge of `negative_file` is negative. Either name may be empty.
[[nodiscard]] CpmModel read_masks(const std::string& file, const std::string& negative_file);

/// Ascending. Each stands for a subject's values of some `columns`, in any order.
[[nodiscard]] std::vector<std::string> subject_hashes(const stats::EdgeView& edges,
                                                      const arma::uvec& columns);

/// How many of the cohort the model was trained on: those with the same edges, the same row of the
/// same table, or the same ID and score as in CpmModel::training_scores.
[[nodiscard]] std::size_t count_seen(const CpmModel& model, const Dataset& inputs,
                                     const Target& target);

}  // namespace numerus::analysis
