#include <cstdio>

#include <numerus/stats/compare_correlations.hpp>
#include <numerus/stats/correlate.hpp>
#include <numerus/stats/t_test.hpp>

int main() {
  namespace stats = numerus::stats;
  const arma::vec weber = {0.12, 0.31, 0.18, 0.25, 0.22, 0.41, 0.15, 0.28, 0.35, 0.2};
  const arma::vec math = {71, 55, 60, 62, 69, 48, 66, 51, 58, 64};
  const arma::vec age = {24, 19, 31, 22, 27, 20, 23, 29, 25, 21};

  const stats::CorrelationTest partial = stats::correlate(weber, math, age);
  std::printf("r(%g) = %.3f [%.3f, %.3f], p = %.4f\n", partial.df, partial.r, partial.interval.low,
              partial.interval.high, partial.p);
  const stats::TTestResult test = stats::one_sample_t_test(math, {.null_value = 55});
  std::printf("t(%g) = %.3f, p = %.4f, d = %.2f\n", test.df, test.t, test.p, test.d);
  std::printf("z = %.4f\n", stats::compare_overlapping(0.3, 0.4, 0.5, 100).z);
}
