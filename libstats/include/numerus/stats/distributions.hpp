#pragma once

// A tail is the chance of a larger value, computed directly so that small ones keep their digits.
// A critical value is the inverse of its tail. None of these throws: an argument that is NaN or
// out of range gives NaN, and an infinite statistic gives 0 or 1. An error's degrees of freedom may
// be infinite, for a variance that is known.

namespace numerus::stats {

[[nodiscard]] double normal_cdf(double z);
[[nodiscard]] double normal_tail(double z);
[[nodiscard]] double critical_z(double tail);

[[nodiscard]] double t_tail(double t, double df);
[[nodiscard]] double critical_t(double tail, double df);

[[nodiscard]] double chi_square_tail(double chi_square, double df);
[[nodiscard]] double critical_chi_square(double tail, double df);

[[nodiscard]] double f_tail(double f, double df, double error_df);
[[nodiscard]] double critical_f(double tail, double df, double error_df);

/// The chance of `count` or more.
[[nodiscard]] double binomial_tail(double count, double trials, double chance);
[[nodiscard]] double log_factorial(double count);

/// Tukey's distribution: the range of `means` normal values over an independent estimate of their
/// SD. Good to about nine digits.
[[nodiscard]] double studentized_range_tail(double range, double means, double df);
[[nodiscard]] double critical_studentized_range(double tail, double means, double df);

/// The noncentrality at which a noncentral t exceeds `t` with chance `tail`. It gives the exact
/// limits of a standardized mean difference.
[[nodiscard]] double t_noncentrality(double t, double df, double tail);

}  // namespace numerus::stats
