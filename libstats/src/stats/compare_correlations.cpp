#include "numerus/stats/compare_correlations.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <sstream>

#include "stats/checks.hpp"

namespace numerus::stats {
namespace {

void check_r(double r) {
  if (!(std::abs(r) < 1)) refuse("each correlation must lie strictly between -1 and 1");
}

[[noreturn]] void refuse_impossible(const std::string& detail) {
  refuse("these correlations are impossible together: " + detail,
         "Check their signs and order, and that all come from the same rows.");
}

/// `covariance(a, b)` is n times the covariance of two sample correlations with these true values.
CorrelationDifference compare(double a, arma::uword n_a, double b, arma::uword n_b,
                              const std::function<double(double, double)>& covariance,
                              double confidence) {
  check_count(std::min(n_a, n_b), 4, "a comparison of correlations");
  const double se_a = 1 / std::sqrt(n_a - 3.0);
  const double se_b = 1 / std::sqrt(n_b - 3.0);
  const double critical = critical_z(interval_tail(confidence));
  const auto interval = [&](double r, double se) {
    const Interval z = around(std::atanh(r), critical * se);
    return Interval{std::tanh(z.low), std::tanh(z.high)};
  };
  const auto dependence = [&](double x, double y) {
    return covariance(x, y) / ((1 - x * x) * (1 - y * y));
  };
  const auto spread = [](double x, double y, double correlation) {
    return std::sqrt(std::max(x * x + y * y - 2 * correlation * x * y, 0.0));
  };
  const Interval of_a = interval(a, se_a);
  const Interval of_b = interval(b, se_b);
  const double q = dependence(a, b);
  const double se = spread(se_a, se_b, dependence((a + b) / 2, (a + b) / 2));
  if (se == 0) refuse("the two correlations are too nearly the same quantity to compare");
  const double z = (std::atanh(a) - std::atanh(b)) / se;
  return {.first = a,
          .second = b,
          .first_interval = of_a,
          .second_interval = of_b,
          .difference = a - b,
          .interval = {a - b - spread(a - of_a.low, of_b.high - b, q),
                       a - b + spread(of_a.high - a, b - of_b.low, q)},
          .z = z,
          .p = 2 * normal_tail(std::abs(z))};
}

}  // namespace

CorrelationDifference compare_overlapping(double r12, double r13, double r23, arma::uword n,
                                          double confidence) {
  for (const double r : {r12, r13, r23}) check_r(r);
  const double determinant = 1 - r12 * r12 - r13 * r13 - r23 * r23 + 2 * r12 * r13 * r23;
  if (determinant < -1e-12) {
    const Interval range = around(r12 * r13, std::sqrt((1 - r12 * r12) * (1 - r13 * r13)));
    std::ostringstream text;
    text.precision(4);
    text << "given r12 and r13, r23 must lie between " << range.low << " and " << range.high;
    refuse_impossible(text.str());
  }
  const auto covariance = [&](double a, double b) {
    const double rest = 1 - a * a - b * b;
    return r23 * rest - a * b * (rest - r23 * r23) / 2;
  };
  CorrelationDifference result = compare(r12, n, r13, n, covariance, confidence);
  const double mean = (r12 + r13) / 2;
  const double variance =
      2 * std::max(determinant, 0.0) * (n - 1.0) / (n - 3.0) + mean * mean * std::pow(1 - r23, 3);
  result.williams_t = (r12 - r13) * std::sqrt((n - 1.0) * (1 + r23) / variance);
  result.williams_df = n - 3.0;
  result.williams_p = two_sided_t_p(result.williams_t, result.williams_df);
  return result;
}

CorrelationDifference compare_nonoverlapping(const arma::mat& r, arma::uword n, double confidence) {
  if (r.n_rows != 4 || r.n_cols != 4) refuse("the correlation matrix must be 4 x 4");
  for (arma::uword j = 0; j < 4; ++j) {
    if (!(std::abs(r(j, j) - 1) < 1e-12)) refuse("a correlation matrix has 1 on its diagonal");
    for (arma::uword i = 0; i < j; ++i) {
      check_r(r(i, j));
      if (!(std::abs(r(i, j) - r(j, i)) < 1e-12)) refuse("a correlation matrix is symmetric");
    }
  }
  if (arma::eig_sym(arma::symmatu(r)).min() < -1e-12) {
    refuse_impossible("their matrix has a negative eigenvalue");
  }
  const double r13 = r(0, 2);
  const double r14 = r(0, 3);
  const double r23 = r(1, 2);
  const double r24 = r(1, 3);
  const auto covariance = [&](double a, double b) {
    return a * b * (r13 * r13 + r14 * r14 + r23 * r23 + r24 * r24) / 2 + r13 * r24 + r14 * r23 -
           a * (r13 * r14 + r23 * r24) - b * (r13 * r23 + r14 * r24);
  };
  return compare(r(0, 1), n, r(2, 3), n, covariance, confidence);
}

CorrelationDifference compare_independent(double first, arma::uword first_n, double second,
                                          arma::uword second_n, double confidence) {
  for (const double r : {first, second}) check_r(r);
  return compare(first, first_n, second, second_n, [](double, double) { return 0.0; }, confidence);
}

}  // namespace numerus::stats
