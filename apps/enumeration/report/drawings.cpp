// The two figures that are no plots.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "enumeration/report/sections.hpp"
#include "report/axes.hpp"
#include "report/picture.hpp"

namespace numerus::enumeration {

std::string samples_svg(const Evaluation& evaluation) {
  constexpr double left = 48;
  constexpr double top = 20;
  constexpr double pitch = 90;
  constexpr double side = 3 * image_side;
  std::string svg;
  for (std::size_t n = 0; n < numbers_shown; ++n) {
    svg += app::svg_text(left + pitch * n + side / 2, 13, std::to_string(n + 1),
                         "text-anchor='middle'");
  }
  double y = top;
  for (const SetResult& set : evaluation.sets) {
    svg += app::svg_text(0, y + side / 2 + 4, "Set " + set.test.set, "font-weight='bold'");
    const arma::fmat images = set.test.pixels(0, numbers_shown);
    for (arma::uword n = 0; n < images.n_cols; ++n) {
      const app::Picture picture{image_side, image_side, {images.begin_col(n), images.end_col(n)}};
      svg += fmt::format(
          "<image x='{}' y='{}' width='{}' height='{}' style='image-rendering:pixelated' "
          "xlink:href='data:image/png;base64,{}'/>\n",
          left + pitch * n, y, side, side, app::png_base64(picture, {{0, 0, 0}, {255, 255, 255}}));
    }
    y += pitch;
  }
  return app::svg_document({960, y}, "Test images of each set and number", svg);
}

std::string hinton_svg(const Analysis& analysis) {
  constexpr double left = 44;
  constexpr double top = 22;
  constexpr double width = 840;
  const arma::mat& weights = analysis.hinton.weights;
  const double cell = std::min(width / weights.n_cols, 24.0);
  const double row = std::max(cell, 15.0);
  const double bottom = top + row * weights.n_rows;
  const double largest = arma::abs(weights).max();
  std::string svg = fmt::format("<path d='M{} {}h{:.1f}V{}H{}z' fill='#8a9099'/>\n", left, top,
                                cell * weights.n_cols, bottom, left);
  for (arma::uword i = 0; i < weights.n_rows; ++i) {
    const double y = top + row * (i + 0.5);
    svg += app::svg_text(left - 6, y + 4, std::to_string(i + 1), "text-anchor='end'");
    for (arma::uword j = 0; j < weights.n_cols; ++j) {
      const double side = 0.95 * cell * std::sqrt(std::abs(weights(i, j)) / largest);
      svg += fmt::format("<path d='M{0:.1f} {1:.1f}h{2:.1f}v{2:.1f}h-{2:.1f}z' fill='{3}'/>",
                         left + cell * (j + 0.5) - side / 2, y - side / 2, side,
                         weights(i, j) > 0 ? "#fff" : "#000");
    }
  }
  // Each run of units with one code is marked off, and named above or below in turn.
  const auto code = [&](arma::uword j) {
    return code_text(analysis.labels[analysis.hinton.order[j]]);
  };
  std::array<double, 2> free_from = {0, 0};
  for (arma::uword first = 0, end = 1, run = 0; end <= weights.n_cols; ++end) {
    if (end < weights.n_cols && code(end) == code(first)) continue;
    const double length = app::text_width(code(first));
    const double x = std::max(left + (cell * (first + end) - length) / 2, free_from[run % 2]);
    svg += app::svg_text(x, run % 2 == 0 ? top - 6 : bottom + 15, code(first));
    svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='#fff'/>", left + cell * end, top, bottom);
    free_from[run++ % 2] = x + length + 6;
    first = end;
  }
  svg += app::svg_upright_text(14, (top + bottom) / 2, "Answer");
  return app::svg_document({960, bottom + 22}, "Weights from each unit to each answer", svg);
}

}  // namespace numerus::enumeration
