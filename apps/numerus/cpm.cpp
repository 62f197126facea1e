#include <optional>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "common/progress.hpp"
#include "common/provenance.hpp"
#include "common/table_options.hpp"
#include "numerus/tables/text.hpp"
#include "workflows/cpm/analysis.hpp"
#include "workflows/cpm/wording.hpp"

namespace numerus::app {
namespace {

constexpr double most_permutations = 1e7;
constexpr double most_repeats = 1000;

struct CpmCommand {
  workflows::CpmInputOptions inputs;
  workflows::CpmSettings settings;
  std::string folds = "loo";
  std::filesystem::path out;
  bool json = false;
};

/// Zero for leave-one-out.
arma::uword fold_count(const std::string& text) {
  if (tables::equal_ignoring_case(text, "loo")) return 0;
  return detail::parse<arma::uword>({.name = "--folds, unless it is loo,", .low = 2}, text);
}

workflows::CpmInputs read_inputs(workflows::CpmInputOptions options, unsigned threads) {
  ProgressLine progress("Reading");
  options.threads = threads;
  options.progress = progress.callback();
  return workflows::read_cpm_inputs(options);
}

workflows::CpmAnalysis analyze(workflows::CpmInputs inputs, workflows::CpmSettings settings) {
  ProgressLine progress("Permutations");
  settings.model.progress = progress.callback();
  return workflows::analyze_cpm(std::move(inputs), settings);
}

void write_results(const workflows::CpmAnalysis& analysis, const Invocation& invocation,
                   const std::string& summary, OutputFolder& out) {
  workflows::write_cpm_files(analysis, out);
  out.write("summary.json", summary);
  Report report(fmt::format("Predicting {} from connectomes", target_name(analysis.inputs)),
                workflows::cpm_overview(analysis));
  workflows::add_cpm_sections(analysis, report);
  report.methods(workflows::cpm_methods(analysis)).command(invocation).write(out);
  out.commit();
}

void run_cpm(CpmCommand& options, const Invocation& invocation) {
  workflows::CpmSettings& settings = options.settings;
  if (options.inputs.connectomes.empty() && options.inputs.timeseries.empty()) {
    throw UsageError("--connectomes or --timeseries is required.");
  }
  settings.folds = fold_count(options.folds);
  if (settings.repeats > 1 && settings.folds == 0) {
    throw UsageError("--repeats needs --folds K, since only random folds differ between repeats.");
  }
  std::optional<OutputFolder> out;
  if (!options.out.empty()) {
    OutputOptions output{.command = invocation.command, .names = {"summary.json", "report.html"}};
    for (const char* name : workflows::cpm_file_names) output.names.emplace_back(name);
    for (const std::string& name : workflows::cpm_figure_names()) {
      output.names.emplace_back("figures/" + name + ".svg");
    }
    out.emplace(options.out, output);
  }

  workflows::CpmInputs inputs = read_inputs(options.inputs, settings.model.threads);
  const arma::uword listed = inputs.permutations.n_cols;
  if (listed > 0 && invocation.given("--permutations") && listed != settings.model.permutations) {
    throw UsageError(fmt::format("--permutations is {}, but --permutation-file lists {}.",
                                 settings.model.permutations, listed));
  }
  if (out) out->protect(inputs.files);
  // Hashed now, so that a file edited during a long run is not recorded in its new state.
  Json origin;
  if (out || options.json) origin = provenance(invocation, inputs.files, settings.model.threads);

  const workflows::CpmAnalysis analysis = analyze(std::move(inputs), settings);
  Json summary = workflows::cpm_summary(analysis);
  origin["options"]["permutations"] = analysis.permutations();
  if (!options.inputs.fold_column.empty()) origin["options"]["folds"] = nullptr;
  summary["provenance"] = std::move(origin);
  const std::string summary_text = json_text(summary);
  if (out) write_results(analysis, invocation, summary_text, *out);
  if (options.json) return fmt::print("{}", summary_text);
  fmt::print("{}", workflows::cpm_text(analysis));
  if (out) fmt::print("\nReport: {}\n", (options.out / "report.html").string());
}

void add_connectome_options(Command& command, workflows::CpmInputOptions& inputs) {
  using tables::Fisher;
  using tables::Layout;
  using workflows::MissingEdges;
  command.heading("Connectomes");
  command
      .option("--connectomes", inputs.connectomes,
              "A folder or files of one matrix each, or one stack (.npy, file.mat:variable)")
      .value_name("PATH")
      .excludes("--timeseries");
  command.option("--timeseries", inputs.timeseries, "A folder or files of frames x nodes each")
      .value_name("PATH");
  command
      .choice("--layout", inputs.layout,
              {{"auto", Layout::automatic},
               {"nodes-nodes-subjects", Layout::nodes_nodes_subjects},
               {"subjects-nodes-nodes", Layout::subjects_nodes_nodes},
               {"subjects-by-edges", Layout::subjects_by_edges},
               {"edges-by-subjects", Layout::edges_by_subjects},
               {"frames-by-nodes", Layout::frames_by_nodes},
               {"nodes-by-frames", Layout::nodes_by_frames}},
              "Settles an ambiguous shape: nodes-nodes-subjects, subjects-nodes-nodes, "
              "subjects-by-edges, edges-by-subjects, frames-by-nodes or nodes-by-frames")
      .value_name("AXES");
  command.choice("--fisher", inputs.fisher,
                 {{"auto", Fisher::automatic}, {"yes", Fisher::yes}, {"no", Fisher::no}},
                 "Take r to Fisher z; auto does so for correlation matrices");
  command.option("--subjects", inputs.subjects, "The IDs of a stack's subjects, in order")
      .value_name("FILE");
  command.option("--id-pattern", inputs.id_pattern, "Finds the ID in each path")
      .value_name("REGEX");
  command.option("--session", inputs.session, "Which of a subject's several connectomes to use")
      .value_name("LABEL|average");
  command.option("--filter", inputs.filters, "Keep files with this BIDS entity, such as task=rest")
      .value_name("KEY=VALUE");
  command.choice(
      "--missing", inputs.missing,
      {{"drop-edges", MissingEdges::drop_edges}, {"drop-subjects", MissingEdges::drop_subjects}},
      "What to give up where an edge is undefined");
  command.option("--max-missing-nodes", inputs.max_missing_nodes,
                 "First leave out subjects who lack more nodes than this");
}

void add_model_options(Command& command, CpmCommand& options) {
  using stats::Correlation;
  stats::CpmOptions& model = options.settings.model;
  command.heading("Model and test");
  command.choice("--select", model.select,
                 {{"spearman", Correlation::spearman}, {"pearson", Correlation::pearson}},
                 "The correlation that chooses edges");
  command.option("--threshold", model.threshold, "Two-sided p below which an edge is chosen")
      .above(0)
      .below(1)
      .value_name("P");
  command.flag("--standardize-edges", model.standardize_edges,
               "Sum z-scores of edges, made on each training fold");
  command.option("--folds", options.folds, "Leave one out, or K random folds").value_name("loo|K");
  command.option("--repeats", options.settings.repeats, "Random splits into K folds")
      .range(1, most_repeats);
  command.option("--fold-column", options.inputs.fold_column, "Take the folds from this column")
      .value_name("COLUMN")
      .excludes("--folds")
      .excludes("--repeats");
  command.option("--permutations", model.permutations, "Each refits every fold; 0 skips the test")
      .range(0, most_permutations);
  command
      .option("--permutation-file", options.inputs.permutation_file,
              "One permutation a line, counted from 1, in place of random ones")
      .value_name("FILE");
  add_seed(command, model.seed);
}

}  // namespace

void add_cpm(Command& root) {
  Command& command =
      root.subcommand("cpm", "Predict a score from connectomes, and test it by permutation");
  auto& options = command.make<CpmCommand>();
  add_connectome_options(command, options.inputs);
  command.heading("Scores");
  command.option("--behavior", options.inputs.behavior, "The table of scores").value_name("FILE");
  command.option("--target", options.inputs.target, "The score to predict").value_name("COLUMN");
  add_table_options(command, options.inputs.table);
  add_model_options(command, options);
  command.heading("Output");
  add_out(command, options.out);
  add_json(command, options.json);
  add_threads(command, options.settings.model.threads);
  command.example(
      "numerus cpm --timeseries nyu --behavior phenotypes.csv --id FILE_ID --target AGE --out age");
  command.example(
      "numerus cpm --connectomes data.mat:all_mats --behavior data.mat:all_behav --folds 10 --out "
      "w");
  command.on_run([&options](const Invocation& given) { run_cpm(options, given); });
}

}  // namespace numerus::app
