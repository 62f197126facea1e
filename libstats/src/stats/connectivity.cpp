#include "numerus/stats/connectivity.hpp"

#include <algorithm>
#include <cmath>

#include "numerus/core/error.hpp"
#include "numerus/stats/correlation.hpp"

namespace numerus::stats {
namespace {

/// The estimated error of `r` over its squared distance from the identity, at most 1.
double ledoit_wolf_shrinkage(const arma::mat& series, const arma::mat& r) {
  const auto count = static_cast<double>(series.n_rows);
  arma::mat standard = series.each_row() - arma::mean(series);
  standard = arma::normalise(standard) * std::sqrt(count);
  const double squares = arma::accu(arma::square(r));
  const double fourth_moment =
      arma::accu(arma::square(arma::sum(arma::square(standard), 1))) / count;
  const double error = (fourth_moment - squares) / count;
  const double distance = squares - static_cast<double>(r.n_rows);
  return distance > 0 ? std::clamp(error / distance, 0.0, 1.0) : 0.0;
}

}  // namespace

PartialCorrelations shrunk_partial_correlations(const arma::mat& series) {
  PartialCorrelations result{.r = correlation_matrix(series)};
  const arma::uvec defined = arma::find_finite(result.r.diag());
  if (defined.empty()) return result;

  arma::mat shrunk = result.r(defined, defined);
  result.shrinkage = ledoit_wolf_shrinkage(series.cols(defined), shrunk);
  shrunk *= 1 - result.shrinkage;
  shrunk.diag().ones();
  arma::mat precision;
  if (!arma::inv_sympd(precision, shrunk)) {
    throw InputError({.cause = "there are too few observations for partial correlations"});
  }
  const arma::vec scales = 1 / arma::sqrt(precision.diag());
  arma::mat partial = -precision % (scales * scales.t());
  partial.diag().ones();
  result.r(defined, defined) = partial;
  return result;
}

arma::mat fisher_z_matrix(arma::mat r) {
  r.transform([](double value) {
    return std::abs(value) > 1 - 1e-12 ? arma::datum::nan : fisher_z(value);
  });
  r.diag().zeros();
  return r;
}

}  // namespace numerus::stats
