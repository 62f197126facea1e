#include <algorithm>
#include <cmath>
#include <memory>

#include <fmt/format.h>

#include "analysis/psychophysics/trials.hpp"

namespace numerus::analysis {
namespace {

using stats::WeberFit;
using stats::WeberMethod;

/// Refuses options that the method would ignore, and hands the lapse rate to QUEST.
stats::WeberOptions for_method(const WeberFitOptions& given) {
  stats::WeberOptions options = given.weber;
  options.threads = given.source.table.threads;
  options.fit_lapse |= std::ranges::count(given.fitted, "lapse") > 0;
  options.fit_bias |= std::ranges::count(given.fitted, "bias") > 0;
  if (options.fit_lapse && given.lapse_is_named)
    throw UsageError("[[lapse]] and [[fit lapse]] cannot be used together.");
  stats::QuestOptions unused;
  OptionSet of_quest;
  declare_quest(of_quest, unused);
  for (const ResolvedOption& option : resolve_options(given)) {
    if (!option.given) continue;
    if (options.method != WeberMethod::bayes && option.key.starts_with("prior_"))
      throw UsageError(fmt::format("[[{}]] needs [[method bayes]]", option.key));
    if (options.method != WeberMethod::quest &&
        std::ranges::count(of_quest.specs(), option.key, &OptionSpec::key) > 0)
      throw UsageError(fmt::format("[[{}]] needs [[method quest]]", option.key));
  }
  if (options.method == WeberMethod::quest && (given.lapse_is_named || options.lapse != 0))
    options.quest.delta = std::exchange(options.lapse, 0);
  return options;
}

double checked_count(double count) {
  if (count >= 0) return count;
  throw InputError({.cause = "a number of items cannot be negative",
                    .remedy = "If it marks a missing value, name it with [[missing_value]]."});
}

// Equal pairs are not fitted, so they are not plotted.
arma::vec ratios(const GroupedTrials& trials) {
  arma::vec ratio(trials.correct.n_elem);
  std::ranges::transform(
      trials.stimuli[0], trials.stimuli[1], ratio.begin(),
      [](double a, double b) { return a == b ? arma::datum::nan : stats::number_ratio(a, b); });
  return ratio;
}

void describe_model(CohortFits& fits, const stats::WeberOptions& options) {
  const bool is_ml = options.method == WeberMethod::ml;
  const double percent = 100 * options.confidence;
  const std::string estimator =
      is_ml ? fmt::format("by maximum likelihood, with {:g}% likelihood ratio intervals", percent)
            : fmt::format(
                  "as posterior means under a 1/w prior from {:g} to {:g}, with {:g}% credible "
                  "intervals",
                  options.prior_low, options.prior_high, percent);
  fits.title = fmt::format("Weber fractions {}", estimator);
  fits.estimate_label = "Weber fraction w";
  fits.methods = fmt::format(
      "Weber fractions w were estimated {}, in the model P(correct) = (1 - λ) Φ(|n1 - n2| / (w "
      "√(n1² + n2²))) + λ/2 "
      "(Pica et al. 2004) with the lapse rate λ fixed at {:g}. No w is given for answers that were "
      "perfect, or that a "
      "likelihood ratio test at the 95% level could not tell from guesses.",
      estimator, options.lapse);
  fits.facts = {{"method", is_ml ? "ml" : "bayes"}, {"lapse", options.lapse}};
  fits.curve = [lapse = options.lapse](double ratio, const std::vector<double>& estimates) {
    return stats::weber_p_correct(ratio, 1, estimates[0], lapse);
  };
}

/// After describe_model(), where the lapse rate or the bias is fitted.
void describe_sides(CohortFits& fits, const std::vector<WeberFit>& results,
                    const stats::WeberOptions& options) {
  const std::size_t lapse = fits.columns.size();
  add_parameter(fits, "lapse", collect<stats::CurveParameter>(results, &WeberFit::lapse));
  const std::size_t bias = fits.columns.size();
  if (options.fit_bias)
    add_parameter(fits, "bias", collect<stats::CurveParameter>(results, &WeberFit::bias));
  fits.add_column("log_likelihood", results, &WeberFit::log_likelihood).is_for_people = false;
  if (options.fit_lapse) fits.facts["lapse"] = nullptr;
  fits.methods = fmt::format(
      "Weber fractions w were estimated by maximum likelihood, with {:g}% profile likelihood "
      "intervals, in the model P(n1 is chosen) = "
      "(1 - λ) Φ(((n1 - n2) / √(n1² + n2²) + b) / w) + λ/2. The lapse rate λ was {}, and the side "
      "bias b {}. No w is given for answers that were "
      "perfect, or that were no better than guesses.",
      100 * options.confidence,
      options.fit_lapse
          ? fmt::format("fitted from 0 to {:g}", stats::PsychometricOptions().most_lapses)
          : fmt::format("fixed at {:g}", options.lapse),
      options.fit_bias ? "was fitted" : "fixed at 0");
  fits.curve = [=](double ratio, const std::vector<double>& estimates) {
    const double shift = options.fit_bias ? estimates[bias] : 0;
    const auto on_side = [&](double midpoint) {
      return stats::psychometric_p((ratio - 1) / std::hypot(ratio, 1), midpoint, 1 / estimates[0],
                                   estimates[lapse], {stats::CurveShape::normal});
    };
    return (on_side(shift) + on_side(-shift)) / 2;
  };
}

void describe_quest(CohortFits& fits, const stats::WeberOptions& options) {
  const stats::QuestOptions& quest = options.quest;
  fits.title =
      fmt::format("QUEST thresholds of ratio - 1 at {:g}% correct, with {:g}% credible intervals",
                  100 * quest.p_threshold, 100 * options.confidence);
  fits.estimate_label = "QUEST threshold (ratio - 1)";
  fits.methods = fmt::format(
      "Each threshold is 10 to the power of the posterior mean over log10(ratio - 1). {}",
      quest_methods(quest));
  fits.facts = {{"method", "quest"},
                {"lapse", quest.delta},
                {"guess", quest.guess},
                {"guess_sd", quest.guess_sd},
                {"p_threshold", quest.p_threshold}};
  fits.trials.notes.push_back(spelled(
      fmt::format("Here w is QUEST's threshold, under a normal prior on log10(ratio - 1) with mean "
                  "{:g} and SD {:g}. "
                  "It is not comparable with the w of [[method ml]] or bayes.",
                  quest.guess, quest.guess_sd)));
  fits.curve = [model = std::make_shared<stats::Quest>(quest)](
                   double ratio, const std::vector<double>& estimates) {
    return model->p_correct(std::log10(ratio - 1), std::log10(estimates[0]));
  };
}

}  // namespace

CohortFits fit_weber_cohort(const WeberFitOptions& given) {
  const stats::WeberOptions options = for_method(given);
  const std::string& n1 = given.n1;
  const std::string& n2 = given.n2;
  CohortFits fits{.trials = read_trials(given.source, {n1, n2}, checked_count),
                  .plotted_stimulus = ratios,
                  .stimulus_label = "Ratio of the numbers",
                  .curve_start = 1};
  const GroupedTrials& trials = fits.trials;
  const std::vector<WeberFit> results = stats::fit_weber(trials.stimuli[0], trials.stimuli[1],
                                                         trials.correct, trials.groups, options);
  fits.add_column("w", results, &WeberFit::w);
  fits.add_column("low", results, &WeberFit::low);
  fits.add_column("high", results, &WeberFit::high);
  fits.add_column("trials", results, &WeberFit::trials);
  fits.add_column("accuracy", results, [](const WeberFit& fit) {
    return static_cast<double>(fit.correct) / fit.trials;
  });

  std::size_t equal_pairs = 0;
  for (const WeberFit& fit : results) {
    fits.flags.push_back(fit.flag);
    equal_pairs += fit.equal_pairs;
  }
  if (equal_pairs == trials.correct.n_elem) {
    throw InputError({.cause = fmt::format("'{}' and '{}' are equal on every trial", n1, n2),
                      .remedy = "Name the columns of the two numbers that were compared."});
  }
  if (equal_pairs > 0) {
    fits.trials.notes.push_back(fmt::format(
        "Left out {} of equal numbers, where no answer is right.", counted(equal_pairs, "trial")));
  }
  (options.method == WeberMethod::quest ? describe_quest : describe_model)(fits, options);
  if (options.fit_lapse || options.fit_bias) describe_sides(fits, results, options);
  fits.facts.update({{"confidence", options.confidence}, {"equal_pairs", equal_pairs}});
  return fits;
}

void declare(OptionSet& set, WeberFitOptions& given) {
  stats::WeberOptions& options = given.weber;
  set.column("n1", given.n1, "One of the two numbers shown").required();
  set.column("n2", given.n2, "The other").required();
  declare_trials(set, given.source);
  set.choice(
      "method", options.method,
      {{"ml", WeberMethod::ml}, {"bayes", WeberMethod::bayes}, {"quest", WeberMethod::quest}},
      "Maximum likelihood, posterior mean, or QUEST's threshold, which is not the model's w");
  set.option("lapse", options.lapse, "Share of blind answers; for QUEST the same as [[delta]]")
      .at_least(0)
      .below(1)
      .excludes("delta")
      .marks(given.lapse_is_named);
  set.option("fit", given.fitted,
             "Also fit the lapse rate, or the bias toward the side of [[n1]], or both")
      .commas()
      .one_of({"lapse", "bias"});
  add_confidence(set, options.confidence);
  set.option("prior_low", options.prior_low, "Lower end of the 1/w prior of [[method bayes]]")
      .above(0);
  set.option("prior_high", options.prior_high, "Its upper end").above(0);
  declare_quest(set, options.quest);
  declare_reading(set, given.source.table).marks(given.source.id_is_named);
}

}  // namespace numerus::analysis
