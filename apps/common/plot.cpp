#include "common/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "common/axes.hpp"
#include "common/text.hpp"
#include "numerus/stats/descriptives.hpp"

namespace numerus::app {
namespace {

using Numbers = std::vector<double>;

/// Beyond this many, points and the corners of lines are thinned.
constexpr size_t most_drawn_in_full = 3000;

Numbers copy(Values values) { return {values.begin(), values.end()}; }

Numbers joined(Values first, Values second) {
  Numbers both = copy(first);
  both.insert(both.end(), second.begin(), second.end());
  return both;
}

Numbers finite(Values values) {
  Numbers kept = copy(values);
  std::erase_if(kept, [](double value) { return !std::isfinite(value); });
  return kept;
}

void check_lengths(Values first, Values second) {
  if (first.size() != second.size())
    throw std::invalid_argument("a plot's series differ in length");
}

std::string stroked(const std::string& path, const Style& style, double width) {
  return fmt::format(
      "<path d='{}' fill='none' stroke='{}' stroke-width='{:.3g}' stroke-linejoin='round'{}/>\n",
      path, escaped(style.color), width * style.size,
      style.dashed ? " stroke-dasharray='5 4'" : "");
}

std::string filled(const std::string& path, const Style& style, double opacity) {
  return fmt::format("<path d='{}' fill='{}' fill-opacity='{}'/>\n", path, escaped(style.color),
                     opacity);
}

std::string segment(double x1, double y1, double x2, double y2) {
  if (std::isnan(x1 + y1 + x2 + y2)) return "";
  return fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", x1, y1, x2, y2);
}

std::string rectangle(double left, double top, double right, double bottom) {
  if (std::isnan(left + top + right + bottom)) return "";
  return fmt::format("M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}z", left, top, right, bottom);
}

/// A capped line at each of `places`. `ends` holds all the low ends, then all the high ones.
std::string intervals(const Scale& across, Values places, const Scale& along, Values ends,
                      bool upright) {
  std::string path;
  for (size_t k = 0; k < places.size(); ++k) {
    const double at = across(places[k]);
    const double low = along(ends[k]);
    const double high = along(ends[places.size() + k]);
    for (const auto& [a, b, c, d] : {std::array{at, low, at, high},
                                     {at - 3, low, at + 3, low},
                                     {at - 3, high, at + 3, high}}) {
      path += upright ? segment(a, b, c, d) : segment(b, a, d, c);
    }
  }
  return path;
}

/// One point for each small cell that holds any, darker the more it holds.
std::string thinned_points(const Frame& frame, Values x, Values y, const Style& style) {
  constexpr double side = 2.5;
  struct Cell {
    double x = 0;
    double y = 0;
    double count = 0;
  };
  const auto columns = static_cast<size_t>(std::max(0.0, frame.right - frame.left) / side) + 1;
  const auto rows = static_cast<size_t>(std::max(0.0, frame.bottom - frame.top) / side) + 1;
  std::vector<Cell> cells(columns * rows);
  double fullest = 2;
  for (size_t k = 0; k < x.size(); ++k) {
    const double across = frame.x(x[k]);
    const double down = frame.y(y[k]);
    if (!(across >= frame.left && across <= frame.right)) continue;
    if (!(down >= frame.top && down <= frame.bottom)) continue;
    Cell& cell = cells[static_cast<size_t>((down - frame.top) / side) * columns +
                       static_cast<size_t>((across - frame.left) / side)];
    cell = {cell.x + across, cell.y + down, cell.count + 1};
    fullest = std::max(fullest, cell.count);
  }
  std::array<std::string, 8> shades;
  for (const Cell& cell : cells) {
    if (cell.count == 0) continue;
    const double share = std::sqrt((cell.count - 1) / (fullest - 1));
    shades.at(std::lround(share * (shades.size() - 1))) +=
        fmt::format("M{:.1f} {:.1f}h0", cell.x / cell.count, cell.y / cell.count);
  }
  std::string svg;
  for (size_t k = 0; k < shades.size(); ++k) {
    svg += fmt::format(
        "<path d='{}' stroke='{}' stroke-width='3.6' stroke-linecap='round' opacity='{:.1f}'/>\n",
        shades[k], escaped(style.color), 0.3 + 0.1 * k);
  }
  return svg;
}

std::string draw_points(const Frame& frame, Values x, Values y, const Style& style) {
  if (x.size() > most_drawn_in_full) return thinned_points(frame, x, y, style);
  const double radius = style.size * std::clamp(3 * std::pow(150.0 / x.size(), 0.2), 1.5, 3.3);
  std::string svg = fmt::format("<g fill='{}' fill-opacity='{}'>", escaped(style.color),
                                x.size() > 30 ? 0.65 : 0.9);
  for (size_t k = 0; k < x.size(); ++k) {
    if (std::isnan(frame.x(x[k]) + frame.y(y[k]))) continue;
    svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='{:.1f}'/>", frame.x(x[k]), frame.y(y[k]),
                       radius);
  }
  return svg + "</g>\n";
}

/// A long line keeps, in each column of pixels, only the corners that reach higher or lower.
std::string line_path(const Frame& frame, Values x, Values y) {
  std::string path;
  bool pen_down = false;
  double column = 0;
  Extent reached;
  for (size_t k = 0; k < x.size(); ++k) {
    const double across = frame.x(x[k]);
    const double down = frame.y(y[k]);
    if (std::isnan(across + down)) {
      pen_down = false;
      continue;
    }
    if (!pen_down || std::floor(across) != column) reached = {};
    column = std::floor(across);
    const bool hidden = down > reached.low - 0.5 && down < reached.high + 0.5;
    if (hidden && x.size() > most_drawn_in_full) continue;
    reached.cover({&down, 1});
    path += fmt::format("{}{:.1f} {:.1f}", std::exchange(pen_down, true) ? 'L' : 'M', across, down);
  }
  return path;
}

/// The least distance between different values, which is the room for one bar.
double least_gap(Values values) {
  Numbers sorted = finite(values);
  std::ranges::sort(sorted);
  Extent gaps;
  for (size_t k = 1; k < sorted.size(); ++k) {
    if (sorted[k] > sorted[k - 1]) gaps.cover(std::array{sorted[k] - sorted[k - 1]});
  }
  return std::isfinite(gaps.low) ? gaps.low : 1;
}

}  // namespace

std::string color::series(std::size_t index) {
  constexpr std::array colors = {blue, red, green, orange, purple, sky, black, gray};
  return colors[index % colors.size()];
}

Plot::Plot(Axis x, Axis y, Size size) : x_(std::move(x)), y_(std::move(y)), size_(size) {}

Plot& Plot::title(std::string text) {
  title_ = std::move(text);
  return *this;
}

Plot& Plot::note(std::string text) {
  note_ = std::move(text);
  return *this;
}

Plot& Plot::square() {
  square_ = true;
  return *this;
}

Plot& Plot::add(Layer layer) {
  layers_.push_back(std::move(layer));
  return *this;
}

Plot& Plot::points(Values x, Values y, const Style& style) {
  check_lengths(x, y);
  return add({Glyph::point, style, copy(x), copy(y), [](const Frame& frame, const Layer& layer) {
                return draw_points(frame, layer.x, layer.y, layer.style);
              }});
}

Plot& Plot::cells(Values x, Values y, const Style& style) {
  check_lengths(x, y);
  const auto draw = [](const Frame& frame, const Layer& layer) {
    const double half = std::max(1.2, std::abs(frame.x(1) - frame.x(0)) / 2);
    std::string path;
    for (size_t k = 0; k < layer.x.size(); ++k) {
      const double across = frame.x(layer.x[k]);
      const double down = frame.y(layer.y[k]);
      path += rectangle(across - half, down - half, across + half, down + half);
    }
    return filled(path, layer.style, 0.9);
  };
  return add({Glyph::area, style, copy(x), copy(y), draw});
}

Plot& Plot::line(Values x, Values y, const Style& style) {
  check_lengths(x, y);
  return add({Glyph::line, style, copy(x), copy(y), [](const Frame& frame, const Layer& layer) {
                return stroked(line_path(frame, layer.x, layer.y), layer.style, 1.8);
              }});
}

Plot& Plot::band(Values x, Values low, Values high, const Style& style) {
  check_lengths(x, low);
  check_lengths(x, high);
  const auto draw = [](const Frame& frame, const Layer& layer) {
    const size_t count = layer.x.size();
    std::string path;
    std::vector<std::string> way_back;
    for (size_t k = 0; k <= count; ++k) {
      const double across = k < count ? frame.x(layer.x[k]) : std::nan("");
      if (std::isnan(across) || std::isnan(frame.y(layer.y[k]) + frame.y(layer.y[count + k]))) {
        for (; !way_back.empty(); way_back.pop_back()) path += way_back.back();
        continue;
      }
      path +=
          fmt::format("{}{:.1f} {:.1f}", way_back.empty() ? 'M' : 'L', across, frame.y(layer.y[k]));
      way_back.push_back(fmt::format("L{:.1f} {:.1f}", across, frame.y(layer.y[count + k])));
    }
    return filled(path, layer.style, 0.18);
  };
  return add({Glyph::band, style, copy(x), joined(low, high), draw});
}

Plot& Plot::error_bars(Values x, Values low, Values high, const Style& style) {
  check_lengths(x, low);
  check_lengths(x, high);
  return add(
      {Glyph::line, style, copy(x), joined(low, high), [](const Frame& frame, const Layer& layer) {
         return stroked(intervals(frame.x, layer.x, frame.y, layer.y, true), layer.style, 1.3);
       }});
}

Plot& Plot::horizontal_error_bars(Values y, Values low, Values high, const Style& style) {
  check_lengths(y, low);
  check_lengths(y, high);
  return add(
      {Glyph::line, style, joined(low, high), copy(y), [](const Frame& frame, const Layer& layer) {
         return stroked(intervals(frame.y, layer.y, frame.x, layer.x, false), layer.style, 1.3);
       }});
}

Plot& Plot::rectangles(Values left, Values right, Values heights, const Style& style) {
  const auto draw = [](const Frame& frame, const Layer& layer) {
    const double base = frame.y.log ? frame.bottom : frame.y(0);
    std::string path;
    for (size_t k = 0; k < layer.y.size(); ++k) {
      const double from = frame.x(layer.x[k]);
      const double to = frame.x(layer.x[layer.y.size() + k]);
      const double gap = to - from > 4 ? 0.4 : 0;
      path += rectangle(from + gap, frame.y(layer.y[k]), to - gap, base);
    }
    return filled(path, layer.style, 0.75);
  };
  stands_on_zero_ = true;
  return add({Glyph::area, style, joined(left, right), copy(heights), draw});
}

Plot& Plot::bars(Values x, Values heights, const Style& style) {
  check_lengths(x, heights);
  const double half = 0.38 * style.size * least_gap(x);
  Numbers left = copy(x);
  Numbers right = copy(x);
  for (double& edge : left) edge -= half;
  for (double& edge : right) edge += half;
  return rectangles(left, right, heights, style);
}

Plot& Plot::histogram(Values values, const Style& style, std::size_t bins) {
  Numbers kept = finite(values);
  if (x_.log) {
    std::erase_if(kept, [](double value) { return value <= 0; });
    for (double& value : kept) value = std::log10(value);
  }
  if (kept.empty()) return *this;
  const auto [low, high] = std::ranges::minmax(kept);
  const double size = std::max(-low, high);
  // Rice's rule, within what a figure can show.
  const double wanted = bins > 0 ? bins : std::clamp(2 * std::cbrt(kept.size()), 6.0, 60.0);
  const double span = high - low > 1e-12 * size ? high - low : std::max(size, 1.0) / 10;
  double width = round_step(span / wanted);
  double first = std::floor(low / width) * width;
  if (!x_.log && std::ranges::all_of(kept, [](double v) { return v == std::round(v); })) {
    width = std::max(width, 1.0);
    first = std::floor(low / width) * width - (width == 1 ? 0.5 : 0);
  }
  const auto bin_of = [&](double v) { return static_cast<size_t>((v - first) / width + 1e-9); };
  Numbers counts(bin_of(high) + 1);
  for (const double value : kept) ++counts[bin_of(value)];
  Numbers edges(counts.size() + 1);
  for (size_t k = 0; k < edges.size(); ++k) {
    edges[k] = x_.log ? std::pow(10.0, first + k * width) : first + k * width;
  }
  y_.whole_numbers = true;
  return rectangles(Values(edges).first(counts.size()), Values(edges).subspan(1), counts, style);
}

Plot& Plot::box(double x, Values values, const Style& style) {
  const Numbers kept = finite(values);
  if (kept.empty()) return *this;
  const arma::vec quartiles = stats::quantiles(arma::vec(kept), {0.25, 0.5, 0.75});
  const double reach = 1.5 * (quartiles[2] - quartiles[0]);
  Extent whiskers{quartiles[0], quartiles[2]};
  Numbers outliers;
  for (const double value : kept) {
    if (value < quartiles[0] - reach || value > quartiles[2] + reach) {
      outliers.push_back(value);
    } else {
      whiskers.cover({&value, 1});
    }
  }
  const auto draw = [x](const Frame& frame, const Layer& layer) {
    const double middle = frame.x(x);
    const double left = frame.x(layer.x[0]);
    const double right = frame.x(layer.x[1]);
    const auto at = [&](size_t k) { return frame.y(layer.y[k]); };
    const std::string body = rectangle(left, at(3), right, at(1));
    const std::string stems =
        segment(middle, at(0), middle, at(1)) + segment(middle, at(3), middle, at(4));
    const Style pen{.color = layer.style.color};
    return filled(body, pen, 0.18) + stroked(body + stems, pen, 1.2) +
           stroked(segment(left, at(2), right, at(2)), pen, 2.4);
  };
  add({Glyph::area,
       style,
       {x - 0.25 * style.size, x + 0.25 * style.size},
       {whiskers.low, quartiles[0], quartiles[1], quartiles[2], whiskers.high},
       draw});
  points(Numbers(outliers.size(), x), outliers, {.color = style.color, .size = 0.7});
  layers_.back().outliers_of = x;
  return *this;
}

Plot& Plot::strip(double x, Values values, const Style& style) {
  strips_.push_back(x);
  // Multiples of the golden ratio spread evenly, and the same way in every run.
  Numbers across(values.size());
  for (size_t k = 0; k < across.size(); ++k) {
    across[k] = x + 0.36 * style.size * (std::fmod(0.5 + 0.6180339887 * k, 1) - 0.5);
  }
  return points(across, values, {.label = style.label, .color = style.color, .size = 0.8});
}

Plot& Plot::vertical_mark(double x, const Style& style) {
  return add({Glyph::line, style, {x}, {}, [x](const Frame& frame, const Layer& layer) {
                return stroked(segment(frame.x(x), frame.top, frame.x(x), frame.bottom),
                               layer.style, 1.2);
              }});
}

Plot& Plot::horizontal_mark(double y, const Style& style) {
  return add({Glyph::line, style, {}, {y}, [y](const Frame& frame, const Layer& layer) {
                return stroked(segment(frame.left, frame.y(y), frame.right, frame.y(y)),
                               layer.style, 1.2);
              }});
}

Plot& Plot::diagonal(const Style& style) {
  return add({Glyph::line, style, {}, {}, [](const Frame& frame, const Layer& layer) {
                const std::array ends = {std::max(frame.x.low, frame.y.low),
                                         std::min(frame.x.high, frame.y.high)};
                return stroked(line_path(frame, ends, ends), layer.style, 1.2);
              }});
}

}  // namespace numerus::app
