// Where the sets of Rabiichuk (2022) put their objects.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>
#include <utility>

#include "numerus/core/error.hpp"
#include "stimuli/placer.hpp"
#include "stimuli/shapes.hpp"

namespace numerus::stimuli {
namespace {

/// More than a pixel's diagonal, so that two objects never meet even at a corner.
constexpr double shape_gap = 1.5;

/// Regular, around the middle of the image, and turned at random.
class Pentagon {
 public:
  Pentagon(int side, RandomStream& random) : middle_((side - 1) / 2.0) {
    const double turned = random.uniform();
    for (std::size_t k = 0; k < normals_.size(); ++k) {
      const double angle = 2 * std::numbers::pi * (k + turned) / 5;
      normals_[k] = {std::cos(angle), std::sin(angle)};
    }
  }

  [[nodiscard]] bool holds(double x, double y) const {
    constexpr double inradius = 110 * std::numbers::phi / 2;  // The perimeter is 647.
    return std::ranges::all_of(normals_, [&](const auto& normal) {
      return (x - middle_) * normal.first + (y - middle_) * normal.second <= inradius;
    });
  }

 private:
  double middle_;
  std::array<std::pair<double, double>, 5> normals_;
};

/// How near to the border a center may come, along one axis. The outermost pixels stay empty.
int border_margin(const Shape& shape, double radius, int side) {
  if (!(radius >= 0.5)) throw InputError({.cause = "an object would be thinner than a pixel"});
  const double margin =
      std::ceil(shape.outline == Outline::soft_dot ? soft_reach * radius : radius);
  if (2 * margin >= side) refuse_to_fit("one of them is wider than the image");
  return static_cast<int>(margin);
}

bool has_usual_spacing(const std::vector<Dot>& dots) {
  double sum = 0;
  for (std::size_t a = 1; a < dots.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const double dx = dots[a].x - dots[b].x;
      const double dy = dots[a].y - dots[b].y;
      sum += std::sqrt(dx * dx + dy * dy);
    }
  }
  const double pairs = dots.size() * (dots.size() - 1.0) / 2;
  return sum >= 90 * pairs && sum <= 100 * pairs;
}

/// The circle that each shape keeps to itself, at a whole pixel.
std::vector<Dot> arrange(const std::vector<Shape>& shapes, Set set, RandomStream& random) {
  const int side = static_cast<int>(set_info(set).side);
  std::vector<Dot> dots(shapes.size());
  std::vector<std::pair<int, int>> margins(shapes.size());
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    const Shape& shape = shapes[k];
    // Same Convex Hull spaces every shape as if it were a square.
    dots[k].radius =
        set == Set::same_hull ? std::numbers::sqrt2 * shape.radius_x : shape.circumradius();
    margins[k] = {border_margin(shape, shape.radius_x, side),
                  border_margin(shape, shape.radius_y, side)};
  }
  std::optional<Pentagon> pentagon;
  if (set == Set::same_hull || set == Set::size_shape_contrast) pentagon.emplace(side, random);
  const auto propose = [&](std::size_t k) {
    const auto [left, top] = margins[k];
    for (;;) {  // The pentagon covers over half of the image, around its middle.
      const double x = left + static_cast<int>(random.below(side - 2 * left));
      const double y = top + static_cast<int>(random.below(side - 2 * top));
      if (!pentagon || pentagon->holds(x, y)) return std::pair(x, y);
    }
  };

  // At worst about one layout in 60 has the usual spacing, and most of a set's own find room.
  constexpr int most_layouts = 3000;
  constexpr int most_jams = 200;
  const bool is_spaced = set == Set::same_area || set == Set::same_perimeter;
  for (int layouts = 0, jams = 0; layouts < most_layouts; ++layouts) {
    if (place_in_turn(dots, shape_gap, propose)) {
      if (!is_spaced || has_usual_spacing(dots)) return dots;
    } else if (++jams == most_jams) {
      refuse_to_fit("no room for all " + std::to_string(dots.size()) + " was found");
    }
  }
  refuse_to_fit("no layout put them 90 to 100 pixels apart on average");
}

}  // namespace

Layout lay_out_shapes(const Stimulus& stimulus, RandomStream& random) {
  std::vector<Shape> shapes = choose_shapes(stimulus, random);
  std::ranges::stable_sort(shapes, std::greater(), &Shape::circumradius);
  const std::vector<Dot> dots = arrange(shapes, stimulus.set, random);
  Layout layout;
  layout.runs.reserve(shapes.size() * static_cast<std::size_t>(2 * dots[0].radius + 1));
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    shapes[k].add_to(layout, static_cast<int>(dots[k].x), static_cast<int>(dots[k].y));
  }
  return layout;
}

}  // namespace numerus::stimuli
