// The cues of an image, from the runs of pixels that its objects take.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "stimuli/layout.hpp"

namespace numerus::stimuli {
namespace {

/// How many object pixels have background one row down and `shift` columns to the right. Objects
/// never touch, so only the next run can hold such a neighbor.
int exits_downward(const std::vector<Run>& runs, int shift) {
  int exits = 0;
  for (std::size_t k = 0; k < runs.size(); ++k) {
    const Run& run = runs[k];
    exits += run.end - run.first;
    if (k + 1 == runs.size() || runs[k + 1].row != run.row + 1) continue;
    const Run& next = runs[k + 1];
    exits -=
        std::max(0, std::min(run.end + shift, next.end) - std::max(run.first + shift, next.first));
  }
  return exits;
}

double perimeter_of(const std::vector<Run>& runs, bool is_binary) {
  const double straight = static_cast<double>(runs.size()) + exits_downward(runs, 0);
  if (is_binary) return 2 * straight;
  // Crofton: a contour is pi times its mean width. Diagonals lie 1 / sqrt(2) apart.
  const double diagonal = exits_downward(runs, -1) + exits_downward(runs, 1);
  return std::numbers::pi * (straight + diagonal / std::numbers::sqrt2) / 4;
}

/// The pixels whose centers lie in or on the hull of the objects' pixel centers.
double hull_pixels(const std::vector<Run>& runs, int side) {
  std::vector<std::pair<int, int>> extents(side, {side, -1});
  for (const Run& run : runs) {
    auto& [left, right] = extents[run.row];
    left = std::min(left, run.first);
    right = std::max(right, run.end - 1);
  }
  std::vector<Point> ends;
  ends.reserve(2 * extents.size());
  for (int row = 0; row < side; ++row) {
    const auto [left, right] = extents[row];
    if (left <= right) ends.emplace_back(row, left);
    if (left < right) ends.emplace_back(row, right);
  }
  const std::vector<Point> corners = convex_hull(ends);
  int on_edges = 0;
  Point previous = corners.back();
  for (const Point& corner : corners) {
    on_edges += std::gcd(static_cast<int>(corner.first - previous.first),
                         static_cast<int>(corner.second - previous.second));
    previous = corner;
  }
  return polygon_area(corners) + on_edges / 2.0 + 1;  // Pick's theorem.
}

}  // namespace

ImageCues measure_runs(const std::vector<Run>& runs, const Stimulus& stimulus) {
  if (runs.empty()) return {};
  const SetInfo& info = set_info(stimulus.set);
  ImageCues cues = {.perimeter = perimeter_of(runs, info.is_binary),
                    .hull = hull_pixels(runs, static_cast<int>(info.side))};
  for (const Run& run : runs) cues.area += run.end - run.first;
  cues.density = stimulus.number / cues.hull;
  return cues;
}

}  // namespace numerus::stimuli
