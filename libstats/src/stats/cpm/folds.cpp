#include "stats/cpm/folds.hpp"

#include <numeric>
#include <string>
#include <unordered_map>

#include "numerus/core/error.hpp"
#include "numerus/stats/cpm.hpp"

namespace numerus::stats {

Folds::Folds(const arma::uvec& labels) {
  std::unordered_map<arma::uword, std::uint32_t> numbers;
  for (const arma::uword label : labels) {
    const auto [entry, is_new] = numbers.try_emplace(label, sizes.size());
    if (is_new) sizes.push_back(0);
    fold_of.push_back(entry->second);
    ++sizes[entry->second];
  }
}

TrainingSet::TrainingSet(std::size_t subjects) : members(subjects) {
  std::iota(members.begin(), members.end(), 0);
  place = members;
}

TrainingSet::TrainingSet(const Folds& folds, std::size_t fold)
    : place(folds.subjects(), folds.training_size(fold)) {
  for (std::uint32_t subject = 0; subject < folds.subjects(); ++subject) {
    if (folds.fold_of[subject] == fold) continue;
    place[subject] = members.size();
    members.push_back(subject);
  }
}

arma::umat random_folds(arma::uword subjects, arma::uword folds, arma::uword repeats,
                        std::uint64_t seed) {
  if (folds < 2 || folds > subjects) {
    throw InputError({.cause = std::to_string(subjects) + " subjects cannot be split into " +
                               std::to_string(folds) + " folds",
                      .remedy = "Use from 2 folds to one for each subject."});
  }
  if (repeats == 0) throw InputError({.cause = "cross-validation needs at least one repeat"});
  arma::umat labels(subjects, repeats);
  for (arma::uword repeat = 0; repeat < repeats; ++repeat) {
    arma::uvec column = labels.unsafe_col(repeat);
    for (arma::uword subject = 0; subject < subjects; ++subject) column[subject] = subject % folds;
    RandomStream(seed, "cpm folds", repeat).shuffle(column);
  }
  return labels;
}

}  // namespace numerus::stats
