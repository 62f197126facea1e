// numerus quest, numerus psychometric and numerus weber
#include <iostream>

#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "commands.hpp"
#include "report/analyses.hpp"

namespace numerus::app {
namespace {

const std::vector<std::filesystem::path> fit_files = {"subjects.tsv", "summary.json",
                                                      "report.html"};

const Destination& add_fit_output(Command& command, unsigned& threads) {
  auto& destination = command.make<Destination>();
  command.heading("Output");
  add_out(command, destination.folder);
  add_json(command, destination.json);
  add_threads(command, threads);
  return destination;
}

template <class Options>
void add_fitting(Command& command, analysis::CohortFits (*fit)(const Options&), const char* title) {
  auto& options = command.make<Options>();
  declare(command, options);
  const Destination& destination = add_fit_output(command, options.source.table.threads);
  command.on_run([&, fit, title](const Invocation& invocation) {
    Output output(invocation, destination, fit_files);
    const analysis::CohortFits fits = fit(options);
    if (output.has_folder())
      output.record_inputs({fits.trials.files.begin(), fits.trials.files.end()});
    output.publish_with(describe_fits(fits), [&] { return fit_report(title, fits); });
  });
}

void add_quest_fit(Command& quest) {
  Command& command = quest.subcommand("fit", "Estimate thresholds from finished trials");
  command.example(
      "numerus quest fit trials.csv --intensity contrast --scale linear --correct correct --id "
      "subject");
  add_fitting(command, analysis::fit_quest_cohort, "QUEST");
}

void add_quest_simulate(Command& quest) {
  Command& command =
      quest.subcommand("simulate", "Try a design on an observer with a known threshold");
  auto& options = command.make<analysis::QuestSimulationOptions>();
  declare(command, options);
  const Destination& destination = add_fit_output(command, options.simulation.threads);
  command.example(
      "numerus quest simulate --scale ratio --true-threshold 1.25 --levels neuromarker --trials "
      "40");
  command.on_run([&](const Invocation& invocation) {
    Output output(invocation, destination, fit_files);
    if (output.has_folder()) output.record_inputs({});
    ProgressLine progress("Simulating");
    options.simulation.progress = progress.callback();
    const analysis::SimulatedQuest result = simulate_quest_cohort(options, output.has_folder());
    progress.erase();
    output.publish_with(result, [&] { return fit_report("QUEST", result.fits); });
  });
}

void add_quest_next(Command& quest) {
  Command& command =
      quest.subcommand("next", "Drive a live experiment, one line of JSON at a time");
  auto& setup = command.make<analysis::QuestSetup>();
  command.flag("json", command.make<bool>(), "Changes nothing: the output is always JSON");
  declare(command, setup);
  command.example(
      R"(echo '{"intensity": -0.5, "correct": true}' | numerus quest next --guess -1 --guess-sd 2)");
  command.on_run([&](const Invocation&) {
    if (const std::size_t refused = serve_quest(setup, std::cin, std::cout)) {
      throw InputError({.cause = fmt::format("{} could not be used", counted(refused, "line")),
                        .remedy = R"(Send lines such as {"intensity": -0.5, "correct": true}.)"});
    }
  });
}

}  // namespace

void add_quest(Command& root) {
  Command& quest = root.subcommand("quest", "Measure thresholds with the adaptive procedure QUEST");
  add_quest_fit(quest);
  add_quest_simulate(quest);
  add_quest_next(quest);
}

void add_psychometric(Command& root) {
  Command& command =
      root.subcommand("psychometric", "Estimate thresholds, slopes, biases and lapse rates")
          .subcommand("fit", "Fit a psychometric function to each subject and condition");
  command.example(
      "numerus psychometric fit trials.csv --level contrast --correct correct --shape weibull "
      "--out curves");
  command.example(
      "numerus psychometric fit trials.csv --derive 'log_ratio = log(right / left)' --derive "
      "'chose_right = (right > left) = correct' --level log_ratio --response chose_right");
  add_fitting(command, analysis::fit_psychometric_cohort, "Psychometric functions");
}

void add_weber(Command& root) {
  Command& command = root.subcommand("weber", "Estimate Weber fractions from number comparisons")
                         .subcommand("fit", "Fit a Weber fraction to each subject and condition");
  command.example(
      "numerus weber fit trials/*.csv --n1 left --n2 right --correct correct --out weber");
  command.example(
      "numerus weber fit trials.csv --n1 left --n2 right --correct correct --by condition --where "
      "'block != "
      "practice'");
  add_fitting(command, analysis::fit_weber_cohort, "Number comparison");
}

}  // namespace numerus::app
