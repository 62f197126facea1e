#include "workflows/stats/figures.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "common/plot.hpp"
#include "numerus/core/error.hpp"
#include "numerus/stats/descriptives.hpp"
#include "numerus/stats/regression.hpp"
#include "workflows/stats/columns.hpp"

namespace numerus::app {

std::string boxes_svg(const std::vector<arma::vec>& samples, const std::vector<std::string>& names,
                      const std::string& x_label, const std::string& y_label,
                      const std::string& note) {
  constexpr std::size_t most_boxes = 60;
  if (samples.size() > most_boxes) {
    throw InputError(
        {.cause = fmt::format("a plot holds at most {} boxes, not {}", most_boxes, samples.size()),
         .remedy = "Plot fewer columns or groups."});
  }
  Plot plot({.label = x_label, .categories = names}, {.label = y_label},
            {.width = std::clamp(90.0 * samples.size(), 470.0, 960.0)});
  for (std::size_t k = 0; k < samples.size(); ++k) {
    if (samples[k].is_empty()) continue;
    plot.box(k, samples[k]);
    if (samples[k].n_elem > 300) continue;
    // The box has drawn the points past its whiskers.
    const arma::vec quartiles = stats::quantiles(samples[k], {0.25, 0.75});
    const double reach = 1.5 * (quartiles[1] - quartiles[0]);
    std::vector<double> inside(samples[k].begin(), samples[k].end());
    std::erase_if(inside,
                  [&](double y) { return y < quartiles[0] - reach || y > quartiles[1] + reach; });
    plot.strip(k, inside, {.size = 0.7});
  }
  return plot.note(note).svg();
}

std::string fit_svg(const arma::vec& response, const arma::mat& predictors,
                    const stats::Model& model, const std::string& y_label,
                    const std::string& note) {
  const stats::RegressionResult fit = stats::regress(response, predictors, model);
  const std::vector<stats::Variable>& variables = model.variables;
  const std::size_t factors = std::ranges::count_if(variables, &stats::Variable::is_factor);
  const std::size_t x = factors > 0 && variables[0].is_factor() ? 1 : 0;
  if (variables.size() != factors + 1 || factors > 1 ||
      (factors == 1 && variables[1 - x].levels.size() > 7)) {
    const arma::vec fitted = stats::predict(fit, predictors, model);
    Plot plot({.label = "Fitted " + y_label}, {.label = y_label});
    return plot.points(fitted, response).diagonal().note(note).svg();
  }
  const std::vector<std::string> names =
      factors == 1 ? variables[1 - x].levels : std::vector{std::string()};
  arma::vec groups(response.n_elem, arma::fill::zeros);
  if (factors == 1) groups = predictors.col(1 - x);
  const std::vector<arma::vec> xs = split_by(predictors.col(x), groups, names.size());
  const std::vector<arma::vec> ys = split_by(response, groups, names.size());
  Plot plot({.label = variables[x].name}, {.label = y_label});
  for (std::size_t g = 0; g < names.size(); ++g) {
    arma::mat ends(2, variables.size(), arma::fill::value(g));
    const arma::vec range = {xs[g].min(), xs[g].max()};
    ends.col(x) = range;
    const arma::vec line = stats::predict(fit, ends, model);
    plot.points(xs[g], ys[g], {.label = names[g], .color = color::series(g)});
    plot.line(range, line, {.color = factors == 1 ? color::series(g) : color::black});
  }
  return plot.note(note).svg();
}

}  // namespace numerus::app
