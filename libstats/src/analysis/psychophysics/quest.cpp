// QUEST for a cohort, on the scale and levels of its experiment.
#include <algorithm>
#include <cmath>
#include <memory>

#include <fmt/format.h>

#include "analysis/psychophysics/trials.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/tables/text.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::analysis {
namespace {

using stats::IntensityScale;
using stats::QuestEstimate;

struct ScaleWords {
  const char* name;
  const char* axis;
  const char* in_log10;
};

ScaleWords words(IntensityScale scale) {
  if (scale == IntensityScale::linear) return {"linear", "Intensity", "log10(intensity)"};
  if (scale == IntensityScale::ratio) return {"ratio", "Ratio", "log10(ratio - 1)"};
  return {"log10", "Intensity (log10)", "log10 intensity"};
}

void add_columns(CohortFits& fits, const std::vector<QuestEstimate>& estimates,
                 const Levels& levels) {
  const auto unless_flagged = [&](double QuestEstimate::* field) {
    return [&levels, field](const QuestEstimate& estimate) {
      return estimate.flag == stats::FitFlag::none ? levels.on_scale(estimate.*field)
                                                   : arma::datum::nan;
    };
  };
  fits.add_column("threshold", estimates, unless_flagged(&QuestEstimate::mean));
  fits.add_column("low", estimates, unless_flagged(&QuestEstimate::low));
  fits.add_column("high", estimates, unless_flagged(&QuestEstimate::high));
  fits.add_column("mean", estimates, &QuestEstimate::mean);
  fits.add_column("sd", estimates, &QuestEstimate::sd);
  fits.add_column("mode", estimates, &QuestEstimate::mode);
  fits.add_column("median", estimates, &QuestEstimate::median);
  fits.add_column("next", estimates, &QuestEstimate::next);
  fits.add_column("next_intensity", estimates,
                  [&](const QuestEstimate& estimate) { return levels.on_scale(estimate.next); })
      .is_for_people = false;
  fits.add_column("trials", estimates, &QuestEstimate::trials);
  fits.add_column("correct", estimates, &QuestEstimate::correct).is_for_people = false;
}

std::string trials_tsv(const CohortFits& fits) {
  const GroupedTrials& trials = fits.trials;
  const arma::vec shown = fits.plotted_stimulus(trials);
  tables::TsvWriter tsv({"subject", "trial", "intensity", "correct"});
  for (std::size_t fit = 0; fit < trials.groups.size(); ++fit) {
    std::size_t trial = 0;
    for (const arma::uword row : trials.groups[fit]) {
      tsv.row(trials.subjects[trials.keys[fit].subject], ++trial, shown[row], trials.correct[row]);
    }
  }
  return tsv.text();
}

/// `trials` has its intensities in log10 units.
CohortFits present(GroupedTrials trials, const std::vector<QuestEstimate>& estimates,
                   IntensityScale scale, const Levels& levels) {
  const stats::QuestOptions& options = levels.options();
  const ScaleWords scale_words = words(scale);
  CohortFits fits{
      .trials = std::move(trials),
      .title = fmt::format("QUEST thresholds at {:g}% correct, with {:g}% intervals",
                           100 * options.p_threshold, 100 * options.confidence),
      .estimate_label = fmt::format("Threshold ({})", scale_words.name),
      .methods = fmt::format(
          "Each threshold is the posterior mean over {}, with a {:g}% credible interval. {}",
          scale_words.in_log10, 100 * options.confidence, quest_methods(options)),
      .facts = {{"scale", scale_words.name}, {"confidence", options.confidence}},
      .plotted_stimulus =
          [levels](const GroupedTrials& all) {
            arma::vec shown = all.stimuli[0];
            for (double& intensity : shown) intensity = levels.on_scale(intensity);
            return shown;
          },
      .stimulus_label = scale_words.axis,
      .stimulus_is_log = scale != IntensityScale::log10,
      .curve =
          [quest = std::make_shared<stats::Quest>(options), scale](
              double stimulus, const std::vector<double>& found) {
            return quest->p_correct(to_log10(stimulus, scale), to_log10(found[0], scale));
          },
      .is_adaptive = true};
  add_columns(fits, estimates, levels);

  std::size_t outside = 0;
  for (const QuestEstimate& estimate : estimates) {
    fits.flags.push_back(estimate.flag);
    outside += estimate.outside_grid;
  }
  if (scale != IntensityScale::log10) {
    fits.trials.notes.push_back(
        fmt::format("mean, sd, mode, median and next are in units of {}.", scale_words.in_log10));
  }
  if (outside > 0) {
    fits.trials.notes.push_back(spelled(
        fmt::format("{} outside the grid, {:g} to {:g} in log10 units, and counted at its end. "
                    "Check [[scale]], [[guess]] and [[range]].",
                    counted(outside, "trial was", "trials were"), options.guess - options.range / 2,
                    options.guess + options.range / 2)));
  }
  return fits;
}

}  // namespace

Levels::Levels(const QuestSetup& setup) : options_(setup.options), scale_(setup.scale) {
  options_.levels.clear();
  for (const std::string& text : setup.levels) {
    if (text != "neuromarker") {
      add(text);
      continue;
    }
    for (const auto [larger, smaller] : stats::neuromarker_ratios)
      add(fmt::format("{}:{}", larger, smaller));
  }
}

void Levels::add(const std::string& text) {
  const auto number_in = [&](const std::string& part) {
    const double value = tables::parse_number(part).value_or(arma::datum::nan);
    if (std::isfinite(value)) return value;
    throw UsageError(fmt::format(
        "[[levels]]: '{}' is not a number, a ratio such as 12:11, or neuromarker", text));
  };
  const std::size_t colon = text.find(':');
  const IntensityScale written = colon == std::string::npos ? scale_ : IntensityScale::ratio;
  double value = number_in(text.substr(0, colon));
  if (colon != std::string::npos)
    value = stats::number_ratio(value, number_in(text.substr(colon + 1)));
  try {
    options_.levels.push_back(stats::to_log10(value, written));
  } catch (const InputError& error) {
    throw UsageError(fmt::format("[[levels]]: {}, and '{}' is not", error.problem().cause, text));
  }
  values_.push_back(written == scale_ ? value : stats::from_log10(options_.levels.back(), scale_));
  names_.push_back(text);
}

std::size_t Levels::position(double intensity) const {
  return std::ranges::find(options_.levels, intensity) - options_.levels.begin();
}

double Levels::on_scale(double intensity) const {
  const std::size_t level = position(intensity);
  return level < values_.size() ? values_[level] : stats::from_log10(intensity, scale_);
}

std::string Levels::name(double intensity) const {
  const std::size_t level = position(intensity);
  return level < names_.size() ? names_[level] : "";
}

std::string quest_methods(const stats::QuestOptions& options) {
  return fmt::format(
      "QUEST (Watson and Pelli 1983) used a normal prior with mean {:g} and SD {:g}, a grid {:g} "
      "wide "
      "in steps of {:g} (all in log10 units), and a Weibull function with beta {:g}, delta {:g} "
      "and "
      "gamma {:g}, whose threshold is at {:g}% correct. A run was flagged if its posterior SD "
      "exceeded {:g}, "
      "it ended at the edge of the grid, or its answers were perfect or at chance.",
      options.guess, options.guess_sd, options.range, options.grain, options.beta, options.delta,
      options.gamma, 100 * options.p_threshold, options.max_sd);
}

CohortFits fit_quest_cohort(const QuestFitOptions& options) {
  resolve_options(options);
  const TrialSource& source = options.source;
  const QuestSetup& setup = options.setup;
  const Levels levels(setup);
  GroupedTrials trials = read_trials(source, {options.intensity},
                                     [&](double value) { return to_log10(value, setup.scale); });
  const std::vector<QuestEstimate> estimates = stats::fit_quest(
      trials.stimuli[0], trials.correct, trials.groups, levels.options(), source.table.threads);
  return present(std::move(trials), estimates, setup.scale, levels);
}

SimulatedQuest simulate_quest_cohort(const QuestSimulationOptions& options, bool with_trials) {
  resolve_options(options);
  auto [simulation, setup] = options;
  // A trial is five numbers, and a row of trials.tsv.
  const double count = 1.0 * simulation.trials * simulation.runs;
  if (count <= stats::most_simulated_trials)
    require_memory((with_trials ? 80 : 40) * count, "these trials");
  const Levels levels(setup);
  const double threshold = simulation.threshold;
  simulation.threshold = to_log10(threshold, setup.scale);
  const stats::QuestSimulationResult result = stats::simulate_quest(simulation, levels.options());

  GroupedTrials trials{.stimuli = {arma::vectorise(result.intensity)},
                       .correct = arma::vectorise(result.correct),
                       .conditions = {{}}};
  for (arma::uword run = 0; run < simulation.runs; ++run) {
    trials.groups.push_back(
        arma::regspace<arma::uvec>(run * simulation.trials, (run + 1) * simulation.trials - 1));
    trials.keys.push_back({.subject = run});
    trials.subjects.push_back(std::to_string(run + 1));
  }
  CohortFits fits = present(std::move(trials), result.estimates, setup.scale, levels);
  const std::string design =
      fmt::format("{} of {} with a simulated observer whose threshold is {:g}",
                  counted(simulation.runs, "run"), counted(simulation.trials, "trial"), threshold);
  const std::string recovery = fmt::format(
      "Bias {} and RMS error {} in log10 units. The {:g}% interval held the threshold in {}% of "
      "runs.",
      fixed(result.bias, 4), fixed(result.rmse, 4), 100 * setup.options.confidence,
      fixed(100 * result.coverage, 1));
  fits.methods = fmt::format("These are {} (seed {}). {}", design, simulation.seed, fits.methods);
  fits.trials.notes.insert(fits.trials.notes.begin(), recovery);
  fits.facts.update({{"threshold", threshold},
                     {"trials", simulation.trials},
                     {"runs", simulation.runs},
                     {"bias", result.bias},
                     {"rmse", result.rmse},
                     {"coverage", result.coverage}});
  SimulatedQuest simulated = {describe_fits(fits)};
  simulated.title = design + ".";
  simulated.prose.clear();
  append(simulated.notes, flag_notes(fits));
  simulated.sections[0].most_shown = 0;
  if (with_trials) simulated.files.emplace_back("trials.tsv", trials_tsv(fits));
  simulated.fits = std::move(fits);
  return simulated;
}

void declare_quest(OptionSet& set, stats::QuestOptions& options) {
  set.heading("QUEST (in log10 units, whatever the scale)");
  set.option("guess", options.guess, "Mean of the prior, and center of the grid");
  set.option("guess_sd", options.guess_sd, "SD of the prior").above(0);
  set.option("p_threshold", options.p_threshold, "Accuracy that defines the threshold")
      .above(0)
      .below(1);
  set.option("beta", options.beta, "Slope of the Weibull function").above(0);
  set.option("delta", options.delta, "Share of blind answers").at_least(0).below(1);
  set.option("gamma", options.gamma, "Accuracy of a blind answer").at_least(0).below(1);
  set.option("grain", options.grain, "Step of the grid").above(0);
  set.option("range", options.range, "Width of the grid").above(0);
  set.option("max_sd", options.max_sd, "A wider posterior has not converged").above(0);
}

Option declare(OptionSet& set, QuestSetup& setup) {
  const Option scale =
      set.choice("scale", setup.scale,
                 {{"log10", IntensityScale::log10},
                  {"linear", IntensityScale::linear},
                  {"ratio", IntensityScale::ratio}},
                 "How intensities are written. QUEST takes a ratio r as log10(r - 1)");
  set.option("levels", setup.levels,
             "The only intensities to show: numbers, ratios such as 12:11, or neuromarker for "
             "that study's 11",
             "LEVEL")
      .commas();
  add_confidence(set, setup.options.confidence);
  declare_quest(set, setup.options);
  return scale;
}

void declare(OptionSet& set, QuestFitOptions& options) {
  set.column("intensity", options.intensity, "What was shown").required();
  declare_trials(set, options.source);
  // Linear values read as log10 would give a plausible and wrong threshold, so there is no default.
  declare(set, options.setup).required();
  declare_reading(set, options.source.table).marks(options.source.id_is_named);
}

void declare(OptionSet& set, QuestSimulationOptions& options) {
  stats::QuestSimulation& simulation = options.simulation;
  set.option("true_threshold", simulation.threshold, "The observer's threshold, on [[scale]]")
      .required();
  set.option("trials", simulation.trials, "Trials in a run").at_least(1);
  set.option("runs", simulation.runs, "Runs to simulate").range(1, 1e6);
  add_seed(set, simulation.seed);
  declare(set, options.setup);
}

}  // namespace numerus::analysis
