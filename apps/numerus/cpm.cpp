#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "commands.hpp"
#include "common/job_options.hpp"
#include "common/progress.hpp"
#include "common/provenance.hpp"
#include "common/slurm.hpp"
#include "cpm_shared.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/stats/cpm_memory.hpp"
#include "numerus/tables/text.hpp"
#include "workflows/cpm/results.hpp"
#include "workflows/cpm/shards.hpp"
#include "workflows/cpm/wording.hpp"

namespace numerus::app {
namespace {

constexpr double most_repeats = 1000;
// Ridge and tuning cost ten to a hundred times as much for each fold and permutation.
constexpr arma::uword costly_folds = 10;
constexpr arma::uword costly_permutations = 1000;
/// Each shard also reads the cohort and fits the observed scores, which fewer would not repay.
constexpr std::size_t least_permutations_per_shard = 100;

struct CpmCommand {
  workflows::CpmInputOptions inputs;
  workflows::CpmSettings settings;
  std::string folds = "loo";
  std::vector<std::string> models;
  JobOptions jobs;
  std::filesystem::path out;
  bool json = false;
  /// Set where the command is run again to merge its shards.
  std::optional<workflows::ShardedRun> merged;
};

template <class Order>
void keep_distinct(std::vector<double>& values, Order order) {
  std::ranges::sort(values, order);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

/// Settles the defaults that depend on other options, and records them.
void resolve_settings(CpmCommand& options, Invocation& invocation) {
  workflows::CpmSettings& settings = options.settings;
  stats::CpmOptions& model = settings.model;
  model.threads = options.jobs.threads;
  model.joint = std::ranges::count(options.models, "joint") > 0;
  model.ridge = std::ranges::count(options.models, "ridge") > 0;
  if (invocation.given("--ridge-penalty") && !model.ridge)
    throw UsageError("--ridge-penalty needs --models ridge.");
  // Of equally good settings the first wins, and it should be the simplest.
  keep_distinct(model.thresholds, std::less());
  keep_distinct(model.ridge_penalties, std::greater());
  if (model.ridge || model.thresholds.size() > 1) {
    if (!invocation.given("--permutations")) model.permutations = costly_permutations;
    if (!invocation.given("--folds")) options.folds = std::to_string(costly_folds);
    std::ranges::find(invocation.options, "--folds", &ResolvedOption::name)->values = {
        options.folds};
  }
  if (!tables::equal_ignoring_case(options.folds, "loo")) {
    settings.folds =
        detail::parse<arma::uword>({.name = "--folds, unless it is loo,", .low = 2}, options.folds);
  }
  if (settings.repeats > 1 && settings.folds == 0) {
    throw UsageError("--repeats needs --folds K, since only random folds differ between repeats.");
  }
  settings.shard = options.jobs.chosen_shard();
  settings.observed_only = options.merged.has_value();
}

workflows::CpmInputs read_inputs(const CpmCommand& options, const Invocation& invocation,
                                 bool outline = false) {
  workflows::CpmInputOptions cohort = options.inputs;
  cohort.outline = outline;
  // A login node that only plans the run need not hold all of it.
  if (!options.jobs.slurm)
    cohort.working_bytes_per_value = workflows::working_bytes_per_value(options.settings.model);
  return read_cohort(cohort, options.settings.model, invocation,
                     [](const auto& reading) { return workflows::read_cpm_inputs(reading); });
}

double edge_bytes(const workflows::CpmInputs& inputs) {
  return 1.0 * sizeof(double) * inputs.subjects.size() * inputs.edges.n_cols;
}

/// The memory that speeds up many small folds, or zero where none would.
double small_fold_bytes(const CpmCommand& options, const workflows::CpmInputs& inputs) {
  constexpr std::size_t many_folds = 100;
  const std::size_t groups = inputs.groups.levels.size();
  const std::size_t folds = groups > 0 ? groups : inputs.subjects.size();
  if (options.settings.folds > 0 || !inputs.folds.codes.is_empty() || folds < many_folds ||
      (groups == 0 && inputs.confounds.empty()))
    return 0;
  return stats::fold_table_bytes(inputs.edges.n_cols, folds, inputs.confound_values.n_cols);
}

void warn_if_slow(const CpmCommand& options, const workflows::CpmInputs& inputs) {
  constexpr double gigabyte = 1 << 30;
  const double tables = small_fold_bytes(options, inputs);
  // The edges' order and packed copy come first, with the threads and a batch of scores.
  const double lacking = tables + edge_bytes(inputs) + gigabyte / 2 - available_memory();
  if (tables < gigabyte / 10 || lacking <= 0) return;
  fmt::print(stderr,
             "Memory is short, so this may be very slow. Use --folds 10, or {:.1f} GB more.\n",
             lacking / gigabyte + 0.05);
}

/// For the options that leave the results to a later merge.
workflows::CpmInputs read_shared_inputs(const CpmCommand& options, const Invocation& invocation) {
  workflows::CpmInputs inputs = read_inputs(options, invocation, options.jobs.slurm);
  for (const std::filesystem::path& file : inputs.files) {
    if (!std::filesystem::is_regular_file(file))
      throw UsageError("shards read their inputs again, so each must be a file.");
  }
  // Where the login node has room, faults in the edges are found before the queue.
  if (options.jobs.slurm && 2 * edge_bytes(inputs) < available_memory())
    inputs = read_inputs(options, invocation);
  return inputs;
}

workflows::ShardedRun sharded_run(const CpmCommand& options, const Invocation& invocation,
                                  const workflows::CpmInputs& inputs, std::size_t count) {
  workflows::ShardedRun run = {
      local_command(invocation), std::filesystem::current_path(),
      workflows::run_fingerprint(provenance(invocation, inputs.files, options.jobs.threads)),
      count};
  run.arguments[0] = "numerus";
  return run;
}

void run_one_shard(CpmCommand& options, const Invocation& invocation) {
  const workflows::CpmInputs inputs = read_shared_inputs(options, invocation);
  const auto [number, count] = options.settings.shard;
  const workflows::ShardedRun run = sharded_run(options, invocation, inputs, count);
  warn_if_slow(options, inputs);
  ProgressLine progress("Permutations");
  options.settings.model.progress = progress.callback();
  const bool ran = workflows::run_shard(run, inputs, options.settings, options.out);
  progress.erase();
  if (options.json)
    return fmt::print("{}", json_text({{"shard", number}, {"shards", count}, {"ran", ran}}));
  fmt::print("Shard {} of {} {}. When all are, run: numerus cpm merge {}\n", number, count,
             ran ? "is done" : "was done already", shell_quoted(options.out));
}

SlurmPlan cpm_slurm_plan(const CpmCommand& options, const Invocation& invocation,
                         const workflows::CpmInputs& inputs) {
  const std::size_t permutations =
      workflows::with_inputs(options.settings.model, inputs).permutations;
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
                    .folder = options.out / "logs"};
  plan.final_command = {plan.shard_command[0], "cpm", "merge",
                        std::filesystem::absolute(options.out)};
  return plan;
}

void plan_run(const CpmCommand& options, const Invocation& invocation) {
  const workflows::CpmInputs inputs = read_shared_inputs(options, invocation);
  const SlurmPlan plan = cpm_slurm_plan(options, invocation, inputs);
  const std::string scripts = options.jobs.slurm ? describe(plan) : "";
  if (options.jobs.dry_run && options.json) {
    return fmt::print("{}", json_text({{"subjects", inputs.people()},
                                       {"edges", inputs.edges.n_cols},
                                       {"dropped", workflows::dropped_json(inputs)},
                                       {"slurm", scripts}}));
  }
  if (options.jobs.dry_run) {
    fmt::print("{}, {}\n", workflows::cohort_size(inputs), counted(inputs.edges.n_cols, "edge"));
    for (const std::string& sentence : workflows::data_notes(inputs)) fmt::print("{}\n", sentence);
    return fmt::print("{}", scripts);
  }
  workflows::announce_shards(sharded_run(options, invocation, inputs, plan.shards), options.out);
  const SlurmJobs jobs = submit(plan);
  if (options.json) {
    return fmt::print("{}", json_text({{"array_job", jobs.array_id},
                                       {"merge_job", jobs.final_id},
                                       {"tasks", plan.shards}}));
  }
  fmt::print("Submitted job {}, an array of {}, and job {} to merge them.\nLogs: {}\n",
             jobs.array_id, counted(plan.shards, "task"), jobs.final_id, plan.folder.string());
}

void run_whole(CpmCommand& options, const Invocation& invocation) {
  CpmOutput output(invocation, options.out, options.json, workflows::cpm_file_names());
  const workflows::CpmInputs inputs = read_inputs(options, invocation);
  const Json& origin = output.record_inputs(inputs.files, options.jobs.threads);
  if (options.merged && workflows::run_fingerprint(origin) != options.merged->fingerprint) {
    throw InputError(
        {.file = options.out,
         .cause = "an input or the version of Numerus has changed since the shards ran",
         .remedy = "Run the shards again."});
  }
  warn_if_slow(options, inputs);
  ProgressLine progress(options.merged ? "Fitting" : "Permutations");
  options.settings.model.progress = progress.callback();
  std::vector<workflows::CpmAnalysis> analyses = workflows::analyze_cpm(inputs, options.settings);
  progress.erase();
  if (options.merged) workflows::add_shards(*options.merged, options.out, analyses);
  output.publish(analyses);
}

void run_cpm(CpmCommand& options, Invocation invocation) {
  resolve_settings(options, invocation);
  const bool in_parts = options.jobs.slurm || !options.jobs.shard.empty();
  if (in_parts && options.out.empty())
    throw UsageError("--shard and --slurm need --out, where the shards meet.");
  if (invocation.given("--memory") && !options.jobs.slurm)
    throw UsageError("--memory is what each Slurm task asks for, so it needs --slurm.");
  if (options.jobs.slurm || options.jobs.dry_run) return plan_run(options, invocation);
  if (in_parts) return run_one_shard(options, invocation);
  run_whole(options, invocation);
}

void add_model_options(Command& command, CpmCommand& options) {
  using stats::Correlation;
  stats::CpmOptions& model = options.settings.model;
  command.heading("Model and test");
  command.choice("--select", model.select,
                 {{"spearman", Correlation::spearman}, {"pearson", Correlation::pearson}},
                 "The correlation that chooses edges");
  command
      .option("--threshold", model.thresholds,
              "Two-sided p below which an edge is chosen; each training fold picks from a list")
      .commas()
      .above(0)
      .below(1)
      .value_name("P");
  command.flag("--standardize-edges", model.standardize_edges,
               "Sum z-scores of edges, made on each training fold");
  command
      .option("--models", options.models,
              "Add joint (a slope for each tail), ridge or both. Ridge, or a list of thresholds, "
              "defaults to 10 folds and 1,000 permutations")
      .commas()
      .one_of({"joint", "ridge"})
      .value_name("MODEL");
  command
      .option("--ridge-penalty", model.ridge_penalties,
              "For each chosen edge; each training fold picks from a list")
      .commas()
      .above(0)
      .value_name("NUMBER");
  command.option("--folds", options.folds, "Leave one subject or group out, or K random folds")
      .value_name("loo|K");
  command.option("--repeats", options.settings.repeats, "Random splits into K folds")
      .range(1, most_repeats);
  command.option("--fold-column", options.inputs.fold_column, "Take the folds from this column")
      .value_name("COLUMN")
      .excludes("--folds")
      .excludes("--repeats");
  add_permutation_options(command, options.inputs, model);
  command.heading("Anatomy");
  command
      .option("--node-table", options.inputs.node_table,
              "Each node's label, hemisphere, lobe, network, x, y and z")
      .value_name("FILE")
      .default_text("the cohort's nodes.tsv");
  command
      .option("--network-column", options.inputs.network_column,
              "The node table's column of networks")
      .value_name("COLUMN");
  command.flag("--test-edges", model.test_edges,
               "Give each edge a family-wise p, as a node table does");
}

CpmCommand& add_cpm_options(Command& command) {
  auto& options = command.make<CpmCommand>();
  add_connectome_options(command, options.inputs);
  command.option("--max-missing-nodes", options.inputs.max_missing_nodes,
                 "First leave out subjects who lack more nodes than this");
  add_score_options(command, options.inputs);
  add_model_options(command, options);
  command.heading("Output");
  add_out(command, options.out);
  add_json(command, options.json);
  add_job_options(command, options.jobs,
                  {"With --slurm, the memory of each task, such as 8G", "an estimate"});
  return options;
}

struct MergeCommand {
  std::filesystem::path folder;
  unsigned threads = 0;
  bool json = false;
};

/// Runs the shards' own command for the observed scores alone, and takes the rest from them.
void run_merge(const MergeCommand& merge) {
  if (merge.folder.empty()) throw UsageError("name the folder that the shards had as --out.");
  const std::filesystem::path out = std::filesystem::absolute(merge.folder);
  const workflows::ShardedRun run = workflows::find_sharded_run(merge.folder);
  // On another machine that folder may be gone, and the inputs are then sought from here.
  if (std::filesystem::is_directory(run.directory)) std::filesystem::current_path(run.directory);
  Command root("numerus", "");
  Command& command = root.subcommand("cpm", "");
  CpmCommand& options = add_cpm_options(command);
  command.on_run([&](const Invocation& invocation) {
    options.merged = run;
    options.out = out;
    options.json = merge.json;
    options.jobs = {.threads = merge.threads};
    Invocation whole = invocation;
    resolve_settings(options, whole);
    run_whole(options, whole);
  });
  run_command(root, run.arguments);
}

void add_cpm_merge(Command& cpm) {
  Command& command =
      cpm.subcommand("merge", "Join the shards of a test into the results of one run");
  auto& options = command.make<MergeCommand>();
  command.option("DIR", options.folder, "The folder that the shards had as --out");
  command.option("--out", options.folder, "The same as DIR").value_name("DIR").excludes("DIR");
  add_json(command, options.json);
  add_threads(command, options.threads);
  command.example("numerus cpm --connectomes cohort --target iq --out split --shard 1/2");
  command.example("numerus cpm --connectomes cohort --target iq --out split --shard 2/2");
  command.example("numerus cpm merge split");
  command.on_run([&options](const Invocation&) { run_merge(options); });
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
