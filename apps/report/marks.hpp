#pragma once

// The SVG that a plot's layers are drawn with.

#include <string>

#include "report/axes.hpp"

namespace numerus::app::marks {

// Paths, in pixels. Whatever has a NaN coordinate is left out.

[[nodiscard]] std::string segment(double x1, double y1, double x2, double y2);
[[nodiscard]] std::string rectangle(double left, double top, double right, double bottom);

// Paths of data.

/// A capped line at each of `places`. `ends` holds all the low ends, then all the high ones.
[[nodiscard]] std::string intervals(const Scale& across, Values places, const Scale& along,
                                    Values ends, bool upright);
/// A long line keeps, in each column of pixels, only the corners that reach higher or lower.
[[nodiscard]] std::string line_path(const Frame& frame, Values x, Values y);

// Whole elements.

[[nodiscard]] std::string stroked(const std::string& path, const Style& style, double width);
[[nodiscard]] std::string filled(const std::string& path, const Style& style, double opacity);
[[nodiscard]] std::string points(const Frame& frame, Values x, Values y, const Style& style);

}  // namespace numerus::app::marks
