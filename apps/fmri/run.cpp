// numerus fmri run

#include "workflows/fmri/cohort/run.hpp"

#include "commands.hpp"

namespace numerus::app {

void add_fmri_run(Command& root) {
  Command& command =
      root.subcommand("run", "Make the connectomes of a raw BIDS, fMRIPrep or HCP cohort");
  auto& options = command.make<CohortOptions>();
  command
      .option("BIDS_DIR", options.bids_dir,
              "Raw BIDS, fMRIPrep's output, or the folder of HCP's subjects")
      .required();
  command.option("OUT_DIR", options.out_dir, "Folder for the results; a second run resumes in it")
      .required();
  command
      .choice("LEVEL", options.level,
              {{"participant", AnalysisLevel::participant}, {"group", AnalysisLevel::group}},
              "participant makes connectomes, group the tables and the report. On a whole cohort, "
              "participant does both")
      .required();
  add_json(command, options.json).excludes("--dry-run");

  command.heading("Which scans");
  auto& spelled_as_in_bids = command.make<std::vector<std::string>>();
  command.option("--participant-label", options.participants, "Subjects, with or without sub-")
      .value_name("LABEL");
  command.option("--participant_label", spelled_as_in_bids, "The same, as BIDS Apps spell it")
      .value_name("LABEL")
      .excludes("--participant-label");
  command.option("--session", options.sessions, "Sessions, such as 1,2 or HCP's REST1")
      .commas()
      .value_name("LABEL");
  command.option("--task", options.tasks, "Tasks, such as rest").commas().value_name("LABEL");
  command.option("--space", options.space, "The template space of the scans")
      .value_name("SPACE")
      .default_text("the atlas's");
  command
      .option("--filter", options.filters, "Any other entity, such as res=2, run=1 or desc=clean")
      .commas()
      .value_name("KEY=VALUE");

  command.heading("Raw scans (any of these passes over fMRIPrep's output in BIDS_DIR)");
  command.flag("--raw", options.raw,
               "Preprocess the raw scans even if there are preprocessed ones");
  add_preprocess_options(command, options.preprocess);
  command
      .option("--t1-filter", options.t1_filters,
              "Which of a subject's T1 scans to use, such as ses=2 or acq=mprage")
      .commas()
      .value_name("KEY=VALUE")
      .default_text("the first of the plainest name");

  add_fmri_options(command, options.fmri);
  add_job_options(command, options.jobs);

  command.example(
      "numerus fmri run fmriprep connectomes participant --atlas shen268 --strategy 36P");
  command.example("numerus fmri run fmriprep connectomes group");
  command.example(
      "numerus fmri run bids from-raw participant --atlas shen268 --strategy neuromarker");
  command.example(
      "numerus fmri run hcp from-hcp participant --atlas shen268 --strategy hcp --task rest "
      "--slurm  # needs Slurm");
  command.on_run([&](const Invocation& invocation) {
    if (!spelled_as_in_bids.empty()) options.participants = spelled_as_in_bids;
    options.raw =
        options.raw || !options.t1_filters.empty() || options.preprocess != PreprocessOptions{};
    run_cohort(options, invocation);
  });
}

}  // namespace numerus::app
