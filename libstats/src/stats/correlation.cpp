#include "numerus/stats/correlation.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "numerus/core/error.hpp"
#include "numerus/stats/distributions.hpp"
#include "numerus/stats/ranks.hpp"

namespace numerus::stats {
namespace {

void check_pairs(const arma::vec& x, const arma::vec& y) {
  if (x.n_elem != y.n_elem || x.n_elem < 2) {
    throw InputError({.cause = "a correlation needs two or more pairs, but the sides have " +
                               std::to_string(x.n_elem) + " and " + std::to_string(y.n_elem) +
                               " values"});
  }
  if (!x.is_finite() || !y.is_finite()) {
    throw InputError({.cause = "a correlation needs finite values"});
  }
}

/// Centered and of length 1; NaN where that is undefined.
arma::vec unit_deviations(const arma::vec& values) {
  // Taking off a member first leaves exact zeros for a constant, which its mean might not.
  arma::vec deviations = values - values[0];
  deviations -= arma::mean(deviations);
  // Scaling by the largest keeps the squares from overflowing or vanishing.
  deviations /= std::max(deviations.max(), -deviations.min());
  return deviations / std::sqrt(arma::accu(arma::square(deviations)));
}

}  // namespace

double pearson(const arma::vec& x, const arma::vec& y) {
  check_pairs(x, y);
  const arma::vec products = unit_deviations(x) % unit_deviations(y);
  return std::clamp(arma::accu(products), -1.0, 1.0);
}

double spearman(const arma::vec& x, const arma::vec& y) {
  check_pairs(x, y);
  return pearson(mid_ranks(x), mid_ranks(y));
}

arma::mat correlation_matrix(const arma::mat& series) {
  if (series.n_rows < 2) throw InputError({.cause = "a correlation needs two or more pairs"});
  arma::mat unit(arma::size(series), arma::fill::none);
  for (arma::uword j = 0; j < series.n_cols; ++j) unit.col(j) = unit_deviations(series.col(j));
  arma::mat r = unit.t() * unit;
  r.transform([](double value) { return std::clamp(value, -1.0, 1.0); });
  for (arma::uword j = 0; j < r.n_cols; ++j) {
    if (!std::isnan(r(j, j))) r(j, j) = 1;
  }
  return r;
}

double fisher_z(double r) { return std::atanh(r); }

double critical_r(double p, double degrees_of_freedom) {
  if (!(p > 0 && p <= 1 && degrees_of_freedom > 0)) {
    throw InputError({.cause = "a critical r needs p in (0, 1] and positive degrees of freedom"});
  }
  const double t = critical_t(p / 2, degrees_of_freedom);
  return t / std::hypot(t, std::sqrt(degrees_of_freedom));
}

}  // namespace numerus::stats
