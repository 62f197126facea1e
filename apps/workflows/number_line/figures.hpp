#pragma once

#include <string>
#include <vector>

#include <armadillo>

#include "common/plot.hpp"
#include "numerus/probes/number_line.hpp"

// `values`, `x` and `y` are numbers x images.
namespace numerus::number_line {

inline constexpr app::Size third_of_a_row{310, 270};

/// 0, 1, 2, ... for the rows of `values`.
[[nodiscard]] arma::vec row_numbers(const arma::mat& values);

/// Some images of each number, in its color.
void add_by_number(app::Plot& plot, const arma::mat& x, const arma::mat& y);

/// Axes that cover `x` and `y` at about one scale, so that a line looks like one.
[[nodiscard]] app::Plot even_axes(const arma::mat& x, const arma::mat& y, const std::string& kind,
                                  app::Size size);

/// The images on the first two principal components.
[[nodiscard]] app::Plot embedding_plot(const probes::NumberLine& line, app::Size size);

/// Each image's value against its number, with the means.
[[nodiscard]] app::Plot values_plot(const arma::mat& values, const std::string& label,
                                    app::Size size);

/// A row of square images (pixels x images), with a label under each.
[[nodiscard]] std::string image_row_svg(const arma::fmat& images,
                                        const std::vector<std::string>& labels, double width);

}  // namespace numerus::number_line
