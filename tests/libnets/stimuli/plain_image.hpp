#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "numerus/stimuli/images.hpp"

// Plain measurements that see only an image's pixels.
namespace numerus::stimuli::plain {

struct Pixel {
  int x;
  int y;
};

using Blob = std::vector<Pixel>;

struct Image {
  int side;
  std::vector<float> values;
  ImageCues cues;
  float threshold = 0;  ///< Brighter pixels belong to objects.

  [[nodiscard]] float at(int x, int y) const { return values[y * side + x]; }
  [[nodiscard]] bool is_object(int x, int y) const {
    return x >= 0 && y >= 0 && x < side && y < side && at(x, y) > threshold;
  }
};

inline Image draw(const Stimulus& stimulus, std::uint64_t index, const ImageOptions& options = {}) {
  const std::size_t side = image_side(stimulus.set, options);
  Image image = {static_cast<int>(side), std::vector<float>(side * side, NAN)};
  render_image(stimulus, options, index, image.values.data(), &image.cues);
  if (stimulus.set == Set::uniform_dots) image.threshold = 0.5;
  return image;
}

/// The connected components, where pixels that share only a corner are connected too.
inline std::vector<Blob> blobs(Image image) {
  std::vector<Blob> found;
  const auto take = [&](int x, int y) {
    found.back().push_back({x, y});
    image.values[y * image.side + x] = 0;
  };
  for (int k = 0; k < image.side * image.side; ++k) {
    if (image.values[k] <= image.threshold) continue;
    found.emplace_back();
    take(k % image.side, k / image.side);
    std::size_t visited = 0;
    while (visited < found.back().size()) {
      const Pixel pixel = found.back()[visited++];
      for (int y = pixel.y - 1; y <= pixel.y + 1; ++y) {
        for (int x = pixel.x - 1; x <= pixel.x + 1; ++x) {
          if (image.is_object(x, y)) take(x, y);
        }
      }
    }
  }
  return found;
}

/// The pixels that a blob spans, ends included.
struct Box {
  int left = 9999;
  int right = -1;
  int top = 9999;
  int bottom = -1;

  explicit Box(const Blob& blob) {
    for (const auto [x, y] : blob) {
      left = std::min(left, x);
      right = std::max(right, x);
      top = std::min(top, y);
      bottom = std::max(bottom, y);
    }
  }
  [[nodiscard]] int width() const { return right - left + 1; }
  [[nodiscard]] int height() const { return bottom - top + 1; }
  [[nodiscard]] double x() const { return (left + right) / 2.0; }
  [[nodiscard]] double y() const { return (top + bottom) / 2.0; }
};

inline Blob object_pixels(const Image& image) {
  Blob pixels;
  for (int y = 0; y < image.side; ++y) {
    for (int x = 0; x < image.side; ++x) {
      if (image.is_object(x, y)) pixels.push_back({x, y});
    }
  }
  return pixels;
}

/// Counts the steps from an object to the background, along the axes or in all eight directions.
inline double perimeter(const Image& image, bool by_crofton) {
  double straight = 0;
  double diagonal = 0;
  for (const auto [x, y] : object_pixels(image)) {
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) {
        if (!image.is_object(x + dx, y + dy)) ++(dx != 0 && dy != 0 ? diagonal : straight);
      }
    }
  }
  return by_crofton ? std::numbers::pi / 8 * (straight + diagonal / std::sqrt(2)) : straight;
}

/// Wraps the object pixels (Jarvis), and counts the pixels that are outside no edge.
inline double hull(const Image& image) {
  const Blob pixels = object_pixels(image);
  if (pixels.empty()) return 0;
  const auto cross = [](Pixel a, Pixel b, Pixel c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
  };
  const auto steps = [](Pixel a, Pixel b) { return std::abs(a.x - b.x) + std::abs(a.y - b.y); };
  Blob corners = {pixels[0]};
  do {
    const Pixel from = corners.back();
    Pixel next = from;
    for (const Pixel pixel : pixels) {
      const int side = cross(from, next, pixel);
      if (side < 0 || (side == 0 && steps(from, pixel) > steps(from, next))) next = pixel;
    }
    corners.push_back(next);
  } while (steps(corners.back(), corners[0]) > 0);

  const Box box(pixels);
  double count = 0;
  for (int y = box.top; y <= box.bottom; ++y) {
    for (int x = box.left; x <= box.right; ++x) {
      std::size_t k = 1;
      while (k < corners.size() && cross(corners[k - 1], corners[k], {x, y}) >= 0) ++k;
      if (k == corners.size()) ++count;
    }
  }
  return count;
}

/// The mean of the part of `full` that lies under one pixel of an image `side` wide.
inline double mean_under(const Image& full, int side, Pixel pixel) {
  const double step = static_cast<double>(full.side) / side;
  const auto overlap = [&](int small, int large) {
    return std::min((small + 1) * step, large + 1.0) - std::max<double>(small * step, large);
  };
  double sum = 0;
  for (int y = pixel.y * step; y < full.side && y < (pixel.y + 1) * step; ++y) {
    for (int x = pixel.x * step; x < full.side && x < (pixel.x + 1) * step; ++x) {
      sum += full.at(x, y) * overlap(pixel.x, x) * overlap(pixel.y, y);
    }
  }
  return sum / (step * step);
}

}  // namespace numerus::stimuli::plain
