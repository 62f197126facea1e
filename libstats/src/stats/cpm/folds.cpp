#include "stats/cpm/folds.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <unordered_map>

#include "numerus/stats/cpm.hpp"
#include "stats/checks.hpp"

namespace numerus::stats {
namespace {

/// Deals the groups, largest first, each to the fold that has least of its strata, and then fewest
/// subjects.
arma::uvec deal_groups(std::vector<std::vector<std::uint32_t>> groups, const Folds& strata,
                       arma::uword folds, RandomStream random) {
  random.shuffle(groups);
  std::ranges::stable_sort(groups, std::greater(), [&](const auto& group) {
    return std::pair(group.size(), strata.fold_of[group[0]]);
  });
  arma::uvec labels(strata.subjects());
  arma::umat dealt(folds, strata.count());
  arma::uvec sizes(folds);
  for (const std::vector<std::uint32_t>& group : groups) {
    arma::uvec load = sizes;
    for (const std::uint32_t subject : group) {
      load += labels.n_elem * dealt.col(strata.fold_of[subject]);
    }
    const arma::uword fold = load.index_min();
    sizes[fold] += group.size();
    for (const std::uint32_t subject : group) {
      labels[subject] = fold;
      ++dealt(fold, strata.fold_of[subject]);
    }
  }
  return labels;
}

}  // namespace

Folds::Folds(const arma::uvec& labels) {
  std::unordered_map<arma::uword, std::uint32_t> numbers;
  for (const arma::uword label : labels) {
    const auto [entry, is_new] = numbers.try_emplace(label, count());
    if (is_new) members.emplace_back();
    members[entry->second].push_back(fold_of.size());
    fold_of.push_back(entry->second);
    largest = std::max(largest, members[entry->second].size());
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

Folds groups_or_singles(const arma::uvec& groups, arma::uword subjects) {
  if (groups.is_empty()) return Folds(arma::regspace<arma::uvec>(1, 1, subjects));
  check_covers(groups.n_elem, subjects, "groups");
  return Folds(groups);
}

void check_covers(arma::uword covered, arma::uword subjects, const std::string& what) {
  if (covered == subjects) return;
  refuse("the " + what + " cover " + std::to_string(covered) + " subjects, but there are " +
         std::to_string(subjects));
}

arma::umat random_folds(arma::uword subjects, arma::uword folds, arma::uword repeats,
                        std::uint64_t seed, const FoldRules& rules) {
  const Folds groups = groups_or_singles(rules.groups, subjects);
  const Folds strata(rules.strata.is_empty() ? arma::uvec(subjects) : rules.strata);
  check_covers(strata.subjects(), subjects, "strata");
  if (folds < 2 || folds > groups.count()) {
    const std::string unit = rules.groups.is_empty() ? "subject" : "group";
    refuse(std::to_string(groups.count()) + " " + unit + "s cannot be split into " +
               std::to_string(folds) + " folds",
           "Use from 2 folds to one for each " + unit + ".");
  }
  if (repeats == 0) refuse("cross-validation needs at least one repeat");
  arma::umat labels(subjects, repeats);
  for (arma::uword repeat = 0; repeat < repeats; ++repeat) {
    labels.col(repeat) =
        deal_groups(groups.members, strata, folds, RandomStream(seed, "cpm folds", repeat));
  }
  return labels;
}

}  // namespace numerus::stats
