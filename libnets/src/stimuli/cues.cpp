#include "numerus/stimuli/cues.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace numerus::stimuli {
namespace {

using Point = std::pair<double, double>;

/// Twice the signed area of a triangle.
double turn(const Point& a, const Point& b, const Point& c) {
  return (b.first - a.first) * (c.second - a.second) - (b.second - a.second) * (c.first - a.first);
}

/// The area between one side of the hull and its chord, from points that are sorted along it
/// (Andrew's monotone chain).
double side_area(const std::vector<Point>& points) {
  std::vector<Point> side;
  for (const Point& point : points) {
    while (side.size() > 1 && turn(side[side.size() - 2], side.back(), point) <= 0) side.pop_back();
    side.push_back(point);
  }
  double area = 0;
  for (std::size_t k = 2; k < side.size(); ++k) area += turn(side[0], side[k - 1], side[k]) / 2;
  return area;
}

double hull_area(const std::vector<Dot>& dots) {
  constexpr int corners = 128;  // Such a polygon has 99.96% of its circle's area.
  std::vector<Point> outlines;
  for (int corner = 0; corner < corners; ++corner) {
    const double dx = std::cos(2 * std::numbers::pi * corner / corners);
    const double dy = std::sin(2 * std::numbers::pi * corner / corners);
    for (const Dot& dot : dots) {
      outlines.emplace_back(dot.x + dot.radius * dx, dot.y + dot.radius * dy);
    }
  }
  std::ranges::sort(outlines);
  const double lower = side_area(outlines);
  std::ranges::reverse(outlines);
  return lower + side_area(outlines);
}

}  // namespace

Cues measure_cues(const std::vector<Dot>& dots) {
  if (dots.empty()) return {};
  Cues cues = {.hull_area = hull_area(dots)};
  for (const Dot& dot : dots) {
    cues.total_area += std::numbers::pi * dot.radius * dot.radius;
    cues.total_perimeter += 2 * std::numbers::pi * dot.radius;
  }
  return cues;
}

}  // namespace numerus::stimuli
