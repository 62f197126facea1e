#include "numerus/probes/answers.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include "numerus/stats/correlate.hpp"
#include "numerus/stats/regression.hpp"
#include "probes/input_checks.hpp"

namespace numerus::probes {
namespace {

/// For each value of a cue, how many images of each class have it.
std::map<double, arma::vec> classes_by_value(const arma::vec& cue, const arma::uvec& truth,
                                             arma::uword classes) {
  expect_count("values of the cue", cue.n_elem, truth.n_elem);
  expect_finite("values of the cue", cue);
  expect_below("classes", truth, classes);
  std::map<double, arma::vec> counts;
  for (arma::uword i = 0; i < cue.n_elem; ++i) {
    counts.try_emplace(cue[i], classes, arma::fill::zeros).first->second[truth[i]] += 1;
  }
  return counts;
}

/// Whether `given` leaves any of `values` to correlate. The limit is far above rounding.
bool varies_beyond(const arma::vec& values, const arma::mat& given) {
  if (values.n_elem < given.n_cols + 4 || arma::range(values) == 0) return false;
  if (given.is_empty()) return true;
  const stats::RegressionResult fit = stats::regress(values, given);
  return fit.r2 < 1 - 1e-9;
}

/// The columns that each add something to those before them.
arma::mat independent_columns(const arma::mat& columns) {
  arma::mat kept(columns.n_rows, 0);
  for (arma::uword j = 0; j < columns.n_cols; ++j) {
    if (varies_beyond(columns.col(j), kept)) kept.insert_cols(kept.n_cols, columns.col(j));
  }
  return kept;
}

CueEffect effect_of(const arma::vec& variable, const arma::vec& answers, const arma::mat& others) {
  CueEffect effect;
  if (!varies_beyond(variable, {}) || !varies_beyond(answers, {})) return effect;
  effect.r2 = std::pow(stats::pearson(variable, answers), 2);
  const arma::mat given = independent_columns(others);
  if (!varies_beyond(variable, given) || !varies_beyond(answers, given)) return effect;
  const stats::CorrelationTest test =
      stats::correlate(variable, answers, given.is_empty() ? arma::mat() : given);
  effect.partial_r = test.r;
  effect.interval = test.interval;
  return effect;
}

}  // namespace

arma::mat response_distribution(const arma::uvec& truth, const arma::uvec& answers,
                                arma::uword classes) {
  expect_count("answers", answers.n_elem, truth.n_elem);
  expect_below("classes", truth, classes);
  expect_below("answers", answers, classes);
  arma::mat counts(classes, classes, arma::fill::zeros);
  for (arma::uword i = 0; i < truth.n_elem; ++i) counts(truth[i], answers[i]) += 1;
  return counts.each_col() / arma::sum(counts, 1);
}

arma::vec matching_baseline(const arma::vec& cue, const arma::uvec& truth, arma::uword classes) {
  arma::vec hits(classes, arma::fill::zeros);
  arma::vec shown(classes, arma::fill::zeros);
  for (const auto& [value, counts] : classes_by_value(cue, truth, classes)) {
    hits += arma::square(counts) / arma::accu(counts);
    shown += counts;
  }
  return hits / shown;
}

arma::uvec best_guesses(const arma::vec& training_cue, const arma::uvec& training_truth,
                        const arma::vec& test_cue) {
  if (training_truth.is_empty()) throw InputError({.cause = "guessing needs training images"});
  expect_finite("values of the cue", test_cue);
  const auto counts = classes_by_value(training_cue, training_truth, training_truth.max() + 1);
  arma::uvec guesses(test_cue.n_elem);
  std::ranges::transform(test_cue, guesses.begin(), [&](double value) {
    auto nearest = counts.lower_bound(value);
    if (nearest == counts.end() || (nearest != counts.begin() &&
                                    value - std::prev(nearest)->first <= nearest->first - value)) {
      --nearest;
    }
    return nearest->second.index_max();
  });
  return guesses;
}

ComparisonTrials comparison_trials(const arma::vec& numbers, const arma::vec& estimates,
                                   const ComparisonOptions& options) {
  expect_count("estimates", estimates.n_elem, numbers.n_elem);
  expect_finite("numbers", numbers);
  expect_finite("estimates", estimates);
  RandomStream random(options.seed, "comparison trials");
  arma::uvec order = arma::find(numbers > 0);
  random.shuffle(order);

  std::map<double, std::vector<arma::uword>> waiting;
  std::vector<double> n1, n2, correct;
  for (const arma::uword image : order) {
    std::vector<std::vector<arma::uword>*> partners;
    for (auto& [number, images] : waiting) {
      if (images.empty() || number == numbers[image]) continue;
      if (stats::number_ratio(number, numbers[image]) <= options.largest_ratio) {
        partners.push_back(&images);
      }
    }
    if (partners.empty()) {
      waiting[numbers[image]].push_back(image);
      continue;
    }
    std::vector<arma::uword>& images = *partners[random.below(partners.size())];
    const arma::uword other = images.back();
    images.pop_back();
    const bool chosen = estimates[image] == estimates[other] ? random.below(2) == 0
                                                             : estimates[image] > estimates[other];
    n1.push_back(numbers[image]);
    n2.push_back(numbers[other]);
    correct.push_back(chosen == (numbers[image] > numbers[other]) ? 1 : 0);
  }
  return {n1, n2, correct};
}

stats::WeberFit weber_fraction(const arma::vec& numbers, const arma::vec& estimates,
                               const ComparisonOptions& options) {
  const ComparisonTrials trials = comparison_trials(numbers, estimates, options);
  return stats::fit_weber(trials.n1, trials.n2, trials.correct);
}

CueEffects cue_effects(const arma::vec& answers, const arma::vec& numbers, const arma::mat& cues) {
  expect_count("answers", answers.n_elem, numbers.n_elem);
  expect_count("rows of cues", cues.n_rows, numbers.n_elem);
  expect_finite("answers", answers);
  expect_finite("numbers", numbers);
  expect_finite("cues", cues);
  CueEffects effects{.number = effect_of(numbers, answers, cues)};
  for (arma::uword j = 0; j < cues.n_cols; ++j) {
    effects.cues.push_back(effect_of(cues.col(j), answers, numbers));
  }
  return effects;
}

}  // namespace numerus::probes
