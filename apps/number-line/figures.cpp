#include "number-line/parts.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "networks/figures.hpp"
#include "report/axes.hpp"
#include "report/picture.hpp"

namespace numerus::number_line {
namespace {

/// More would only make the page heavy.
constexpr arma::uword most_points_a_number = 40;

std::string gray_png(const arma::fvec& pixels) {
  const auto side = static_cast<std::size_t>(std::lround(std::sqrt(pixels.n_elem)));
  std::vector<app::Rgb> grays(256);
  for (std::size_t shade = 0; shade < grays.size(); ++shade) {
    grays[shade].fill(static_cast<std::uint8_t>(shade));
  }
  const arma::fvec shades = arma::round(255 * pixels);
  return app::png_base64({side, side, arma::conv_to<std::vector<std::uint8_t>>::from(shades)},
                         grays);
}

}  // namespace

arma::vec row_numbers(const arma::mat& values) {
  return arma::regspace(0, static_cast<double>(values.n_rows - 1));
}

void add_by_number(app::Plot& plot, const arma::mat& x, const arma::mat& y) {
  const arma::uword shown = std::min(x.n_cols, most_points_a_number);
  const arma::uword labeled_every = x.n_rows > 10 ? 10 : 2;
  for (arma::uword number = 0; number < x.n_rows; ++number) {
    plot.points(arma::vec(x.row(number).head(shown).t()), arma::vec(y.row(number).head(shown).t()),
                {.label = number % labeled_every == 0 ? std::to_string(number) : "",
                 .color = networks::ordered_color(number, x.n_rows),
                 .size = 0.55});
  }
}

app::Plot even_axes(const arma::mat& x, const arma::mat& y, const std::string& kind,
                    app::Size size) {
  // What the labels and the legend leave for the data.
  const double aspect = (size.height - 95) / (size.width - 70);
  const double span = 1.06 * std::max(x.max() - x.min(), (y.max() - y.min()) / aspect);
  const auto axis = [&](const arma::mat& values, int index, double length) {
    app::Axis made{.label = fmt::format("{} {}", kind, index)};
    if (length > 0) {
      made.low = (values.min() + values.max() - length) / 2;
      made.high = *made.low + length;
    }
    return made;
  };
  return {axis(x, 1, span), axis(y, 2, span * aspect), size};
}

app::Plot embedding_plot(const probes::NumberLine& line, app::Size size) {
  app::Plot plot = even_axes(line.along, line.across, "Component", size);
  add_by_number(plot, line.along, line.across);
  return plot;
}

app::Plot values_plot(const arma::mat& values, const std::string& label, app::Size size) {
  app::Plot plot({.label = "Objects", .whole_numbers = true}, {.label = label}, size);
  const arma::vec numbers = row_numbers(values);
  add_by_number(plot, arma::repmat(numbers, 1, values.n_cols), values);
  plot.line(numbers, arma::vec(arma::mean(values, 1)), {.color = app::color::black, .size = 0.5});
  return plot;
}

std::string image_row_svg(const arma::fmat& images, const std::vector<std::string>& labels,
                          double width) {
  constexpr double gap = 8;
  const double pitch = (width + gap) / static_cast<double>(images.n_cols);
  const double side = pitch - gap;
  std::string content;
  for (arma::uword k = 0; k < images.n_cols; ++k) {
    const double left = pitch * static_cast<double>(k);
    content += fmt::format(
        "<image x='{0:.1f}' width='{1:.1f}' height='{1:.1f}' "
        "xlink:href='data:image/png;base64,{2}'/>\n",
        left, side, gray_png(images.col(k)));
    content += app::svg_text(left + side / 2, side + 16, labels.at(k), "text-anchor='middle'");
  }
  return app::svg_document({width, std::ceil(side + 24)},
                           fmt::format("Images: {}", fmt::join(labels, ", ")), content);
}

}  // namespace numerus::number_line
