#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <armadillo>

#include "workflows/cpm/inputs.hpp"

namespace numerus::workflows {

/// What to keep of a cohort so that every edge is defined in every subject.
struct Complete {
  std::vector<std::size_t> subjects;
  std::vector<std::size_t> edges;
  std::vector<DroppedSubject> dropped;
};

/// `edges` is subjects x edges, not finite where undefined; `pairs` holds the nodes of each edge.
///
/// Throws InputError, naming the subjects who cost most, if over a fifth would be lost.
[[nodiscard]] Complete find_complete(const arma::mat& edges, const arma::umat& pairs,
                                     const std::vector<std::string>& subjects, MissingEdges policy,
                                     std::optional<std::size_t> max_missing_nodes);

/// The same for a fitted model, which can spare none of its `needed` edges.
///
/// Throws InputError if a subject lacks any, unless the policy drops that subject.
[[nodiscard]] Complete find_needed(const arma::mat& edges, const arma::uvec& needed,
                                   const std::vector<std::string>& subjects, MissingEdges policy);

}  // namespace numerus::workflows
