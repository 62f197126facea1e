#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/psychophysics/trials.hpp"

namespace numerus::analysis {
namespace {

using stats::CurveParameter;
using stats::PsychometricFit;

stats::PsychometricOptions curve_options(const PsychometricFitOptions& options) {
  resolve_options(options);
  if (options.response.empty() == options.source.correct.empty())
    throw UsageError(
        "Name the answers with [[response]], or if they are right or wrong, with [[correct]].");
  stats::PsychometricOptions curve = options.curve;
  curve.chance = options.chance.value_or(options.response.empty() ? 0.5 : 0);
  curve.shape = options.shape == "logistic" ? stats::CurveShape::logistic
                : options.shape == "normal" ? stats::CurveShape::normal
                                            : stats::CurveShape::gumbel;
  curve.threads = options.source.table.threads;
  return curve;
}

CurveParameter mapped(const CurveParameter& parameter, const auto& function) {
  const auto [low, high] =
      std::minmax({function(parameter.interval.low), function(parameter.interval.high)});
  return {function(parameter.value), {low, high}};
}

/// Accuracy that was given as a choice has a floor, which the curve would take for a bias.
void note_floor(CohortFits& fits) {
  const GroupedTrials& trials = fits.trials;
  const std::vector<stats::TrialBin> bins = stats::bin_trials(trials.stimuli[0], trials.correct, 6);
  if (std::ranges::min(bins, {}, &stats::TrialBin::accuracy).accuracy < 0.4) return;
  fits.trials.notes.push_back(
      spelled("The response is hardly ever under one half. If it says whether the answer was "
              "right, name it with [[correct]] in place of [[response]]."));
}

}  // namespace

CohortFits fit_psychometric_cohort(const PsychometricFitOptions& options) {
  const stats::PsychometricOptions curve = curve_options(options);
  const bool is_choice = !options.response.empty();
  const bool has_bias = is_choice && curve.chance == 0;
  const bool is_log = options.shape == "weibull";
  if (has_bias && is_log)
    throw UsageError(
        "Weibull's function is for [[correct]]. For a choice, fit [[shape gumbel]] to the log of "
        "the level.");
  TrialSource source = options.source;
  source.is_choice = is_choice;
  if (is_choice) source.correct = options.response;
  const auto on_axis = [is_log](double level) {
    if (is_log && level <= 0)
      throw InputError({.cause = "Weibull's function needs levels above 0",
                        .remedy = "Leave such trials out with [[where]]."});
    return is_log ? std::log(level) : level;
  };
  const auto as_level = [is_log](double value) { return is_log ? std::exp(value) : value; };
  CohortFits fits = {
      .trials = read_trials(source, {options.level}, on_axis),
      .estimate_label = "Threshold",
      .plotted_stimulus =
          [=](const GroupedTrials& all) { return arma::vec(all.stimuli[0]).transform(as_level); },
      .stimulus_label = options.level,
      .stimulus_is_log = is_log};
  const std::vector<PsychometricFit> results = stats::fit_psychometric(
      fits.trials.stimuli[0], fits.trials.correct, fits.trials.groups, curve);
  const auto add = [&](const char* name, const auto& of_fit) {
    add_parameter(fits, name, collect<CurveParameter>(results, of_fit));
  };
  add("threshold", [&](const PsychometricFit& fit) {
    return has_bias ? mapped(fit.slope,
                             [&](double slope) {
                               return quartile_spread(curve.shape) / std::abs(slope);
                             })
                    : mapped(fit.midpoint, as_level);
  });
  const std::size_t slope = fits.columns.size();
  add("slope", &PsychometricFit::slope);
  const std::size_t midpoint = has_bias ? fits.columns.size() : 0;
  if (has_bias) add("bias", &PsychometricFit::midpoint);
  const std::size_t lapse = fits.columns.size();
  add("lapse", &PsychometricFit::lapse);
  fits.add_column("log_likelihood", results, &PsychometricFit::log_likelihood).is_for_people =
      false;
  fits.add_column("trials", results, &PsychometricFit::trials);
  fits.flags = collect<stats::FitFlag>(results, &PsychometricFit::flag);
  if (has_bias) note_floor(fits);
  if (const std::size_t steps = std::ranges::count_if(results, [](auto& fit) {
        return fit.flag == stats::FitFlag::none && std::isnan(fit.slope.value);
      }))
    fits.trials.notes.push_back(fmt::format(
        "No slope is given for {}, where the curve is too steep for the spacing of the levels.",
        counted(steps, "fit")));

  if (is_choice) fits.response_label = "Proportion " + options.response;
  fits.curve = [=](double level, const std::vector<double>& estimates) {
    // A step has the sign of the one end that its interval has.
    const double of_step = 1e6 * estimates[slope + (std::isfinite(estimates[slope + 1]) ? 1 : 2)];
    return psychometric_p(on_axis(level), on_axis(estimates[midpoint]),
                          std::isfinite(estimates[slope]) ? estimates[slope] : of_step,
                          estimates[lapse], curve);
  };
  fits.title =
      fmt::format("Psychometric functions of the {} shape, with {:g}% profile likelihood intervals",
                  options.shape, 100 * curve.confidence);
  fits.methods = fmt::format(
      "A {} psychometric function of {}, rising from {:g}, was fitted by maximum likelihood, with "
      "{:g}% profile likelihood intervals. The share of blind answers was {}. {}",
      options.shape, options.level, curve.chance, 100 * curve.confidence,
      curve.lapse ? fmt::format("fixed at {:g}", *curve.lapse)
                  : fmt::format("fitted from 0 to {:g}", curve.most_lapses),
      has_bias ? "The bias is the level at which both answers are equally likely, and the "
                 "threshold half the distance between the levels of 25% and 75%, apart from lapses."
               : fmt::format("The threshold is the level of {:.3g}% correct, apart from lapses.",
                             50 * (1 + curve.chance)));
  fits.facts = {
      {"shape", options.shape}, {"chance", curve.chance}, {"confidence", curve.confidence}};
  return fits;
}

void declare(OptionSet& set, PsychometricFitOptions& options) {
  set.column("level", options.level, "The strength of the stimulus").required();
  set.column("response", options.response, "Which of two answers was given, such as yes or no")
      .excludes("correct");
  declare_trials(set, options.source, /*needs_correct=*/false);
  set.option("shape", options.shape, "Of the function. weibull is gumbel over the log of the level")
      .one_of({"logistic", "normal", "gumbel", "weibull"});
  set.option("chance", options.chance, "The share that guessing gets right")
      .at_least(0)
      .below(1)
      .default_text("0.5 with correct, and 0 with response");
  set.option("lapse", options.curve.lapse, "Share of blind answers")
      .at_least(0)
      .below(1)
      .default_text("fitted")
      .excludes("max_lapse");
  set.option("max_lapse", options.curve.most_lapses, "The most that a fitted share may be")
      .above(0)
      .below(1);
  add_confidence(set, options.curve.confidence);
  declare_reading(set, options.source.table).marks(options.source.id_is_named);
}

}  // namespace numerus::analysis
