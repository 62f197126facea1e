// Where the objects of an image lie.
#pragma once

#include <utility>
#include <vector>

#include "numerus/core/random.hpp"
#include "numerus/stimuli/images.hpp"

namespace numerus::stimuli {

/// The pixels of one object in one row.
struct Run {
  int row;
  int first;
  int end;  ///< One past the last.
  float intensity;
};

/// A dot whose value at the distance d from its center is intensity x exp(-(d / radius)^8).
struct SoftDot {
  int x;
  int y;
  double radius;
  float intensity;
};

/// In radii: where a soft dot has half of its intensity, (ln 2)^(1/8), which is taken as its edge.
inline constexpr double soft_edge = 0.9552195;
/// In radii: where it has faded below 1/255, and is cut off.
inline constexpr double soft_reach = 1.25;

/// An image before it is painted.
struct Layout {
  /// Object after object, each from its top row down. Objects do not touch, even at a corner.
  std::vector<Run> runs;
  /// If there are any, these are painted in place of the runs, which mark their edges.
  std::vector<SoftDot> soft_dots;
};

// Each takes a stimulus that was checked, and throws InputError if its objects do not fit.
[[nodiscard]] Layout lay_out_rectangles(const Stimulus& stimulus, RandomStream& random);
[[nodiscard]] Layout lay_out_shapes(const Stimulus& stimulus, RandomStream& random);

/// Overwrites `side` x `side` pixels with a layout that is `full_side` wide.
void paint(const Layout& layout, int full_side, int side, float* pixels);

/// All the cues but the intensity.
[[nodiscard]] ImageCues measure_runs(const std::vector<Run>& runs, const Stimulus& stimulus);

using Point = std::pair<double, double>;

/// The corners of the convex hull, in order around it. `points` are sorted, and not empty. Points
/// on one line give its two ends.
[[nodiscard]] std::vector<Point> convex_hull(const std::vector<Point>& points);

/// Of a polygon as convex_hull() gives it.
[[nodiscard]] double polygon_area(const std::vector<Point>& corners);

}  // namespace numerus::stimuli
