#pragma once

#include <vector>

#include "numerus/stimuli/dots.hpp"

namespace numerus::stimuli {

/// What an observer could use in place of number. All are 0 for an empty display.
struct Cues {
  double total_area = 0;
  double total_perimeter = 0;
  /// Of the convex hull around the dots' outlines, not their centers. Low by at most 0.05%.
  double hull_area = 0;
};

/// Measures dots that do not overlap.
[[nodiscard]] Cues measure_cues(const std::vector<Dot>& dots);

}  // namespace numerus::stimuli
