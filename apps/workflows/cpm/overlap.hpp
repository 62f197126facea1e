#pragma once

#include <string>
#include <vector>

#include <armadillo>

#include "workflows/cpm/inputs.hpp"

// One person on both sides of a test.
namespace numerus::workflows {

struct SavedModel;

/// Ascending. Each stands for a subject's values of some edges (subjects x edges), in any order.
[[nodiscard]] std::vector<std::string> subject_hashes(const arma::mat& edges);

/// Stands for each subject's ID, however it is spelled. Empty if they have none.
[[nodiscard]] std::vector<std::string> id_hashes(const CpmInputs& inputs);

/// Stands for each subject's cell in a table of scores, and tells nothing of what it holds. Empty
/// if the table is no file.
[[nodiscard]] std::vector<std::string> row_hashes(const CpmInputs& inputs, const CpmTarget& target,
                                                  std::size_t format_version);

/// Throws InputError if two subjects who are not in one group have the same connectome.
void refuse_copies(const CpmInputs& inputs);

/// How many of the cohort the model was trained on: those with the same edges, the same row of the
/// same table, or the same ID and score as in SavedModel::training_scores.
[[nodiscard]] std::size_t count_seen(const SavedModel& model, const CpmInputs& inputs,
                                     const CpmTarget& target);

/// How many have the ID of a training subject, unless the user vouched that they are other people.
[[nodiscard]] std::size_t count_namesakes(const SavedModel& model, const CpmInputs& inputs);

}  // namespace numerus::workflows
