#pragma once

#include <string>
#include <vector>

#include <armadillo>

#include "numerus/stats/inference.hpp"
#include "numerus/stats/model.hpp"

// Figures that several commands draw. Each returns a whole SVG file.
namespace numerus::app {

/// A box for each sample, over its points if they are few.
[[nodiscard]] std::string boxes_svg(const std::vector<arma::vec>& samples,
                                    const std::vector<std::string>& names,
                                    const std::string& x_label, const std::string& y_label,
                                    const std::string& note);

/// The data with the fitted line of each group, where the model has one covariate and at most one
/// factor. Otherwise, the response against its fitted value.
[[nodiscard]] std::string fit_svg(const arma::vec& response, const arma::mat& predictors,
                                  const stats::Model& model, const std::string& y_label,
                                  const std::string& note);

}  // namespace numerus::app
