#pragma once

#include <cstddef>
#include <vector>

#include "numerus/core/random.hpp"

// Lengths are in any one unit, such as pixels, from the field's top left corner.
namespace numerus::stimuli {

/// A disc, or the circle around another shape.
struct Dot {
  double x = 0;
  double y = 0;
  double radius = 0;
};

/// The rectangle that a display fills.
struct Field {
  double width = 0;
  double height = 0;
  double gap = 0;  ///< The least distance between two dots' edges, and from an edge to the border.
};

/// Placing takes time in the square of the count.
inline constexpr std::size_t most_dots = 1000;

/// A dot for each of `radii`, in their order, at random places in the field. The largest are placed
/// first, and equal ones in random order, so a dot's position in the list says nothing of its
/// place. Random placing jams when dots and gaps cover about half of the field.
///
/// Throws InputError if a size is not positive and finite, there are over `most_dots`, or the dots
/// do not fit. It never shrinks, overlaps or drops a dot.
[[nodiscard]] std::vector<Dot> place_dots(const std::vector<double>& radii, const Field& field,
                                          RandomStream& random);

}  // namespace numerus::stimuli
