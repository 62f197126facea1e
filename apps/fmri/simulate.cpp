// numerus fmri simulate

#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "commands.hpp"
#include "numerus/cohort/simulate.hpp"
#include "numerus/store/words.hpp"

namespace numerus::app {

namespace {

void write_simulation(const cohort::ScanSimulation& scans, const Destination& destination,
                      const Invocation& invocation) {
  Output output(invocation, destination, {"dataset_description.json", "participants.tsv"});
  output.record_inputs({});
  ProgressLine progress("Scans");
  simulate_scans(scans, output.folder(), progress.callback());
  progress.erase();
  const std::size_t runs = scans.subjects * scans.sessions * scans.runs;
  Result result = {.prose = {fmt::format(
                       "Simulated {} of {} for {} in {}, with atlas.nii.gz and participants.tsv.",
                       counted(runs, "run"), counted(scans.volumes, "volume"),
                       counted(scans.subjects, "subject"), destination.folder.string())}};
  result.summary.value("subjects", scans.subjects).value("runs", runs).value("nodes", scans.nodes);
  output.publish(result);
}

}  // namespace

void add_fmri_simulate(Command& root) {
  Command& command =
      root.subcommand("simulate", "Write a small fMRIPrep-style cohort with a planted network");
  auto& scans = command.make<cohort::ScanSimulation>();
  auto& destination = command.make<Destination>();
  add_data_folder(command, destination.folder);
  declare(command, scans);
  add_json(command, destination.json);
  command.example("numerus fmri simulate --subjects 20 --out scans");
  command.example("numerus fmri simulate --subjects 5 --runs 2 --effect-scale 0 --out no-effect");
  command.on_run(
      [&](const Invocation& invocation) { write_simulation(scans, destination, invocation); });
}

}  // namespace numerus::app
