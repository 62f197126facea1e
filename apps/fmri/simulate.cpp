// numerus fmri simulate

#include "workflows/fmri/simulate.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "common/progress.hpp"
#include "common/provenance.hpp"
#include "common/text.hpp"

namespace numerus::app {

namespace {

struct SimulateOptions {
  ScanSimulation cohort;
  std::filesystem::path out;
  bool json = false;
};

void write_simulation(const SimulateOptions& options, const Invocation& invocation) {
  const ScanSimulation& cohort = options.cohort;
  if (!std::ranges::all_of(cohort.space, [](unsigned char c) { return std::isalnum(c) != 0; }))
    throw UsageError("--space goes into file names, and takes only letters and digits.");
  OutputFolder out(options.out, {.command = invocation.command,
                                 .names = {"dataset_description.json", "participants.tsv"}});
  ProgressLine progress("Scans");
  simulate_scans(cohort, out, progress.callback());
  progress.erase();
  const std::size_t scans = cohort.subjects * cohort.sessions * cohort.runs;
  const std::string summary = json_text({{"subjects", cohort.subjects},
                                         {"runs", scans},
                                         {"nodes", cohort.nodes},
                                         {"provenance", provenance(invocation, {})}});
  out.write("summary.json", summary);
  out.commit();
  if (options.json) return fmt::print("{}", summary);
  fmt::print("Simulated {} of {} for {} in {}, with atlas.nii.gz and participants.tsv.\n",
             counted(scans, "run"), counted(cohort.volumes, "volume"),
             counted(cohort.subjects, "subject"), options.out.string());
}

}  // namespace

void add_fmri_simulate(Command& root) {
  Command& command =
      root.subcommand("simulate", "Write a small fMRIPrep-style cohort with a planted network");
  auto& options = command.make<SimulateOptions>();
  ScanSimulation& cohort = options.cohort;
  add_out(command, options.out).required();
  command.option("--subjects", cohort.subjects, "How many subjects to make").range(1, 100000);
  command.option("--sessions", cohort.sessions, "Sessions of each").range(1, 100);
  command.option("--runs", cohort.runs, "Runs in each session").range(1, 100);
  command.option("--volumes", cohort.volumes, "Volumes in each run").range(20, 10000);
  command.option("--tr", cohort.tr_seconds, "The repetition time")
      .range(0.3, 5)
      .value_name("SECONDS");
  command.option("--nodes", cohort.nodes, "How many nodes to make, an even number").range(20, 2000);
  command.option("--voxel-size", cohort.voxel_mm, "Side of a voxel").range(2, 20).value_name("MM");
  command.option("--space", cohort.space, "The template space that the files name")
      .value_name("SPACE");
  command.option("--effect-scale", cohort.effect, "Multiplies the planted effect; 0 plants nothing")
      .range(0, 3);
  add_seed(command, cohort.seed);
  add_threads(command, cohort.threads);
  add_json(command, options.json);
  command.example("numerus fmri simulate --subjects 20 --out scans");
  command.example("numerus fmri simulate --subjects 5 --runs 2 --effect-scale 0 --out no-effect");
  command.on_run(
      [&options](const Invocation& invocation) { write_simulation(options, invocation); });
}

}  // namespace numerus::app
