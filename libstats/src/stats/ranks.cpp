#include "numerus/stats/ranks.hpp"

#include <vector>

#include "numerus/core/error.hpp"
#include "stats/sorting.hpp"

namespace numerus::stats {

arma::vec mid_ranks(const arma::vec& values) {
  if (values.has_nan()) throw InputError({.cause = "NaN has no rank"});
  std::vector<std::uint32_t> order(values.n_elem);
  sort_order({values.memptr(), values.n_elem}, order);
  arma::vec ranks(values.n_elem, arma::fill::none);
  for_each_tie(values.memptr(), std::span(order), [&](std::size_t first, std::size_t end) {
    for (std::size_t k = first; k < end; ++k) ranks[order[k]] = 0.5 * (first + 1 + end);
  });
  return ranks;
}

}  // namespace numerus::stats
