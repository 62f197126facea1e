#pragma once

#include <armadillo>

#include "numerus/stats/descriptives.hpp"

namespace numerus::stats {

struct TTestOptions {
  double null_value = 0;  ///< The mean, or difference of means, under the null hypothesis.
  Alternative alternative = Alternative::two_sided;
  /// Pools the variances of two samples. Welch's test, the default, holds its level without that.
  bool equal_variances = false;
  double confidence = default_confidence;
};

struct TTestResult {
  double estimate = 0;  ///< The mean, or the first mean less the second.
  double se = 0;
  Interval interval;  ///< Of the estimate. One end is infinite in a one-sided test.
  double t = 0;
  double df = 0;
  double p = 1;
  /// Cohen's d: the estimate less the null value, over the SD of the sample or of the paired
  /// differences. Two samples use the pooled SD, or in Welch's test the root mean variance.
  double d = 0;
  Interval d_interval;  ///< Two-sided, from the noncentral t distribution.
  double hedges_g = 0;  ///< d without its small-sample bias.
  Moments first;
  Moments second;  ///< Empty for one sample.
};

// Each throws InputError if a sample has fewer than two values, a value is not finite, or there is
// no variation to test against.

[[nodiscard]] TTestResult one_sample_t_test(const arma::vec& values,
                                            const TTestOptions& options = {});
[[nodiscard]] TTestResult paired_t_test(const arma::vec& first, const arma::vec& second,
                                        const TTestOptions& options = {});
[[nodiscard]] TTestResult two_sample_t_test(const arma::vec& first, const arma::vec& second,
                                            const TTestOptions& options = {});

}  // namespace numerus::stats
