#include "numerus/stimuli/cues.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "stimuli/layout.hpp"

namespace numerus::stimuli {
namespace {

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
  return polygon_area(convex_hull(outlines));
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
