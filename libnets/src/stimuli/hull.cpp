#include "stimuli/layout.hpp"

#include <cstddef>

namespace numerus::stimuli {
namespace {

/// Twice the signed area of a triangle.
double turn(const Point& a, const Point& b, const Point& c) {
  return (b.first - a.first) * (c.second - a.second) - (b.second - a.second) * (c.first - a.first);
}

/// Appends one side of the hull, but for its last corner (Andrew's monotone chain).
template <class Iterator>
void add_hull_side(Iterator point, const Iterator& end, std::vector<Point>& corners) {
  const std::size_t start = corners.size();
  for (; point != end; ++point) {
    while (corners.size() > start + 1 && turn(corners.end()[-2], corners.back(), *point) <= 0) {
      corners.pop_back();
    }
    corners.push_back(*point);
  }
  corners.pop_back();
}

}  // namespace

std::vector<Point> convex_hull(const std::vector<Point>& points) {
  if (points.size() == 1) return points;
  std::vector<Point> corners;
  add_hull_side(points.begin(), points.end(), corners);
  add_hull_side(points.rbegin(), points.rend(), corners);
  return corners;
}

double polygon_area(const std::vector<Point>& corners) {
  double area = 0;
  for (std::size_t k = 2; k < corners.size(); ++k) {
    area += turn(corners[0], corners[k - 1], corners[k]) / 2;
  }
  return area;
}

}  // namespace numerus::stimuli
