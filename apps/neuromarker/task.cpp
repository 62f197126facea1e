// numerus neuromarker task

#include <cctype>
#include <cmath>
#include <cstdio>

#include <fmt/format.h>

#include "cli/progress.hpp"
#include "commands.hpp"
#include "neuromarker/task/server.hpp"
#include "numerus/stats/weber.hpp"
#include "numerus/store/interrupt.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/table.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::app {
namespace {

struct TaskCommand {
  neuromarker::TaskSettings settings;
  std::filesystem::path folder;
  bool resume = false;
  int port = 0;
  std::vector<std::string> keys = {settings.keys.begin(), settings.keys.end()};
};

std::array<std::string, 2> answer_keys(const std::vector<std::string>& keys) {
  const auto is_key = [](const std::string& key) {
    return key.size() == 1 && std::isalnum(static_cast<unsigned char>(key[0]));
  };
  if (keys.size() != 2 || !is_key(keys[0]) || !is_key(keys[1]) ||
      tables::equal_ignoring_case(keys[0], keys[1])) {
    throw UsageError("[[keys]] takes two different letters or digits, such as f,j");
  }
  return {tables::lower_case(keys[0]), tables::lower_case(keys[1])};
}

/// From the file, so that it is what a later analysis will find.
void print_session_result(const neuromarker::TaskSession& session) {
  const tables::Table trials = tables::read_table(session.file(), {.where = {"practice = false"}});
  const auto column = [&](const char* name) { return trials.numbers(trials.column(name)); };
  const stats::WeberFit fit = stats::fit_weber(column("n_blue"), column("n_yellow"),
                                               column("correct"), {stats::WeberMethod::quest});
  print("{} of {} were right. ", fit.correct, counted(fit.trials, "test trial"));
  if (fit.flag == stats::FitFlag::none) {
    print("Weber fraction by QUEST {:.3f}, 95% interval {:.3f} to {:.3f}.\n", fit.w, fit.low,
          fit.high);
  } else {
    print("They give no Weber fraction: the fit is flagged {}.\n", flag_name(fit.flag));
  }
  if (const double early = trials.find("early_presses") ? arma::accu(column("early_presses")) : 0;
      early > 0) {
    print("{} too early to count, and each time the trial was shown again.\n",
          counted(early, "press came", "presses came"));
  }
  const arma::vec shown = column("display_ms");
  print("The dots were shown for {:.0f} to {:.0f} ms.\nTrials: {}\n", shown.min(), shown.max(),
        session.file().string());
}

void run_task(const TaskCommand& command) {
  neuromarker::TaskSettings settings = command.settings;
  settings.keys = answer_keys(command.keys);
  if (command.port != 0 && command.port < 1024) throw UsageError("[[port]] must be 1024 or above");
  neuromarker::TaskSession session(settings, command.folder, command.resume);
  if (const double share = neuromarker::share_without_estimate(settings.test_trials);
      share > 0.25) {
    warn(fmt::format(
        "This session is too short for an estimate: with {}, {} of typical participants get "
        "no Weber fraction. The paper has {}.",
        counted(settings.test_trials, "test trial"), percent(share, 0),
        neuromarker::TaskSettings().test_trials));
  }
  const neuromarker::TaskDesign& design = session.design();
  const std::size_t planned = command.settings.all_trials();
  {
    ProgressLine progress("Trials");
    const auto on_ready = [&](const std::string& address) {
      announce(fmt::format("Open {} in a browser on this computer.\nEach answer is saved in {}.\n",
                           address, session.file().string()));
    };
    const auto on_answer = [&] { progress.update(design.answered(), planned); };
    neuromarker::serve_task(session, {command.port, on_ready, on_answer});
  }
  if (design.finished()) return print_session_result(session);
  if (design.answered() > 0) {
    print("{} of {} trials are saved. To go on, repeat the command with [[resume]].\n",
          design.answered(), planned);
  }
  stop_if_interrupted();
  throw InputError({.cause = "the page can no longer be served"});
}

}  // namespace

void add_neuromarker_task(Command& root) {
  Command& command = root.subcommand("task", "Test a participant on the dot comparison");
  auto& options = command.make<TaskCommand>();
  neuromarker::TaskSettings& settings = options.settings;
  command
      .option("participant_label", settings.participant, "The ID, as in the scans' names", "LABEL")
      .required();
  command.option("out", options.folder, "The folder of trials, which gets LABEL_dots.tsv", "DIR")
      .required();
  command.flag("resume", options.resume, "Go on with this participant's unfinished file");
  command
      .option("keys", options.keys,
              "The keys for blue and for yellow, by where they lie on a US keyboard", "BLUE,YELLOW")
      .commas();
  command.option("port", options.port, "The port on 127.0.0.1")
      .range(0, 65535)
      .default_text("a free one");
  command.heading("Design");
  command.option("practice", settings.practice_trials, "Practice trials, with feedback")
      .range(0, 100);
  command.option("trials", settings.test_trials, "Test trials, which QUEST picks").range(1, 1000);
  command.option("display_ms", settings.display_ms, "How long the dots are shown").range(50, 10000);
  command.option("fixation_ms", settings.fixation_ms, "How long the cross before them is shown")
      .range(50, 10000);
  command.choice("equate", settings.equated,
                 {{"dot-size", stimuli::Equated::dot_size},
                  {"total-area", stimuli::Equated::total_area},
                  {"each", std::nullopt}},
                 "What the two colors share; each gives half of the trials to either");
  add_seed(command, settings.seed);
  command.example(
      "numerus neuromarker task --participant-label sub-01 --out trials  # needs a participant");
  command.on_run([&options](const Invocation&) { run_task(options); });
}

}  // namespace numerus::app
