#include "report/marks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "numerus/store/words.hpp"

namespace numerus::app::marks {
namespace {

/// Beyond this many, points and the corners of lines are thinned.
constexpr size_t most_drawn_in_full = 3000;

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

}  // namespace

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

std::string points(const Frame& frame, Values x, Values y, const Style& style) {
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

}  // namespace numerus::app::marks
