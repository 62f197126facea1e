#include <algorithm>

#include <fmt/format.h>

#include "cli/job_options.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/slurm.hpp"
#include "commands.hpp"
#include "numerus/analysis/cpm_shards.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/stats/cpm_memory.hpp"
#include "report/analyses.hpp"

namespace numerus::app {
namespace {

using namespace analysis;

/// Each shard also reads the cohort and fits the observed scores, which fewer would not repay.
constexpr std::size_t least_permutations_per_shard = 100;

struct CpmCommand : CpmOptions {
  JobOptions jobs;
  Destination destination;
};

template <class Options>
Dataset read_with_progress(Options options, const auto&... more) {
  ProgressLine progress("Reading");
  options.data.progress = progress.callback();
  return read_dataset(options, more...);
}

double edge_bytes(const Dataset& inputs) {
  return 1.0 * sizeof(double) * inputs.subjects.size() * inputs.edges.n_cols;
}

/// The memory that speeds up many small folds, or zero where none would.
double small_fold_bytes(const CpmCommand& options, const Dataset& inputs) {
  constexpr std::size_t many_folds = 100;
  const std::size_t groups = inputs.groups.levels.size();
  const std::size_t folds = groups > 0 ? groups : inputs.subjects.size();
  if (fold_count(options.folds, options.model) > 0 || !inputs.folds.codes.is_empty() ||
      folds < many_folds || (groups == 0 && inputs.confounds.empty()))
    return 0;
  return stats::fold_table_bytes(inputs.edges.n_cols, folds, inputs.confound_values.n_cols);
}

void warn_if_slow(const CpmCommand& options, const Dataset& inputs) {
  constexpr double gigabyte = 1 << 30;
  const double tables = small_fold_bytes(options, inputs);
  // The edges' order and packed copy come first, with the threads and a batch of scores.
  const double lacking = tables + edge_bytes(inputs) + gigabyte / 2 - available_memory();
  if (tables < gigabyte / 10 || lacking <= 0) return;
  fmt::print(stderr,
             "Memory is short, so this may be very slow. Use --folds 10, or {:.1f} GB more.\n",
             lacking / gigabyte + 0.05);
}

ShardedRun sharded_run(const CpmCommand& options, const Invocation& invocation,
                       const Dataset& inputs, std::size_t count) {
  ShardedRun run = plan_shards(options, inputs, count);
  run.arguments = local_command(invocation);
  run.arguments[0] = "numerus";
  return run;
}

/// Faults in the edges are found before the queue, where the login node has room for them.
Dataset read_for_slurm(const CpmCommand& options) {
  Dataset inputs = outline_dataset(options.data);
  return 2 * edge_bytes(inputs) < available_memory() ? read_dataset(options.data) : inputs;
}

void run_one_shard(CpmCommand& options, const Invocation& invocation) {
  const Dataset inputs = read_with_progress<CpmOptions>(options);
  const auto [number, count] = options.jobs.chosen_shard();
  const ShardedRun run = sharded_run(options, invocation, inputs, count);
  warn_if_slow(options, inputs);
  ProgressLine progress("Permutations");
  options.test.progress = progress.callback();
  const bool ran = run_shard(run, number, inputs, options, options.destination.folder);
  progress.erase();
  if (options.destination.json)
    return fmt::print("{}", json_text({{"shard", number}, {"shards", count}, {"ran", ran}}));
  fmt::print("Shard {} of {} {}. When all are, run: numerus cpm merge {}\n", number, count,
             ran ? "is done" : "was done already", shell_quoted(options.destination.folder));
}

SlurmPlan cpm_slurm_plan(const CpmCommand& options, const Invocation& invocation,
                         const Dataset& inputs) {
  const std::size_t permutations = engine_options(inputs, options.model, options.test).permutations;
  const std::size_t asked = options.jobs.limits().memory_bytes;
  // The edges, their order and their packed copy; tuning holds a training set of each too.
  const auto likely = static_cast<std::size_t>(6 * edge_bytes(inputs) + (1 << 30) +
                                               small_fold_bytes(options, inputs));
  SlurmPlan plan = {.name = "numerus-cpm",
                    .shard_command = local_command(invocation),
                    .shards = std::clamp<std::size_t>(permutations / least_permutations_per_shard,
                                                      1, options.jobs.array_size),
                    .cpus = options.jobs.threads > 0 ? options.jobs.threads : 2,
                    .memory_bytes = asked > 0 ? asked : likely,
                    .sbatch_args = options.jobs.sbatch_args,
                    .folder = options.destination.folder / "logs"};
  plan.final_command = {plan.shard_command[0], "cpm", "merge",
                        std::filesystem::absolute(options.destination.folder)};
  return plan;
}

void plan_run(const CpmCommand& options, const Invocation& invocation) {
  const Dataset inputs =
      options.jobs.slurm ? read_for_slurm(options) : read_with_progress<CpmOptions>(options);
  const SlurmPlan plan = cpm_slurm_plan(options, invocation, inputs);
  const std::string scripts = options.jobs.slurm ? describe(plan) : "";
  if (options.jobs.dry_run && options.destination.json) {
    return fmt::print("{}", json_text({{"subjects", inputs.people()},
                                       {"edges", inputs.edges.n_cols},
                                       {"dropped", dropped_json(inputs)},
                                       {"slurm", scripts}}));
  }
  if (options.jobs.dry_run) {
    fmt::print("{}, {}\n", cohort_size(inputs), counted(inputs.edges.n_cols, "edge"));
    return fmt::print(
        "{}{}", Result{.prose = exclusion_notes(inputs), .notes = inputs.notes}.text(), scripts);
  }
  announce_shards(sharded_run(options, invocation, inputs, plan.shards),
                  options.destination.folder);
  submit_and_print(plan, "merge_job", "to merge them", options.destination.json);
}

/// With `merged`, takes the permutations from its shards.
void run_whole(CpmCommand& options, const Invocation& invocation,
               const ShardedRun* merged = nullptr) {
  Output output(invocation, options.destination, cpm_file_names());
  const Dataset inputs = read_with_progress<CpmOptions>(options);
  record_settings(options, inputs, output.invocation());
  for (Json& input : output.record_inputs(inputs.files, options.test.threads)["inputs"])
    input["file"] = without_base(input["file"], options.data.base);
  warn_if_slow(options, inputs);
  ProgressLine progress(merged != nullptr ? "Fitting" : "Permutations");
  options.test.progress = progress.callback();
  const std::vector<CpmEvaluation> analyses =
      merged != nullptr ? merge_shards(*merged, inputs, options, options.destination.folder)
                        : evaluate_cpm(inputs, options.model, options.folds, options.test);
  progress.erase();
  output.publish(describe_cpm(analyses, output.has_folder()),
                 [&](const OutputFolder& out) { write_cpm_reports(analyses, invocation, out); });
}

void run_cpm(CpmCommand& options, const Invocation& invocation) {
  options.test.threads = options.data.threads = options.jobs.threads;

  const bool in_parts = options.jobs.slurm || !options.jobs.shard.empty();
  if (in_parts && options.destination.folder.empty())
    throw UsageError("--shard and --slurm need --out, where the shards meet.");
  if (invocation.given("memory") && !options.jobs.slurm)
    throw UsageError("--memory is what each Slurm task asks for, so it needs --slurm.");
  if (options.jobs.slurm || options.jobs.dry_run) return plan_run(options, invocation);
  if (in_parts) return run_one_shard(options, invocation);
  run_whole(options, invocation);
}

CpmCommand& add_cpm_options(Command& command) {
  auto& options = command.make<CpmCommand>();
  declare(command, options);
  command.heading("Output");
  add_out(command, options.destination.folder);
  add_json(command, options.destination.json);
  add_job_options(command, options.jobs,
                  {"With --slurm, the memory of each task, such as 8G", "an estimate"});
  return options;
}

void run_apply(ApplyOptions& options, const Destination& destination,
               const Invocation& invocation) {
  const CpmModel model = read_model(options);
  Output output(invocation, destination,
                {"summary.json", "report.html", "predictions.tsv", "matches.tsv"});
  const Dataset inputs = read_with_progress(options, model);
  record_settings({.test = options.test}, inputs, output.invocation());
  Json& origin = output.record_inputs(inputs.files, options.test.threads);
  if (inputs.targets.empty()) {
    const Predictions found = describe_predictions(model, inputs);
    return output.publish_with(found, [&] { return predictions_report(found, model, inputs); });
  }
  ProgressLine progress("Permutations");
  options.test.progress = progress.callback();
  const std::vector<CpmTransfer> analyses = test_model(model, inputs, options.test);
  origin["options"]["permutations"] = analyses[0].permutations();
  progress.erase();
  output.publish(describe_cpm(analyses, output.has_folder()),
                 [&](const OutputFolder& out) { write_cpm_reports(analyses, invocation, out); });
}

void add_cpm_apply(Command& cpm) {
  Command& command =
      cpm.subcommand("apply", "Predict a new cohort from a saved model or an edge mask");
  auto& options = command.make<ApplyOptions>();
  auto& destination = command.make<Destination>();
  declare(command, options);
  command.heading("Output");
  add_out(command, destination.folder);
  add_json(command, destination.json);
  add_threads(command, options.test.threads);
  command.example(
      "numerus cpm apply --model age/model.json --timeseries abide/usm --behavior "
      "abide/phenotypes.csv --id "
      "FILE_ID --out usm-age");
  command.example(
      "numerus cpm apply --model pos_mask.txt --negative-mask neg_mask.txt --connectomes cohort");
  command.on_run([&](const Invocation& given) { run_apply(options, destination, given); });
}

void run_merge(const Destination& destination, unsigned threads) {
  if (destination.folder.empty()) throw UsageError("name the folder that the shards had as --out.");
  const ShardedRun run = find_sharded_run(destination.folder);
  Command whole("numerus cpm", "");
  CpmCommand& options = add_cpm_options(whole);
  restore_options(run, whole);
  options.destination.folder = destination.folder;
  const Invocation invocation = {"numerus cpm", run.arguments, whole.resolved()};
  options.destination.json = destination.json;
  options.test.threads = threads;
  options.data.base = run.base();
  restore_options(run, whole, run.base());
  run_whole(options, invocation, &run);
}

void add_cpm_merge(Command& cpm) {
  Command& command =
      cpm.subcommand("merge", "Join the shards of a test into the results of one run");
  auto& destination = command.make<Destination>();
  auto& threads = command.make<unsigned>();
  command.option("DIR", destination.folder, "The folder that the shards had as --out");
  command.option("out", destination.folder, "The same as DIR", "DIR").excludes("DIR");
  add_json(command, destination.json);
  add_threads(command, threads);
  command.example("numerus cpm --connectomes cohort --target iq --out split --shard 1/2");
  command.example("numerus cpm --connectomes cohort --target iq --out split --shard 2/2");
  command.example("numerus cpm merge split");
  command.on_run([&](const Invocation&) { run_merge(destination, threads); });
}

}  // namespace

void add_cpm(Command& root) {
  Command& command =
      root.subcommand("cpm", "Predict a score from connectomes, and test it by permutation");
  CpmCommand& options = add_cpm_options(command);
  add_cpm_apply(command);
  add_cpm_merge(command);
  command.example(
      "numerus cpm --timeseries abide/nyu --behavior abide/phenotypes.csv --id FILE_ID --target "
      "AGE_AT_SCAN --out age");
  command.example(
      "numerus cpm --connectomes data.mat:all_mats --behavior data.mat:all_behav --folds 10");
  command.example(
      "numerus cpm --connectomes cohort --target iq --confounds mean_fd,sex --group family --out "
      "iq");
  command.on_run([&options](const Invocation& given) { run_cpm(options, given); });
}

}  // namespace numerus::app
