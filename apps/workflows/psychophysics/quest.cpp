#include "workflows/psychophysics/quest.hpp"

#include <memory>

#include <fmt/format.h>

#include "numerus/tables/tsv.hpp"
#include "workflows/psychophysics/levels.hpp"

namespace numerus::app {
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
      .stimulus_axis = {.label = scale_words.axis, .log = scale != IntensityScale::log10},
      .curve =
          [quest = std::make_shared<stats::Quest>(options), scale](double stimulus,
                                                                   double threshold) {
            return quest->p_correct(to_log10(stimulus, scale), to_log10(threshold, scale));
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
    fits.trials.notes.push_back(
        fmt::format("{} outside the grid, {:g} to {:g} in log10 units, and counted at its end. "
                    "Check --scale, --guess and --range.",
                    counted(outside, "trial was", "trials were"), options.guess - options.range / 2,
                    options.guess + options.range / 2));
  }
  return fits;
}

}  // namespace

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

CohortFits fit_quest_cohort(const TrialSource& source, const std::string& intensity_column,
                            const QuestSetup& setup) {
  const Levels levels(setup);
  GroupedTrials trials = read_trials(source, {intensity_column},
                                     [&](double value) { return to_log10(value, setup.scale); });
  const std::vector<QuestEstimate> estimates = stats::fit_quest(
      trials.stimuli[0], trials.correct, trials.groups, levels.options(), source.table.threads);
  return present(std::move(trials), estimates, setup.scale, levels);
}

SimulatedQuest simulate_quest_cohort(stats::QuestSimulation simulation, const QuestSetup& setup) {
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
  fits.facts.insert(fits.facts.end(), {{"threshold", threshold},
                                       {"trials", static_cast<std::size_t>(simulation.trials)},
                                       {"runs", static_cast<std::size_t>(simulation.runs)},
                                       {"bias", result.bias},
                                       {"rmse", result.rmse},
                                       {"coverage", result.coverage}});
  std::string text = fmt::format("{}.\n{}\n", design, recovery);
  for (const std::string& note : flag_notes(fits)) text += note + "\n";
  return {std::move(fits), std::move(text)};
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

}  // namespace numerus::app
