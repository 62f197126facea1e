#include "numerus/stats/assumptions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "numerus/core/threads.hpp"

#include "stats/checks.hpp"
#include "stats/linear/cells.hpp"
#include "stats/linear/design.hpp"
#include "stats/sorting.hpp"

namespace numerus::stats {
namespace {

/// From the highest power down.
double polynomial(double x, std::initializer_list<double> coefficients) {
  double sum = 0;
  for (const double coefficient : coefficients) sum = sum * x + coefficient;
  return sum;
}

/// Normal scores of length 1, with Royston's corrections of the outer two pairs.
arma::vec shapiro_weights(arma::uword n) {
  arma::vec weights(n);
  for (arma::uword i = 0; i < n; ++i) weights[i] = -critical_z((i + 0.625) / (n + 0.25));
  weights = arma::normalise(weights);
  if (n == 3) return weights;
  const double u = 1 / std::sqrt(n);
  arma::vec outer = {
      weights[n - 2] + polynomial(u, {-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0}),
      weights[n - 1] + polynomial(u, {-2.706056, 4.434685, -2.071190, -0.147981, 0.221157, 0})};
  if (n <= 5) outer.shed_row(0);
  weights *= std::sqrt((1 - 2 * arma::dot(outer, outer)) /
                       (1 - 2 * arma::accu(arma::square(weights.tail(outer.n_elem)))));
  weights.tail(outer.n_elem) = outer;
  weights.head(outer.n_elem) = -arma::reverse(outer);
  return weights;
}

double shapiro_p(double w, double n) {
  if (n == 3) return std::max(0.0, 6 / std::numbers::pi * std::asin(std::sqrt(w)) - 2);
  if (n > 11) {
    const double x = std::log(n);
    return normal_tail((std::log1p(-w) - polynomial(x, {0.0038915, -0.083751, -0.31082, -1.5861})) /
                       std::exp(polynomial(x, {0.0030302, -0.082676, -0.4803})));
  }
  const double room = 0.459 * n - 2.273 - std::log1p(-w);
  if (room <= 0) return 0;
  return normal_tail((-std::log(room) - polynomial(n, {-0.0006714, 0.025054, -0.39978, 0.544})) /
                     std::exp(polynomial(n, {-0.0020322, 0.062767, -0.77857, 1.3822})));
}

Levene levene(const arma::vec& residuals, const Cells& cells, unsigned threads) {
  // Two values lie equally far from their median.
  if (cells.count() < 2 || std::ranges::max(cells.sizes) < 3) return {};
  std::vector<arma::vec> parts(cells.count());
  std::vector<double*> next;
  for (std::size_t cell = 0; cell < parts.size(); ++cell) {
    parts[cell].set_size(cells.sizes[cell]);
    next.push_back(parts[cell].memptr());
  }
  for (arma::uword i = 0; i < residuals.n_elem; ++i) *next[cells.of_row[i]]++ = residuals[i];
  arma::vec means(parts.size());
  arma::vec within(parts.size());
  parallel_for(parts.size(), threads, [&](std::size_t cell, unsigned) {
    arma::vec& part = parts[cell];
    sort_values({part.memptr(), part.n_elem});
    part = arma::abs(part - (part[(part.n_elem - 1) / 2] + part[part.n_elem / 2]) / 2);
    means[cell] = arma::mean(part);
    within[cell] = arma::accu(arma::square(part - means[cell]));
  });
  const auto sizes = arma::conv_to<arma::vec>::from(cells.sizes);
  const double between =
      arma::dot(sizes, arma::square(means - arma::dot(sizes, means) / residuals.n_elem));
  Levene test = {.df = parts.size() - 1.0, .error_df = 1.0 * residuals.n_elem - parts.size()};
  test.f = between / test.df / (arma::accu(within) / test.error_df);
  test.p = f_tail(test.f, test.df, test.error_df);
  return test;
}

}  // namespace

ShapiroWilk shapiro_wilk(const arma::vec& values) {
  check_finite(values, "the sample");
  if (values.n_elem < 3 || values.n_elem > most_for_shapiro_wilk || arma::range(values) == 0)
    return {};
  const arma::vec sorted = arma::normalise(arma::sort(values - arma::mean(values)));
  const double w = std::min(1.0, std::pow(arma::dot(shapiro_weights(values.n_elem), sorted), 2));
  return {w, shapiro_p(w, values.n_elem)};
}

Assumptions check_assumptions(const arma::vec& residuals, const arma::mat& predictors,
                              const Model& model, unsigned threads) {
  const Term factors = factors_of(Design(model, Coding::treatment), false);
  return {shapiro_wilk(residuals),
          factors.empty()
              ? Levene()
              : levene(residuals, find_cells(predictors, model.variables, factors), threads)};
}

}  // namespace numerus::stats
