#include "numerus/stats/t_test.hpp"

#include <algorithm>
#include <cmath>

#include "stats/checks.hpp"

namespace numerus::stats {
namespace {

struct Estimate {
  double value;
  double se;
  double df;
  double sd;  ///< The unit of Cohen's d.
  double sd_df;
};

/// The mean of an estimated SD over the true one: Hedges' correction.
double bias_correction(double df) {
  // The series is exact to rounding where the gamma function would overflow.
  if (df > 300) return 1 - (0.75 + (7.0 / 32 + 9 / (128 * df)) / df) / df;
  return df > 1 ? std::tgamma(df / 2) / std::tgamma((df - 1) / 2) / std::sqrt(df / 2) : undefined;
}

TTestResult test(const Estimate& estimate, const TTestOptions& options) {
  if (!std::isfinite(options.null_value)) refuse("the null value must be finite");
  const double tail = interval_tail(options.confidence);
  const double distance = estimate.value - options.null_value;
  const double t = distance / estimate.se;
  TTestResult result{.estimate = estimate.value, .se = estimate.se, .t = t, .df = estimate.df};
  if (options.alternative == Alternative::two_sided) {
    result.p = two_sided_t_p(t, estimate.df);
    result.interval = around(estimate.value, estimate.se * critical_t(tail, estimate.df));
  } else {
    const bool greater = options.alternative == Alternative::greater;
    result.p = t_tail(greater ? t : -t, estimate.df);
    result.interval = around(estimate.value, estimate.se * critical_t(2 * tail, estimate.df));
    (greater ? result.interval.high : result.interval.low) = greater ? INFINITY : -INFINITY;
  }
  const double d_per_t = estimate.se / estimate.sd;
  result.d = distance / estimate.sd;
  result.d_interval = {d_per_t * t_noncentrality(t, estimate.sd_df, tail),
                       d_per_t * t_noncentrality(t, estimate.sd_df, 1 - tail)};
  result.hedges_g = result.d * bias_correction(estimate.sd_df);
  return result;
}

Moments checked_moments(const arma::vec& values) {
  check_count(values.n_elem, 2, "each sample of a t test");
  return moments(values);
}

Estimate mean_of(const Moments& sample) {
  return {sample.mean, sample.sd / std::sqrt(sample.n), sample.n - 1.0, sample.sd, sample.n - 1.0};
}

/// Satterthwaite's degrees of freedom for a^2 + b^2, where a and b scale with the samples' SDs.
double combined_df(double a, const Moments& first, double b, const Moments& second) {
  const double share = std::pow(a / std::hypot(a, b), 2);
  return 1 / (share * share / (first.n - 1) + (1 - share) * (1 - share) / (second.n - 1));
}

Estimate difference_of(const Moments& a, const Moments& b, bool equal_variances) {
  if (equal_variances) {
    const double df = a.n + b.n - 2.0;
    const double sd =
        std::hypot(a.sd * std::sqrt((a.n - 1) / df), b.sd * std::sqrt((b.n - 1) / df));
    return {a.mean - b.mean, sd * std::sqrt(1.0 / a.n + 1.0 / b.n), df, sd, df};
  }
  const double se_a = mean_of(a).se;
  const double se_b = mean_of(b).se;
  return {a.mean - b.mean, std::hypot(se_a, se_b), combined_df(se_a, a, se_b, b),
          std::hypot(a.sd, b.sd) / std::sqrt(2.0), combined_df(a.sd, a, b.sd, b)};
}

/// A spread this small is only the rounding of the sample's values.
double rounding_of(const Moments& sample) {
  return 1e-15 * std::max(std::abs(sample.min), std::abs(sample.max));
}

}  // namespace

TTestResult one_sample_t_test(const arma::vec& values, const TTestOptions& options) {
  const Moments sample = checked_moments(values);
  if (sample.sd <= rounding_of(sample)) refuse("the values are constant, so t is undefined");
  TTestResult result = test(mean_of(sample), options);
  result.first = sample;
  return result;
}

TTestResult paired_t_test(const arma::vec& first, const arma::vec& second,
                          const TTestOptions& options) {
  if (first.n_elem != second.n_elem) refuse("paired samples must have the same length");
  const Moments a = checked_moments(first);
  const Moments b = checked_moments(second);
  const Moments differences = moments(first - second);
  if (differences.sd <= std::max(rounding_of(a), rounding_of(b))) {
    refuse("the paired differences are constant, so t is undefined");
  }
  TTestResult result = test(mean_of(differences), options);
  result.first = a;
  result.second = b;
  return result;
}

TTestResult two_sample_t_test(const arma::vec& first, const arma::vec& second,
                              const TTestOptions& options) {
  const Moments a = checked_moments(first);
  const Moments b = checked_moments(second);
  if (a.sd <= rounding_of(a) && b.sd <= rounding_of(b)) {
    refuse("both samples are constant, so t is undefined");
  }
  TTestResult result = test(difference_of(a, b, options.equal_variances), options);
  result.first = a;
  result.second = b;
  return result;
}

}  // namespace numerus::stats
