#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "numerus/core/random.hpp"
#include "numerus/stimuli/dots.hpp"

namespace numerus::stimuli {

/// What two sets share. With unequal numbers they cannot share both, so the other is a cue.
enum class Equated {
  dot_size,    ///< The mean area of a dot.
  total_area,  ///< The summed area.
};

struct ComparisonOptions {
  Field field = {600, 600, 8};
  /// Of a dot with the mean area, over both sets.
  double radius = 20;
  /// Radii are drawn uniformly within this share of their mean, and then scaled together.
  double radius_spread = 0.35;
  Equated equated = Equated::dot_size;
};

/// Two sets of dots, intermixed in one field.
///
/// Throws InputError if a set is empty, an option is out of range, or the dots do not fit.
[[nodiscard]] std::array<std::vector<Dot>, 2> intermixed_sets(
    const std::array<std::size_t, 2>& counts, const ComparisonOptions& options,
    RandomStream& random);

}  // namespace numerus::stimuli
