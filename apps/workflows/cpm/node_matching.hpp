#pragma once

#include "workflows/cpm/saved_model.hpp"

namespace numerus::workflows {

/// The column of `cohort.edges`, which has every edge, for each edge of the model.
///
/// Throws InputError if the cohort lacks one of their nodes, or by its labels, names or mean
/// connectome is of another atlas. `same_atlas` overrules all but the labels.
[[nodiscard]] arma::uvec find_model_edges(const SavedModel& model, const CpmInputs& cohort,
                                          bool same_atlas);

}  // namespace numerus::workflows
