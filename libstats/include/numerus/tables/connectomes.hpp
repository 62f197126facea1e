#pragma once

#include <optional>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/core/progress.hpp"

namespace numerus::tables {

/// The axes of an array of connectomes or time series, as NumPy or MATLAB shows them.
enum class Layout {
  automatic,
  nodes_nodes_subjects,
  subjects_nodes_nodes,
  subjects_by_edges,
  edges_by_subjects,
  frames_by_nodes,
  nodes_by_frames,
};

/// Whether matrices hold r and so need Fisher's transform.
enum class Fisher { automatic, yes, no };

}  // namespace numerus::tables
