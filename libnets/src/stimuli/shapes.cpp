// What the sets of Rabiichuk (2022) show.

#include "stimuli/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace numerus::stimuli {
namespace {

using std::numbers::pi;
using std::numbers::sqrt2;
using std::numbers::sqrt3;

double real_between(double low, double high, RandomStream& random) {
  return low + (high - low) * random.uniform();
}

Shape disc(double radius) { return {Outline::ellipse, radius, radius}; }

Shape one_of_four_shapes(double radius, double half_side, RandomStream& random) {
  switch (random.below(4)) {
    case 0:
      return {Outline::square, half_side, half_side};
    case 1:
      return {Outline::ellipse, radius, radius / 2};
    case 2:
      return {Outline::triangle, radius, radius};
    default:
      return disc(radius);
  }
}

Shape morphed_ellipse(double radius, const Overrides& overrides, RandomStream& random) {
  static const std::vector<double> elongations = ellipse_elongations();
  const double drawn = elongations[random.below(elongations.size())];
  const double other = radius * overrides.elongation.value_or(drawn);
  if (random.below(2) == 0) return {Outline::ellipse, radius, other};
  return {Outline::ellipse, other, radius};
}

double random_radius(const Stimulus& stimulus, RandomStream& random) {
  switch (stimulus.set) {
    case Set::size_contrast:
    case Set::size_shape_contrast:
      return real_between(7, 14, random);
    case Set::morphing_ellipse:
      return 9;
    case Set::uniform_dots:
      return 0.12 * set_info(stimulus.set).side;
    case Set::dots_size:
    case Set::dots_size_contrast: {
      // The areas were defined for images of 32 pixels, a seventh as wide.
      const double area = std::clamp(150.0 / stimulus.number + 8 * random.normal(), 16.0, 256.0);
      return 7 * std::sqrt(area / pi);
    }
    default:
      return 7 + 0.7 * random.normal();
  }
}

Shape random_shape(const Stimulus& stimulus, RandomStream& random) {
  const double radius = stimulus.overrides.radius.value_or(random_radius(stimulus, random));
  switch (stimulus.set) {
    case Set::same_hull:
      return one_of_four_shapes(radius, radius, random);
    case Set::size_shape_contrast:
      return one_of_four_shapes(radius, radius / sqrt2, random);
    case Set::morphing_ellipse:
      return morphed_ellipse(radius, stimulus.overrides, random);
    case Set::uniform_dots:
      return {Outline::soft_dot, radius, radius};
    default:
      return disc(radius);
  }
}

/// The factor on all lengths that gives the total which the set or an override asks for.
double common_scale(const std::vector<Shape>& shapes, const Stimulus& stimulus) {
  if (stimulus.overrides.radius) return 1;
  double area = 0;
  double radii = 0;
  for (const Shape& shape : shapes) {
    area += shape.area();
    radii += shape.radius_x;
  }
  if (stimulus.overrides.total_area) return std::sqrt(*stimulus.overrides.total_area / area);
  if (stimulus.set == Set::same_area) return std::sqrt(1200 / area);
  return stimulus.set == Set::same_perimeter ? 550 / (2 * pi * radii) : 1;
}

/// The largest whole number below a positive length.
int last_inside(double length) {
  const int whole = static_cast<int>(length);
  return whole < length ? whole : whole - 1;
}

}  // namespace

double Shape::area() const {
  const double square = radius_x * radius_y;
  if (outline == Outline::square) return 4 * square;
  if (outline == Outline::triangle) return 0.75 * sqrt3 * square;
  return (outline == Outline::soft_dot ? pi * soft_edge * soft_edge : pi) * square;
}

double Shape::circumradius() const {
  return outline == Outline::square ? sqrt2 * radius_x : std::max(radius_x, radius_y);
}

void Shape::add_to(Layout& layout, int x, int y) const {
  const bool is_soft = outline == Outline::soft_dot;
  if (is_soft) layout.soft_dots.push_back({x, y, radius_x, intensity});
  const double above = is_soft ? soft_edge * radius_y : radius_y;
  const double below = outline == Outline::triangle ? radius_y / 2 : above;
  const double aspect = radius_x / radius_y;
  for (int dy = -last_inside(above), last = last_inside(below); dy <= last; ++dy) {
    const double half_width = outline == Outline::square ? radius_x
                              : outline == Outline::triangle
                                  ? (above + dy) / sqrt3
                                  : aspect * std::sqrt((above - dy) * (above + dy));
    const int dx = last_inside(half_width);
    layout.runs.push_back({y + dy, x - dx, x + dx + 1, intensity});
  }
}

std::vector<Shape> choose_shapes(const Stimulus& stimulus, RandomStream& random) {
  const Set set = stimulus.set;
  const bool each_has_own = set == Set::size_contrast || set == Set::size_shape_contrast;
  const double shared = set == Set::dots_size_contrast ? real_between(0.01, 1, random) : 1;
  std::vector<Shape> shapes(stimulus.number);
  for (Shape& shape : shapes) {
    shape = random_shape(stimulus, random);
    const double intensity = each_has_own ? real_between(0.1, 1, random) : shared;
    shape.intensity = static_cast<float>(stimulus.overrides.intensity.value_or(intensity));
  }
  const double scale = common_scale(shapes, stimulus);
  for (Shape& shape : shapes) {
    shape.radius_x *= scale;
    shape.radius_y *= scale;
  }
  return shapes;
}

}  // namespace numerus::stimuli
