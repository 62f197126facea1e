// numerus neuromarker init, run and simulate
#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "commands.hpp"
#include "neuromarker/study/plan.hpp"
#include "neuromarker/study/run.hpp"
#include "numerus/store/provenance.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::app {
namespace {

struct SimulateCommand {
  neuromarker::study::StudySimulation study;
  std::filesystem::path out;
  bool json = false;
};

void write_simulated_study(SimulateCommand options, const Invocation& invocation) {
  std::vector<std::size_t>& subjects = options.study.subjects;
  if (subjects.size() == 1) subjects.resize(3, subjects[0]);
  if (subjects.size() != 3)
    throw UsageError("[[subjects]] takes one number, or one for each of three cohorts.");
  Output output(invocation, {options.out, options.json},
                {"study.toml", "nodes.tsv", "planted_edges.tsv", "summary.json"});
  output.record_inputs({});
  ProgressLine progress("Simulating");
  neuromarker::study::simulate_study(options.study, output.folder(), progress.callback());
  progress.erase();
  Result result = {
      .prose = {fmt::format("Simulated cohorts of {}, {} and {} in {}. Now run:\n  numerus "
                            "neuromarker run {} --out results",
                            subjects[0], subjects[1], subjects[2], options.out.string(),
                            shell_quoted(options.out / "study.toml"))}};
  result.summary.value("subjects", subjects).value("nodes", options.study.nodes);
  output.publish(result);
}

}  // namespace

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
    print("Wrote {}. Fill in its paths, then run:\n  numerus neuromarker run {} --out results\n",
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
  command.choice("stage", options.stage,
                 {{"scores", StudyStage::scores},
                  {"connectomes", StudyStage::connectomes},
                  {"cpm", StudyStage::cpm},
                  {"report", StudyStage::report}},
                 "Run only this stage, and what it still needs of those before it");
  command.choice("preset", options.quick, {{"quick", true}, {"paper", false}},
                 fmt::format("quick stops at {} permutations; paper follows the study file",
                             grouped(neuromarker::study::quick_permutations)));
  command.flag("dry_run", options.dry_run, "Check every cohort's files and columns, and stop");
  add_json(command, options.json);
  add_threads(command, options.threads);
  command.example("numerus neuromarker run my-study/study.toml --out results");
  command.example("numerus neuromarker run my-study/study.toml --out results --stage scores");
  command.on_run([&options](const Invocation& invocation) {
    neuromarker::study::run_study(options, invocation);
  });
}

void add_neuromarker_simulate(Command& root) {
  Command& command = root.subcommand("simulate", "Write three cohorts with a planted network");
  auto& options = command.make<SimulateCommand>();
  using neuromarker::study::SimulatedFormat;
  neuromarker::study::StudySimulation& study = options.study;
  add_data_folder(command, options.out);
  command
      .option("subjects", study.subjects,
              "How many subjects to make in each cohort, or in the discovery, validation and "
              "HCP-like cohorts; at least 10",
              "N,N,N")
      .commas()
      .range(10, 10'000);
  command.choice(
      "format", study.format,
      {{"scans", SimulatedFormat::scans},
       {"raw", SimulatedFormat::raw},
       {"connectomes", SimulatedFormat::connectomes}},
      "Small scans as fMRIPrep leaves them, raw scans, or a ready matrix for each person");
  command.option("nodes", study.nodes, "How many nodes to make; an even number for scans")
      .range(20, 400);
  command.option("effect_scale", study.effect, "Multiplies the planted effect, by 0 (none) to 2")
      .range(0, 2);
  add_seed(command, study.seed);
  add_threads(command, study.threads);
  add_json(command, options.json);
  command.example("numerus neuromarker simulate --subjects 20 --out example");
  command.example(
      "numerus neuromarker simulate --format connectomes --subjects 141,112,124 --nodes 100 --out "
      "large");
  command.on_run(
      [&options](const Invocation& invocation) { write_simulated_study(options, invocation); });
}

}  // namespace numerus::app
