#pragma once

#include <utility>
#include <vector>

namespace numerus::stimuli {

using Point = std::pair<double, double>;

/// The corners of the convex hull, in order around it. `points` are sorted, and not empty. Points
/// on one line give its two ends.
[[nodiscard]] std::vector<Point> convex_hull(const std::vector<Point>& points);

/// Of a polygon as convex_hull() gives it.
[[nodiscard]] double polygon_area(const std::vector<Point>& corners);

}  // namespace numerus::stimuli
