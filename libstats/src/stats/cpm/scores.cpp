#include "stats/cpm/scores.hpp"

#include <cmath>
#include <string>
#include <utility>

#include "stats/checks.hpp"
#include "stats/cpm/columns.hpp"

namespace numerus::stats {
namespace {

void check_permutations(const arma::umat& given, arma::uword subjects) {
  for (arma::uword column = 0; column < given.n_cols; ++column) {
    std::vector<char> seen(subjects);
    const auto is_new = [&](arma::uword subject) {
      return subject < seen.size() && std::exchange(seen[subject], 1) == 0;
    };
    if (given.n_rows == subjects &&
        std::all_of(given.begin_col(column), given.end_col(column), is_new)) {
      continue;
    }
    throw InputError(
        {.place = "permutation " + std::to_string(column + 1),
         .cause = "it does not name each of the " + std::to_string(subjects) + " subjects once"});
  }
}

}  // namespace

ScoreSource::ScoreSource(const arma::vec& observed, const CpmOptions& options)
    : observed_(observed),
      options_(options),
      groups_(groups_or_singles(options.groups, observed.n_elem)) {
  check_permutations(options.given_permutations, observed.n_elem);
  if (!options.flips_signs()) return;
  if (!options.given_permutations.is_empty()) {
    refuse("scores cannot be permuted among subjects who differ in confounds or share groups",
           "Leave out the list of permutations. The test then gives the residuals random signs.");
  }
  const arma::vec left = null_residuals(observed, options.confounds);
  if (arma::norm(left) <= 1e-9 * arma::norm(observed - arma::mean(observed))) {
    refuse("the confounds account for all of the score, so nothing is left to predict",
           "Leave out any confound that is the score in another form.");
  }
  // Subjects who share a score and confounds must still tie, whatever the rounding.
  const double step = std::ldexp(1.0, std::ilogb(arma::stddev(left)) - 36);
  flipped_ = observed - 2 * step * arma::round(left / step);
}

arma::uword ScoreSource::count() const {
  const arma::umat& given = options_.given_permutations;
  return 1 + (given.is_empty() ? options_.permutations : given.n_cols);
}

void ScoreSource::rearrange(arma::uword permutation, std::span<double> values) const {
  if (!options_.given_permutations.is_empty()) {
    for (arma::uword subject = 0; subject < values.size(); ++subject) {
      values[subject] = observed_[options_.given_permutations.at(subject, permutation)];
    }
    return;
  }
  RandomStream random(options_.seed, "cpm permutation", options_.first_permutation + permutation);
  if (flipped_.is_empty()) return random.shuffle(values);
  for (const std::vector<std::uint32_t>& group : groups_.members) {
    const arma::vec& source = random.below(2) == 0 ? observed_ : flipped_;
    for (const std::uint32_t subject : group) values[subject] = source[subject];
  }
}

arma::mat ScoreSource::batch(arma::uword first, arma::uword count) const {
  arma::mat scores(observed_.n_elem, count, arma::fill::none);
  for_each_column(count, options_.threads, [&](std::size_t column, Aligned<double>&) {
    const std::span values(scores.colptr(column), scores.n_rows);
    std::ranges::copy(observed_, values.begin());
    if (first + column > 0) rearrange(first + column - 1, values);
  });
  return scores;
}

}  // namespace numerus::stats
