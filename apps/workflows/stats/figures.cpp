#include "workflows/stats/figures.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "common/axes.hpp"
#include "numerus/core/error.hpp"
#include "numerus/stats/regression.hpp"
#include "workflows/stats/columns.hpp"

namespace numerus::app {
namespace {

/// Figures of one size, in rows.
std::string panels_svg(const std::vector<std::string>& panels, Size each) {
  const auto across = std::clamp<std::size_t>(960 / each.width, 1, panels.size());
  std::string content;
  for (std::size_t k = 0; k < panels.size(); ++k) {
    const std::size_t row = k / across;
    content += fmt::format("<g transform='translate({:.0f} {:.0f})'>\n{}</g>\n",
                           k % across * each.width, row * each.height, panels[k]);
  }
  const std::size_t rows = (panels.size() + across - 1) / across;
  return svg_document({across * each.width, rows * each.height}, "A panel for each column",
                      content);
}

}  // namespace

std::string boxes_svg(std::span<const arma::vec> samples, const std::vector<std::string>& names,
                      const std::string& x_label, const std::string& y_label,
                      const std::string& note, Size size) {
  constexpr std::size_t most_boxes = 60;
  if (samples.size() > most_boxes) {
    throw InputError(
        {.cause = fmt::format("a plot holds at most {} boxes, not {}", most_boxes, samples.size()),
         .remedy = "Plot fewer groups."});
  }
  Plot plot({.label = x_label, .categories = names}, {.label = y_label}, size);
  for (std::size_t k = 0; k < samples.size(); ++k) {
    plot.box(k, samples[k]);
    if (samples[k].n_elem <= 300) plot.strip(k, samples[k], {.size = 0.7});
  }
  return plot.note(note).svg();
}

std::string distributions_svg(std::span<const arma::vec> samples,
                              const std::vector<std::string>& columns,
                              const std::vector<std::string>& groups, const std::string& by) {
  constexpr std::size_t most_panels = 300;
  if (columns.size() > most_panels) {
    throw InputError({.cause = fmt::format("a plot holds at most {} columns, not {}", most_panels,
                                           columns.size()),
                      .remedy = "Name fewer with --columns."});
  }
  Size size = columns.size() > 2 ? Size{310, 250} : Size{};
  size.width = std::clamp(90.0 * groups.size(), size.width, 960.0);
  std::vector<std::string> panels;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const auto own = samples.subspan(j * groups.size(), groups.size());
    panels.push_back(
        by.empty() ? Plot({.label = columns[j]}, {.label = "Count"}, size).histogram(own[0]).svg()
                   : boxes_svg(own, groups, by, columns[j], "", size));
  }
  return panels.size() == 1 ? panels[0] : panels_svg(panels, size);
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
