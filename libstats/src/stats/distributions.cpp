// The only file that includes Boost.Math, which is slow to compile.
#include "numerus/stats/distributions.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numbers>

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/tools/toms748_solve.hpp>

namespace numerus::stats {
namespace {

namespace math = boost::math;
namespace policies = math::policies;

// Long double arithmetic is several times slower and adds digits that no p value needs.
using Policy = policies::policy<policies::promote_double<false>,
                                policies::domain_error<policies::ignore_error>,
                                policies::overflow_error<policies::ignore_error>,
                                policies::evaluation_error<policies::ignore_error>>;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

bool is_probability(double p) { return p >= 0 && p <= 1; }
bool is_df(double df) { return df > 0 && std::isfinite(df); }

/// Adds `term(start + i * step)` over all whole i, for a term with one peak near `start`. On smooth
/// terms that vanish at both ends, this trapezoid rule converges exponentially.
template <class Term>
double integrate_peak(double start, double step, Term term) {
  double sum = term(start);
  for (const double stride : {step, -step}) {
    for (int i = 1;; ++i) {
      const double value = term(start + i * stride);
      sum += value;
      if (!(value > 1e-12 * sum)) break;
    }
  }
  return sum * step;
}

/// The mean of `chance(s)`, where s is an estimated SD over the true one. The integral runs over
/// log s from `start`; `chance` may change over 1 / `sharpness` of that.
double mean_over_estimated_sd(double df, double start, double sharpness,
                              const std::function<double(double)>& chance) {
  const double step = 0.75 / std::sqrt(2 * df + sharpness * sharpness);
  const double scale = df * math::gamma_p_derivative(df / 2, df / 2, Policy());
  return scale * integrate_peak(start, step, [&](double log_s) {
           return std::exp(df * (log_s - std::expm1(2 * log_s) / 2)) * chance(std::exp(log_s));
         });
}

/// The chance that `count` standard normal values span more than `range`; z is the largest.
double normal_range_tail(double range, double count) {
  const double step = 0.75 / std::sqrt(2 + 2.5 * std::log(count));
  const double area = integrate_peak(std::max(range / 2, 1.0), step, [&](double z) {
    const double below = normal_cdf(z);
    const double far_share = std::min(normal_cdf(z - range) / below, 1.0);
    return std::exp((count - 1) * std::log(below) - z * z / 2) *
           -std::expm1((count - 1) * std::log1p(-far_share));
  });
  return count * area * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

/// The zero of a rising function, searched outward from [low, high].
double rising_root(const std::function<double(double)>& function, double low, double high) {
  double at_low = function(low);
  double at_high = function(high);
  for (int tries = 0; at_low > 0 && tries < 60; ++tries) at_low = function(low -= high - low);
  for (int tries = 0; at_high < 0 && tries < 60; ++tries) at_high = function(high += high - low);
  if (!(at_low <= 0 && at_high >= 0)) return not_a_number;
  const auto close = [](double a, double b) { return b - a <= 1e-10 * (1 + std::abs(a)); };
  std::uintmax_t steps = 100;
  const auto [a, b] =
      math::tools::toms748_solve(function, low, high, at_low, at_high, close, steps, Policy());
  return (a + b) / 2;
}

}  // namespace

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double normal_tail(double z) { return normal_cdf(-z); }

double critical_z(double tail) {
  if (!is_probability(tail)) return not_a_number;
  return std::numbers::sqrt2 * math::erfc_inv(2 * tail, Policy());
}

double t_tail(double t, double df) {
  const double beyond = f_tail(t * t, 1, df) / 2;
  return t >= 0 ? beyond : 1 - beyond;
}

double critical_t(double tail, double df) {
  if (df == HUGE_VAL) return critical_z(tail);
  if (!is_probability(tail) || !is_df(df)) return not_a_number;
  return -quantile(math::students_t_distribution<double, Policy>(df), tail);
}

double chi_square_tail(double chi_square, double df) {
  if (!(chi_square >= 0) || !is_df(df)) return not_a_number;
  return std::isinf(chi_square) ? 0 : math::gamma_q(df / 2, chi_square / 2, Policy());
}

double critical_chi_square(double tail, double df) {
  if (!is_probability(tail) || !is_df(df)) return not_a_number;
  return 2 * math::gamma_q_inv(df / 2, tail, Policy());
}

double f_tail(double f, double df, double error_df) {
  if (error_df == HUGE_VAL) return chi_square_tail(f * df, df);
  if (!(f >= 0) || !is_df(df) || !is_df(error_df)) return not_a_number;
  const double scaled = f * df;
  // The smaller of the two shares is the one that keeps its digits.
  return scaled > error_df
             ? math::ibeta(error_df / 2, df / 2, error_df / (error_df + scaled), Policy())
             : math::ibetac(df / 2, error_df / 2, scaled / (error_df + scaled), Policy());
}

double critical_f(double tail, double df, double error_df) {
  if (!is_probability(tail) || !is_df(df) || !is_df(error_df)) return not_a_number;
  double effect_share = 0;
  const double error_share = math::ibeta_inv(error_df / 2, df / 2, tail, &effect_share, Policy());
  return effect_share / df / (error_share / error_df);
}

double binomial_tail(double count, double trials, double chance) {
  if (count <= 0 || count > trials) return count <= 0 ? 1 : 0;
  return math::ibeta(count, trials - count + 1, chance, Policy());
}

double log_factorial(double count) { return math::lgamma(count + 1, Policy()); }

double studentized_range_tail(double range, double means, double df) {
  if (!(range >= 0 && means >= 2 && df >= 1) || !is_df(means)) return not_a_number;
  if (std::isinf(range * range)) return 0;
  if (df == HUGE_VAL) return std::min(1.0, normal_range_tail(range, means));
  const double peak = -std::log1p(range * range / (2 * df)) / 2;
  // Many means keep the range wide, which holds the peak near the true SD.
  const double start = range * range < 8 * std::log(means) ? 0 : peak;
  return std::min(1.0, mean_over_estimated_sd(df, start, 4 + 2 * std::log(means), [&](double s) {
                    return normal_range_tail(range * s, means);
                  }));
}

double critical_studentized_range(double tail, double means, double df) {
  if (!(tail > 0 && tail < 1 && means >= 2 && df >= 1)) return not_a_number;
  // One pair and Bonferroni's bound over all pairs bracket the answer.
  const double low = std::numbers::sqrt2 * critical_t(tail / 2, df);
  if (means == 2) return low;
  const double high = std::numbers::sqrt2 * critical_t(tail / (means * (means - 1)), df);
  return rising_root(
      [&](double range) { return std::log(tail / studentized_range_tail(range, means, df)); }, low,
      high);
}

double t_noncentrality(double t, double df, double tail) {
  if (!std::isfinite(t) || !is_df(df) || !(tail > 0 && tail < 1)) return not_a_number;
  // So far out, the error of the SD is all that counts, and the integral would need a fine grid.
  if (std::abs(t) > 1e3 * std::sqrt(df)) {
    return t * std::sqrt(critical_chi_square(t > 0 ? 1 - tail : tail, df) / df);
  }
  const auto excess = [&](double shift) {
    // The floor carries the sum across a stretch where the chance is zero.
    const auto chance = [&](double s) { return 1e-3 + normal_tail(t * s - shift); };
    return mean_over_estimated_sd(df, 0, 6 + 2 * std::abs(t), chance) - 1e-3 - tail;
  };
  const double spread = std::sqrt(1 + t * t / (2 * df));
  const double guess = t - critical_z(tail) * spread;
  return rising_root(excess, guess - spread / 4, guess + spread / 4);
}

}  // namespace numerus::stats
