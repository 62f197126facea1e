#include <algorithm>
#include <cmath>

#include "stimuli/layout.hpp"

namespace numerus::stimuli {
namespace {

/// Maps pixels of the full size to those of another size, along one axis.
struct Resizing {
  int full_side;
  int side;

  /// Calls `visit(pixel, share)` for each pixel that [first, end) of the full size covers a share
  /// of. Lengths are counted in 1 / full_side of such a pixel, which keeps them whole.
  template <class Visit>
  void spread(int first, int end, const Visit& visit) const {
    const float unit = 1.0F / full_side;
    const int from = first * side;
    const int to = end * side;
    for (int pixel = from / full_side, start = pixel * full_side; start < to;
         ++pixel, start += full_side) {
      visit(pixel, (std::min(to, start + full_side) - std::max(from, start)) * unit);
    }
  }
};

void paint_resized(const std::vector<Run>& runs, const Resizing& resizing, float* pixels) {
  for (const Run& run : runs) {
    resizing.spread(run.row, run.row + 1, [&](int y, float height) {
      float* row = pixels + y * resizing.side;
      const float value = height * run.intensity;
      resizing.spread(run.first, run.end, [&](int x, float width) {
        row[x] = std::min(row[x] + width * value, 1.0F);  // Rounding must not lift a sum over 1.
      });
    });
  }
}

/// A soft dot at full intensity, on a square of 2 x reach + 1 pixels.
struct SoftStamp {
  double radius = 0;
  int reach = 0;
  std::vector<float> values;
};

/// Successive dots nearly always have one radius, so each thread keeps its last stamp.
const SoftStamp& soft_stamp(double radius) {
  thread_local SoftStamp stamp;
  if (stamp.radius == radius) return stamp;
  stamp = {radius, static_cast<int>(std::ceil(soft_reach * radius)) - 1};
  for (int dy = -stamp.reach; dy <= stamp.reach; ++dy) {
    for (int dx = -stamp.reach; dx <= stamp.reach; ++dx) {
      const double square = (dx * dx + dy * dy) / (radius * radius);
      const bool reached = square < soft_reach * soft_reach;
      stamp.values.push_back(reached ? std::exp(-(square * square) * (square * square)) : 0);
    }
  }
  return stamp;
}

/// Where two rims meet the brighter shows, so that the gap between the dots stays dark.
void paint_soft_dots(const std::vector<SoftDot>& dots, int side, float* pixels) {
  for (const SoftDot& dot : dots) {
    const SoftStamp& stamp = soft_stamp(dot.radius);
    const int width = 2 * stamp.reach + 1;
    const float intensity = dot.intensity;
    for (int y = 0; y < width; ++y) {
      const float* values = stamp.values.data() + y * width;
      float* row = pixels + (dot.y - stamp.reach + y) * side + dot.x - stamp.reach;
      for (int x = 0; x < width; ++x) row[x] = std::max(row[x], intensity * values[x]);
    }
  }
}

/// Resizes an image of `width` columns in height, and writes it transposed. Doing so twice resizes
/// both ways with sums along whole rows, which vectorize.
void resize_rows_and_transpose(const float* image, int width, const Resizing& resizing,
                               float* transposed) {
  const Resizing backward = {resizing.side, resizing.full_side};
  const float scale = static_cast<float>(resizing.side) / resizing.full_side;
  std::vector<float> sum(width);
  for (int y = 0; y < resizing.side; ++y) {
    std::ranges::fill(sum, 0.0F);
    backward.spread(y, y + 1, [&](int row, float share) {
      const float weight = share * scale;
      for (int x = 0; x < width; ++x) sum[x] += weight * image[row * width + x];
    });
    for (float& value : sum) value = std::min(value, 1.0F);
    for (int x = 0; x < width; ++x) transposed[x * resizing.side + y] = sum[x];
  }
}

void paint_resized(const std::vector<SoftDot>& dots, const Resizing& resizing, float* pixels) {
  thread_local std::vector<float> full;
  thread_local std::vector<float> halfway;
  full.resize(resizing.full_side * resizing.full_side);
  halfway.resize(resizing.full_side * resizing.side);
  std::ranges::fill(full, 0.0F);
  paint_soft_dots(dots, resizing.full_side, full.data());
  resize_rows_and_transpose(full.data(), resizing.full_side, resizing, halfway.data());
  resize_rows_and_transpose(halfway.data(), resizing.side, resizing, pixels);
}

}  // namespace

void paint(const Layout& layout, int full_side, int side, float* pixels) {
  std::fill_n(pixels, side * side, 0.0F);
  const bool is_soft = !layout.soft_dots.empty();
  if (side != full_side && is_soft) {
    paint_resized(layout.soft_dots, {full_side, side}, pixels);
  } else if (side != full_side) {
    paint_resized(layout.runs, {full_side, side}, pixels);
  } else if (is_soft) {
    paint_soft_dots(layout.soft_dots, side, pixels);
  } else {
    for (const Run& run : layout.runs) {
      float* row = pixels + run.row * side;
      std::fill(row + run.first, row + run.end, run.intensity);
    }
  }
}

}  // namespace numerus::stimuli
