// A model in another cohort: which edges it takes, and whether it saw those people.
#pragma once

#include <string>
#include <vector>

#include <armadillo>

#include "numerus/analysis/cpm_model.hpp"

namespace numerus::analysis {

/// The column of `cohort.edges` for each edge of the model.
///
/// Throws InputError if the cohort lacks one of their nodes, or by its labels, names or mean
/// connectome is of another atlas. `same_atlas` overrules all but the labels.
[[nodiscard]] arma::uvec find_model_edges(const CpmModel& model, const Dataset& cohort,
                                          bool same_atlas);

/// How many of the model's first edges subject_hashes() are made of.
[[nodiscard]] inline arma::uword hashed_edges(const CpmModel& model) {
  return std::min(model.edge_nodes.n_rows,
                  model.whole.weights.is_empty() ? SIZE_MAX : arma::uword{500});
}

/// Subjects x the model's edges.
[[nodiscard]] stats::EdgeMatrix model_edges(const CpmModel& model, const Dataset& cohort);

/// Stands for each subject's ID, however it is spelled. Empty if they have none.
[[nodiscard]] std::vector<std::string> id_hashes(const Dataset& inputs);

/// Stands for each subject's cell in a table of scores, and tells nothing of what it holds. Empty
/// if the table is no file.
[[nodiscard]] std::vector<std::string> row_hashes(const Dataset& inputs, const Target& target,
                                                  std::size_t format_version);

/// How many have the ID of a training subject, unless the user vouched that they are other people.
[[nodiscard]] std::size_t count_namesakes(const CpmModel& model, const Dataset& inputs);

}  // namespace numerus::analysis
