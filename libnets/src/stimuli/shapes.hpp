#pragma once

#include <vector>

#include "stimuli/layout.hpp"

namespace numerus::stimuli {

/// A disc is an ellipse. A triangle is equilateral, and points up from its circumcenter.
enum class Outline { ellipse, square, triangle, soft_dot };

/// An object of the thesis's sets. It takes the pixels whose centers lie strictly inside it.
struct Shape {
  Outline outline = Outline::ellipse;
  /// Semi-axes or half-sides. Both hold the circumradius of a triangle, or a soft dot's radius.
  double radius_x = 0;
  double radius_y = 0;
  float intensity = 1;

  [[nodiscard]] double area() const;
  [[nodiscard]] double circumradius() const;
  /// Adds it to `layout`, centered on a pixel.
  void add_to(Layout& layout, int x, int y) const;
};

/// The objects of a stimulus, with its overrides applied. These change no random draw.
[[nodiscard]] std::vector<Shape> choose_shapes(const Stimulus& stimulus, RandomStream& random);

}  // namespace numerus::stimuli
