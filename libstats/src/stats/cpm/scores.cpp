#include "stats/cpm/scores.hpp"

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
    : observed_(observed), options_(options) {
  check_permutations(options.given_permutations, observed.n_elem);
  const bool exchangeable = options.confounds.is_empty() && options.groups.is_empty();
  if (!options.given_permutations.is_empty()) {
    if (exchangeable) return;
    refuse("scores cannot be permuted among subjects who differ in confounds or share groups",
           "Leave out the list of permutations. The test then makes null scores that suit them.");
  }
  const bool classes = is_two_class(observed);
  NullDesign design = {options.confounds, groups_or_singles(options.groups, observed.n_elem)};
  kind_.flips_signs = !exchangeable && !classes;
  if (!options.folds.is_empty() && (classes || options.folds_balance_scores)) {
    check_covers(options.folds.n_rows, observed.n_elem, "folds");
    const std::size_t folds = Folds(options.folds.col(0)).count();
    const std::size_t groups = design.groups.count();
    // The means of very small folds would leave little to flip.
    const bool can_keep =
        kind_.flips_signs ? 4 * folds <= groups : is_uniform_within(design.groups, observed);
    if (folds < groups) (can_keep ? kind_.keeps_folds : kind_.centers_folds) = true;
    if (kind_.keeps_folds) design.folds = options.folds.col(0);
  }
  draw_ = [](RandomStream& random, std::span<double> values) { random.shuffle(values); };
  if (exchangeable && !kind_.keeps_folds) return;
  // On one thread, so that BLAS sums in one order.
  parallel_for(1, 1, [&](std::size_t, unsigned) {
    draw_ = (kind_.flips_signs ? flipped_residuals : dealt_scores)(observed, design);
  });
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
  draw_(random, values);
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
