#include "numerus/stats/jarque_bera.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "stats/checks.hpp"

namespace numerus::stats {
namespace {

#include "stats/jarque_bera_table.inc"

static_assert(null_quantiles.back().size == jarque_bera_table_limit);

constexpr double smallest_p = 1e-4;

/// Interpolates where the table is nearly straight: log statistic against log n and log odds.
double simulated_p(double statistic, int n) {
  const auto* upper = std::ranges::lower_bound(null_quantiles.begin() + 1, null_quantiles.end(), n,
                                               {}, &NullQuantiles::size);
  const auto* lower = upper - 1;
  const double share = std::log(1.0 * n / lower->size) / std::log(1.0 * upper->size / lower->size);
  const auto log_quantile = [&](std::size_t column) {
    return std::lerp(std::log(lower->statistics[column]), std::log(upper->statistics[column]),
                     share);
  };
  const double target = std::log(statistic);
  std::size_t column = 0;
  while (column + 2 < lower->statistics.size() && log_quantile(column + 1) < target) ++column;
  const double position =
      column + (target - log_quantile(column)) / (log_quantile(column + 1) - log_quantile(column));
  return 1 / (1 + std::exp(-first_log_odds - position * log_odds_step));
}

}  // namespace

JarqueBeraResult jarque_bera(const arma::vec& values) {
  check_count(values.n_elem, null_quantiles.front().size, "the Jarque-Bera test");
  const Moments sample = moments(values);
  if (sample.sd == 0) refuse("the values are constant, so their shape cannot be tested");
  JarqueBeraResult result{.sample = sample};
  result.statistic =
      sample.n * (std::pow(sample.skewness, 2) + std::pow(sample.excess_kurtosis, 2) / 4) / 6;
  result.p = result.p_asymptotic = chi_square_tail(result.statistic, 2);
  if (sample.n <= jarque_bera_table_limit) {
    const double p = simulated_p(result.statistic, static_cast<int>(sample.n));
    result.p_is_bound = p < smallest_p;
    result.p = std::max(p, smallest_p);
  }
  return result;
}

double normal_score(arma::uword position, arma::uword count) {
  const double offset = count <= 10 ? 0.375 : 0.5;
  return -critical_z((position + 1 - offset) / (count + 1 - 2 * offset));
}

}  // namespace numerus::stats
