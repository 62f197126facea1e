#include "stats/cpm/scores.hpp"

#include <string>
#include <utility>

#include "numerus/core/error.hpp"
#include "stats/cpm/columns.hpp"

namespace numerus::stats {

ScoreSource::ScoreSource(const arma::vec& observed, const CpmOptions& options)
    : observed_(observed), options_(options) {
  const arma::umat& given = options.given_permutations;
  for (arma::uword column = 0; column < given.n_cols; ++column) {
    std::vector<char> seen(observed.n_elem);
    const auto is_new = [&](arma::uword subject) {
      return subject < seen.size() && std::exchange(seen[subject], 1) == 0;
    };
    if (given.n_rows != observed.n_elem ||
        !std::all_of(given.begin_col(column), given.end_col(column), is_new)) {
      throw InputError({.place = "permutation " + std::to_string(column + 1),
                        .cause = "it does not name each of the " + std::to_string(observed.n_elem) +
                                 " subjects once"});
    }
  }
}

arma::uword ScoreSource::count() const {
  const arma::umat& given = options_.given_permutations;
  return 1 + (given.is_empty() ? options_.permutations : given.n_cols);
}

arma::mat ScoreSource::batch(arma::uword first, arma::uword count) const {
  arma::mat scores(observed_.n_elem, count, arma::fill::none);
  for_each_column(count, options_.threads, [&](std::size_t column, Aligned<double>&) {
    const std::span values(scores.colptr(column), scores.n_rows);
    std::ranges::copy(observed_, values.begin());
    if (first + column == 0) return;
    const arma::uword permutation = first + column - 1;
    if (options_.given_permutations.is_empty()) {
      RandomStream(options_.seed, "cpm permutation", permutation).shuffle(values);
      return;
    }
    for (arma::uword subject = 0; subject < scores.n_rows; ++subject) {
      values[subject] = observed_[options_.given_permutations.at(subject, permutation)];
    }
  });
  return scores;
}

}  // namespace numerus::stats
