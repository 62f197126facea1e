#include "numerus/stats/group_moments.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "numerus/core/threads.hpp"
#include "numerus/stats/inference.hpp"
#include "stats/checks.hpp"
#include "stats/linear/welford.hpp"

namespace numerus::stats {

GroupMoments::GroupMoments(arma::uword groups, arma::uword responses)
    : counts_(groups, arma::fill::zeros),
      means_(responses, groups, arma::fill::zeros),
      squares_(responses, groups, arma::fill::zeros) {}

void GroupMoments::add(const arma::fmat& batch, const arma::uvec& groups, unsigned threads) {
  if (batch.n_rows != means_.n_rows || groups.n_elem != batch.n_cols) {
    refuse("a batch must have " + std::to_string(means_.n_rows) +
           " rows, and a group for each of its columns");
  }
  if (arma::any(groups >= counts_.n_elem)) refuse("a group is past the last");
  std::vector<double> shares(groups.n_elem);
  for (arma::uword i = 0; i < groups.n_elem; ++i) shares[i] = 1.0 / ++counts_[groups[i]];
  constexpr arma::uword chunk = 512;
  parallel_for((batch.n_rows + chunk - 1) / chunk, threads, [&](std::size_t index, unsigned) {
    const arma::uword start = index * chunk;
    for (arma::uword i = 0; i < groups.n_elem; ++i) {
      welford_update(batch.colptr(i) + start, shares[i], std::min(chunk, batch.n_rows - start),
                     means_.colptr(groups[i]) + start, squares_.colptr(groups[i]) + start);
    }
  });
}

arma::mat GroupMoments::means() const {
  arma::mat means = means_;
  means.cols(arma::find(counts_ == 0)).fill(undefined);
  return means;
}

arma::mat GroupMoments::sds() const {
  arma::mat sds(arma::size(squares_), arma::fill::value(undefined));
  for (arma::uword g = 0; g < counts_.n_elem; ++g) {
    if (counts_[g] > 1) sds.col(g) = arma::sqrt(squares_.col(g) / (counts_[g] - 1));
  }
  return sds;
}

arma::vec GroupMoments::eta_squared() const {
  const arma::uword total = arma::accu(counts_);
  if (total == 0) return {means_.n_rows, arma::fill::value(undefined)};
  // Taking off one group's mean first leaves exact zeros for a constant response.
  arma::mat deviations = means_.each_col() - means_.col(counts_.index_max());
  const arma::rowvec weights = arma::conv_to<arma::rowvec>::from(counts_);
  deviations.each_col() -= arma::vec(arma::sum(deviations.each_row() % weights, 1) / total);
  deviations = arma::square(deviations);
  const arma::vec between = arma::sum(deviations.each_row() % weights, 1);
  return between / (between + arma::sum(squares_, 1));
}

}  // namespace numerus::stats
