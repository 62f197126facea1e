// numerus quest and numerus weber.

#include <array>
#include <filesystem>
#include <iostream>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "common/provenance.hpp"
#include "common/table_options.hpp"
#include "workflows/psychophysics/quest.hpp"
#include "workflows/psychophysics/weber.hpp"

namespace numerus::app {
namespace {

using stats::IntensityScale;
using stats::WeberMethod;

struct Destination {
  std::filesystem::path folder;
  bool json = false;
};

/// Prints the fits and, with --out, writes them. Made before the work, to find a bad folder early.
class Output {
 public:
  Output(const Destination& destination, const Invocation& invocation)
      : destination_(destination), invocation_(invocation) {
    if (destination.folder.empty()) return;
    folder_.emplace(destination.folder,
                    OutputOptions{.command = invocation.command,
                                  .names = {"subjects.tsv", "summary.json", "report.html"}});
  }

  [[nodiscard]] const std::optional<OutputFolder>& folder() const { return folder_; }

  /// People get `text`, or if that is empty the table of fits.
  void finish(const CohortFits& fits, const std::string& text = "") {
    if (folder_) write(fits);
    if (destination_.json) {
      fmt::print("{}", json_text(fits_json(fits)));
      return;
    }
    fmt::print("{}", text.empty() ? fits_text(fits) : text);
    if (folder_) fmt::print("Report: {}\n", (folder_->path() / "report.html").string());
  }

 private:
  void write(const CohortFits& fits) {
    const std::vector<std::filesystem::path> inputs(fits.trials.files.begin(),
                                                    fits.trials.files.end());
    folder_->protect(inputs);
    folder_->write("subjects.tsv", subjects_tsv(fits));
    Json summary = fits_json(fits);
    summary["provenance"] = provenance(invocation_, inputs);
    folder_->write("summary.json", json_text(summary));
    Report report(fits.is_adaptive ? "QUEST" : "Number comparison", fits.title);
    add_fit_sections(report, fits);
    report.methods(fits.methods).command(invocation_).write(*folder_);
    folder_->commit();
  }

  const Destination& destination_;
  const Invocation& invocation_;
  std::optional<OutputFolder> folder_;
};

void add_output(Command& command, Destination& destination, unsigned& threads) {
  command.heading("Output");
  add_out(command, destination.folder);
  add_json(command, destination.json);
  add_threads(command, threads);
}

void add_trial_options(Command& command, TrialSource& source) {
  add_table_files(command, source.files).required();
  command.option("--correct", source.correct, "1 or 0, true or false, correct or incorrect")
      .value_name("COLUMN")
      .required();
  command.option("--by", source.by, "Fit each level of these columns apart")
      .value_name("COLUMN")
      .commas();
}

void add_confidence(Command& command, double& confidence) {
  command.option("--confidence", confidence, "The level of intervals").above(0).below(1);
}

constexpr std::array quest_option_names = {"--guess", "--guess-sd", "--p-threshold",
                                           "--beta",  "--delta",    "--gamma",
                                           "--grain", "--range",    "--max-sd"};

void add_quest_options(Command& command, stats::QuestOptions& options) {
  command.heading("QUEST (in log10 units, whatever the scale)");
  command.option("--guess", options.guess, "Mean of the prior, and center of the grid");
  command.option("--guess-sd", options.guess_sd, "SD of the prior").above(0);
  command.option("--p-threshold", options.p_threshold, "Accuracy that defines the threshold")
      .above(0)
      .below(1);
  command.option("--beta", options.beta, "Slope of the Weibull function").above(0);
  command.option("--delta", options.delta, "Share of blind answers").at_least(0).below(1);
  command.option("--gamma", options.gamma, "Accuracy of a blind answer").at_least(0).below(1);
  command.option("--grain", options.grain, "Step of the grid").above(0);
  command.option("--range", options.range, "Width of the grid").above(0);
  command.option("--max-sd", options.max_sd, "A wider posterior has not converged").above(0);
}

/// Returns --scale.
Option add_setup(Command& command, QuestSetup& setup) {
  const Option scale =
      command.choice("--scale", setup.scale,
                     {{"log10", IntensityScale::log10},
                      {"linear", IntensityScale::linear},
                      {"ratio", IntensityScale::ratio}},
                     "How intensities are written. QUEST takes a ratio r as log10(r - 1)");
  command
      .option("--levels", setup.levels,
              "The only intensities to show: numbers, ratios such as 12:11, or neuromarker for "
              "that study's 11")
      .value_name("LEVEL")
      .commas();
  add_confidence(command, setup.options.confidence);
  add_quest_options(command, setup.options);
  return scale;
}

void add_quest_fit(Command& quest) {
  Command& command = quest.subcommand("fit", "Estimate thresholds from finished trials");
  auto& source = command.make<TrialSource>();
  auto& intensity = command.make<std::string>();
  auto& setup = command.make<QuestSetup>();
  auto& destination = command.make<Destination>();
  command.option("--intensity", intensity, "What was shown").value_name("COLUMN").required();
  add_trial_options(command, source);
  // Linear values read as log10 would give a plausible and wrong threshold, so there is no default.
  add_setup(command, setup).required().default_text("");
  add_table_options(command, source.table);
  add_output(command, destination, source.table.threads);
  command.example(
      "numerus quest fit trials.csv --intensity contrast --scale linear --correct correct --id "
      "subject");
  command.on_run([&](const Invocation& invocation) {
    source.id_was_named = invocation.given("--id");
    Output(destination, invocation).finish(fit_quest_cohort(source, intensity, setup));
  });
}

void add_quest_simulate(Command& quest) {
  Command& command =
      quest.subcommand("simulate", "Try a design on an observer with a known threshold");
  auto& simulation = command.make<stats::QuestSimulation>();
  auto& setup = command.make<QuestSetup>();
  auto& destination = command.make<Destination>();
  simulation.runs = 100;
  command.option("--true-threshold", simulation.threshold, "The observer's threshold, on --scale")
      .required()
      .default_text("");
  command.option("--trials", simulation.trials, "Trials in a run").at_least(1);
  command.option("--runs", simulation.runs, "Runs to simulate").range(1, 1e6);
  add_seed(command, simulation.seed);
  add_setup(command, setup);
  add_output(command, destination, simulation.threads);
  command.example(
      "numerus quest simulate --scale ratio --true-threshold 1.25 --levels neuromarker --trials "
      "40");
  command.on_run([&](const Invocation& invocation) {
    Output output(destination, invocation);
    const SimulatedQuest result = simulate_quest_cohort(simulation, setup);
    if (output.folder()) output.folder()->write("trials.tsv", trials_tsv(result.fits));
    output.finish(result.fits, result.text);
  });
}

void add_quest_next(Command& quest) {
  Command& command =
      quest.subcommand("next", "Drive a live experiment, one line of JSON at a time");
  auto& setup = command.make<QuestSetup>();
  command.flag("--json", command.make<bool>(), "Changes nothing: the output is always JSON");
  add_setup(command, setup);
  command.example(
      R"(echo '{"intensity": -0.5, "correct": true}' | numerus quest next --guess -1 --guess-sd 2)");
  command.on_run([&](const Invocation&) {
    if (const std::size_t refused = serve_quest(setup, std::cin, std::cout)) {
      throw InputError({.cause = fmt::format("{} could not be used", counted(refused, "line")),
                        .remedy = R"(Send lines such as {"intensity": -0.5, "correct": true}.)"});
    }
  });
}

/// Refuses options that the method would ignore, and hands --lapse to QUEST.
stats::WeberOptions for_method(stats::WeberOptions options, const Invocation& invocation) {
  const auto only_for = [&](WeberMethod method, const char* word, const auto& names) {
    for (const char* name : names) {
      if (options.method == method || !invocation.given(name)) continue;
      throw UsageError(fmt::format("{} needs --method {}", name, word));
    }
  };
  only_for(WeberMethod::quest, "quest", quest_option_names);
  only_for(WeberMethod::bayes, "bayes", std::array{"--prior-low", "--prior-high"});
  if (options.method == WeberMethod::quest && invocation.given("--lapse")) {
    options.quest.delta = std::exchange(options.lapse, 0);
  }
  return options;
}

}  // namespace

void add_quest(Command& root) {
  Command& quest = root.subcommand("quest", "Measure thresholds with the adaptive procedure QUEST");
  add_quest_fit(quest);
  add_quest_simulate(quest);
  add_quest_next(quest);
}

void add_weber(Command& root) {
  Command& command = root.subcommand("weber", "Estimate Weber fractions from number comparisons")
                         .subcommand("fit", "Fit a Weber fraction to each subject and condition");
  auto& source = command.make<TrialSource>();
  auto& numbers = command.make<std::array<std::string, 2>>();
  auto& options = command.make<stats::WeberOptions>();
  auto& destination = command.make<Destination>();
  command.option("--n1", numbers[0], "One of the two numbers shown")
      .value_name("COLUMN")
      .required();
  command.option("--n2", numbers[1], "The other").value_name("COLUMN").required();
  add_trial_options(command, source);
  command.choice(
      "--method", options.method,
      {{"ml", WeberMethod::ml}, {"bayes", WeberMethod::bayes}, {"quest", WeberMethod::quest}},
      "Maximum likelihood, posterior mean, or QUEST's threshold, which is not the model's w");
  command.option("--lapse", options.lapse, "Share of blind answers; for QUEST the same as --delta")
      .at_least(0)
      .below(1)
      .excludes("--delta");
  add_confidence(command, options.confidence);
  command.option("--prior-low", options.prior_low, "Lower end of the 1/w prior of --method bayes")
      .above(0);
  command.option("--prior-high", options.prior_high, "Its upper end").above(0);
  add_quest_options(command, options.quest);
  add_table_options(command, source.table);
  add_output(command, destination, source.table.threads);
  command.example(
      "numerus weber fit trials/*.csv --n1 left --n2 right --correct correct --out weber");
  command.example(
      "numerus weber fit trials.csv --n1 left --n2 right --correct correct --by condition --where "
      "'block != "
      "practice'");
  command.on_run([&](const Invocation& invocation) {
    source.id_was_named = invocation.given("--id");
    options.threads = source.table.threads;
    const stats::WeberOptions chosen = for_method(options, invocation);
    Output(destination, invocation)
        .finish(fit_weber_cohort(source, numbers[0], numbers[1], chosen));
  });
}

}  // namespace numerus::app
