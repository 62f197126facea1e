// numerus fmri run

#include <fmt/format.h>

#include "cli/job_options.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/slurm.hpp"
#include "commands.hpp"
#include "fmri/commands.hpp"
#include "report/fmri/illustrator.hpp"

namespace numerus::app {
namespace {

using cohort::Forecast;

enum class AnalysisLevel { participant, group };

struct RunCommand : cohort::CohortOptions {
  AnalysisLevel level = AnalysisLevel::participant;
  JobOptions jobs;
  bool json = false;
};

std::string state_text(const Forecast& forecast) {
  constexpr std::array words = {"up to date", "to do", "will fail: ", "no scans that match"};
  return words.at(static_cast<std::size_t>(forecast.state)) + forecast.detail;
}

std::string forecast_text(const cohort::CohortJob& job) {
  Section table("", "", SIZE_MAX);
  for (const Forecast& forecast : job.forecast()) {
    table.next_row().text("", "connectome", forecast.name).count("", "runs", forecast.runs);
    if (job.scans().layout == imaging::CohortLayout::raw) {
      table.count("", "with field map", forecast.with_field_map).text("", "T1", forecast.t1);
    } else {
      table.count("", "with mask", forecast.with_mask)
          .count("", "with confounds", forecast.with_confounds);
    }
    table.text("", "state", state_text(forecast));
  }
  return table.table().text();
}

/// Says which connectomes are bound to fail, and refuses to queue a cohort with nothing else to do.
void foresee_failures(const std::vector<Forecast>& forecasts) {
  std::vector<std::string> messages;
  for (const Forecast& forecast : forecasts) {
    if (forecast.state == Forecast::State::will_fail)
      messages.push_back(forecast.name + " " + state_text(forecast));
  }
  print_some(messages);
  if (!messages.empty() &&
      std::ranges::count(forecasts, Forecast::State::to_do, &Forecast::state) == 0)
    throw InputError(
        {.cause = "every connectome that is left to make will fail, so no job was submitted"});
}

/// An array over the cohort's subjects, with memory for its largest scans, and then the group step.
SlurmPlan slurm_plan(const RunCommand& options, Invocation invocation,
                     const cohort::CohortJob& job) {
  // One core inflates a scan while another reads it.
  const unsigned cpus = options.jobs.threads > 0 ? options.jobs.threads : 2;
  const std::size_t largest = job.largest_memory();
  const std::size_t asked = options.limits.memory_bytes;
  const std::size_t for_jobs = asked > 0 ? std::max(asked, largest) : cpus * largest;
  constexpr std::size_t for_program = std::size_t{512} << 20;
  SlurmPlan plan{.name = "numerus-fmri",
                 .shard_command = local_command(invocation),
                 .shards = std::min(job.scans().subjects.size(), options.jobs.array_size),
                 .cpus = cpus,
                 .memory_bytes = for_jobs / 3 * 4 + for_program,
                 .sbatch_args = options.jobs.sbatch_args,
                 .folder = options.out_dir / "logs"};
  invocation.record("LEVEL", {std::string("group")});
  plan.final_command = local_command(invocation);
  return plan;
}

void give_cohort(const RunCommand& options, const Json& summary) {
  give_summary(summary, options.json);
  Capture* const capture = Capture::current;
  if (capture == nullptr) return;
  capture->folder = options.out_dir;
  for (const auto& entry : std::filesystem::directory_iterator(options.out_dir)) {
    if (entry.is_regular_file()) capture->files.push_back(entry.path().filename());
  }
}

void group_level(const RunCommand& options, const Invocation& invocation) {
  for (const char* key : {"shard", "slurm", "dry_run"}) {
    if (invocation.given(key))
      throw UsageError(fmt::format("[[{}]] belongs to the participant level.", key));
  }
  if (!options.participants.empty() || !options.bids_participants.empty() ||
      !options.sessions.empty() || !options.tasks.empty())
    warn("The group step covers all results in the folder, whatever the filters.");
  catch_interrupts();
  const Result group = run_group(options, ReportIllustrator());
  print_group(group, options.out_dir, options.json);
  give_cohort(options, group.json());
}

void run_level(RunCommand& options, const Invocation& invocation) {
  options.raw = options.raw || !options.t1_filters.empty() || options.no_fieldmaps ||
                !options.accepted_fits.empty() || options.preprocess != cohort::PreprocessOptions{};
  options.limits = options.jobs.limits();
  if (!options.jobs.shard.empty()) options.shard = options.jobs.chosen_shard();
  options.invocation = invocation;
  options.tell = warner();
  if (options.level == AnalysisLevel::group) return group_level(options, invocation);
  const ReportIllustrator illustrator;
  const cohort::CohortJob job(options, illustrator);
  if (!options.json) print("{}\n", job.overview());
  print_some(job.scans().notes);
  if (options.jobs.dry_run) {
    print("\n{}", forecast_text(job));
    if (options.jobs.slurm) print("\n{}", describe(slurm_plan(options, invocation, job)));
  } else if (options.jobs.slurm) {
    foresee_failures(job.forecast());
    const SlurmPlan plan = slurm_plan(options, invocation, job);
    (void)describe(plan);  // Refuses bad --sbatch-args before anything is written.
    cohort::CohortFolder(options.out_dir).create(job.scans().root);
    submit_and_print(plan, "group_job", "for the group step", options.json);
  } else {
    const Json summary = participant_level(job, options.out_dir, options.json);
    give_cohort(options, summary);
    refuse_failures(summary);
  }
}

}  // namespace

void add_fmri_run(Command& root) {
  Command& command =
      root.subcommand("run", "Make the connectomes of a raw BIDS, fMRIPrep or HCP cohort");
  auto& options = command.make<RunCommand>();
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
  add_json(command, options.json).excludes("dry_run");

  declare(command, options);
  add_job_options(command, options.jobs);

  command.example(
      "numerus fmri run fmriprep connectomes participant --atlas shen268 --strategy 36P");
  command.example("numerus fmri run fmriprep connectomes group");
  command.example(
      "numerus fmri run bids from-raw participant --atlas shen268 --strategy neuromarker");
  command.example(
      "numerus fmri run hcp from-hcp participant --atlas shen268 --strategy hcp --task rest "
      "--slurm  # needs Slurm");
  command.on_run([&](const Invocation& invocation) { run_level(options, invocation); });
}

}  // namespace numerus::app
