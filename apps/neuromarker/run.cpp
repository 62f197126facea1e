// numerus neuromarker run and init

#include "workflows/neuromarker/study/run.hpp"

#include <fmt/format.h>

#include "commands.hpp"
#include "common/text.hpp"
#include "numerus/tables/files.hpp"
#include "workflows/neuromarker/study/plan.hpp"

namespace numerus::app {

void add_neuromarker_init(Command& root) {
  Command& command = root.subcommand("init", "Write a study file with the paper's settings");
  auto& file = command.make<std::filesystem::path>() = "study.toml";
  command.option("STUDY", file, "The file to write; it must not exist");
  command.example("numerus neuromarker init study.toml");
  command.on_run([&file](const Invocation&) {
    if (std::filesystem::exists(std::filesystem::symlink_status(file))) {
      throw InputError({.file = file, .cause = "it exists already", .remedy = "Name a new file."});
    }
    tables::write_file(file, neuromarker::study::plan_text(neuromarker::study::paper_parts()));
    fmt::print(
        "Wrote {}. Fill in its paths, then run:\n  numerus neuromarker run {} --out results\n",
        file.string(), shell_quoted(file));
  });
}

void add_neuromarker_run(Command& root) {
  using neuromarker::study::StudyStage;
  Command& command =
      root.subcommand("run", "Run a whole study, from trials and scans to its report");
  auto& options = command.make<neuromarker::study::RunOptions>();
  command.option("STUDY", options.file, "The study file; see numerus neuromarker init").required();
  add_out(command, options.out).required();
  command.choice("--stage", options.stage,
                 {{"scores", StudyStage::scores},
                  {"connectomes", StudyStage::connectomes},
                  {"cpm", StudyStage::cpm},
                  {"report", StudyStage::report}},
                 "Run only this stage, and what it still needs of those before it");
  command.choice("--preset", options.quick, {{"quick", true}, {"paper", false}},
                 fmt::format("quick stops at {} permutations; paper follows the study file",
                             grouped(neuromarker::study::quick_permutations)));
  command.flag("--dry-run", options.dry_run, "Check every cohort's files and columns, and stop");
  add_json(command, options.json);
  add_threads(command, options.threads);
  command.example("numerus neuromarker run my-study/study.toml --out results");
  command.example("numerus neuromarker run my-study/study.toml --out results --stage scores");
  command.on_run([&options](const Invocation& invocation) {
    neuromarker::study::run_study(options, invocation);
  });
}

}  // namespace numerus::app
