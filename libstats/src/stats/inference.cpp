#include "numerus/stats/inference.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stats/checks.hpp"

namespace numerus::stats {

arma::vec adjust_p(const arma::vec& p, Adjustment adjustment) {
  if (adjustment == Adjustment::tukey) refuse("Tukey's adjustment applies only to pairs of means");
  std::vector<arma::uword> order;
  for (arma::uword i = 0; i < p.n_elem; ++i) {
    if (p[i] < 0 || p[i] > 1) refuse("a p value must lie between 0 and 1");
    if (!std::isnan(p[i])) order.push_back(i);
  }
  arma::vec adjusted = p;
  if (adjustment == Adjustment::none) return adjusted;
  std::ranges::sort(order, {}, [&](arma::uword i) { return p[i]; });
  const std::size_t tests = order.size();
  if (adjustment == Adjustment::fdr) {
    double bound = 1;
    for (std::size_t rank = tests; rank > 0; --rank) {
      adjusted[order[rank - 1]] = bound = std::min(bound, p[order[rank - 1]] * tests / rank);
    }
    return adjusted;
  }
  double bound = 0;
  for (std::size_t passed = 0; passed < tests; ++passed) {
    const std::size_t left = adjustment == Adjustment::holm ? tests - passed : tests;
    adjusted[order[passed]] = bound = std::clamp(p[order[passed]] * left, bound, 1.0);
  }
  return adjusted;
}

}  // namespace numerus::stats
