#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "commands.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/simulate.hpp"
#include "numerus/store/output_folder.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::app {
namespace {

/// 16 GB as doubles.
constexpr double most_values = 2e9;

struct SimulateOptions {
  stats::CohortDesign design;
  std::string format = "connectomes";
  arma::uword frames = 200;
  std::filesystem::path out;
  bool json = false;
  unsigned threads = 0;
};

/// "sub-001" to "sub-150".
std::vector<std::string> numbered(std::string_view prefix, size_t count) {
  std::vector<std::string> names(count);
  for (size_t k = 0; k < count; ++k) {
    names[k] = fmt::format("{}{:0{}}", prefix, k + 1, std::to_string(count).size());
  }
  return names;
}

void check(const SimulateOptions& options, const Invocation& invocation) {
  const bool series = options.format == "timeseries";
  if (invocation.given("volumes") && !series) {
    throw UsageError("[[volumes]] needs [[format timeseries]].");
  }
  const auto nodes = static_cast<double>(options.design.nodes);
  if (options.design.subjects * nodes * (series ? options.frames : nodes / 2) > most_values) {
    throw UsageError("this cohort would hold over two billion numbers. Ask for a smaller one.");
  }
  if (options.format != "stack") return;
  require_memory(sizeof(double) * options.design.subjects * nodes * (nodes - 1) / 2, "this stack");
}

/// Returns the name of the file or folder that holds the data.
std::string write_data(const stats::SimulatedCohort& cohort, const SimulateOptions& options,
                       const std::vector<std::string>& subjects, const OutputFolder& out) {
  ProgressLine progress("Simulating");
  if (options.format == "stack") {
    tables::write_npy(out.file("edges.npy"), cohort.edges(options.threads, progress.callback()));
    return "edges.npy";
  }
  const std::vector<std::string> labels = numbered("node", options.design.nodes);
  const auto write_subject = [&](size_t k, unsigned) {
    const arma::mat values = options.format == "timeseries" ? cohort.time_series(k, options.frames)
                                                            : cohort.connectome(k);
    out.write(fmt::format("{}/{}.tsv", options.format, subjects[k]),
              tables::tsv_text(labels, values));
  };
  parallel_for(subjects.size(), options.threads, write_subject, progress.callback());
  return options.format;
}

Section planted_edges_table(const stats::SimulatedCohort& cohort, arma::uword nodes) {
  Section table = Section::saved_as("planted_edges.tsv", {"node_1", "node_2", "tail"});
  for (arma::uword a = 1, edge = 0; a <= nodes; ++a) {
    for (arma::uword b = a + 1; b <= nodes; ++b) {
      const arma::sword tail = cohort.tails()[edge++];
      if (tail != 0) table.row(a, b, tail > 0 ? "positive" : "negative");
    }
  }
  return table;
}

void simulate_cohort(const SimulateOptions& options, const Invocation& invocation) {
  check(options, invocation);
  const stats::CohortDesign& design = options.design;
  const stats::SimulatedCohort cohort(design);
  Output output(invocation, {options.out, options.json},
                {"scores.tsv", "planted_edges.tsv", "summary.json"});
  output.record_inputs({});
  const std::vector<std::string> subjects = numbered("sub-", design.subjects);
  const std::string data = write_data(cohort, options, subjects, output.folder());
  Result result = {.sections = {Section::saved_as("scores.tsv", {"participant_id", "score"}),
                                planted_edges_table(cohort, design.nodes)}};
  for (size_t k = 0; k < subjects.size(); ++k)
    result.sections[0].row(subjects[k], cohort.scores()[k]);
  const arma::uword planted = arma::accu(cohort.tails() != 0);
  result.summary.value("subjects", design.subjects)
      .value("nodes", design.nodes)
      .value("planted_edges", planted)
      .value("effect", design.effect)
      .value("network_r", cohort.network_r());
  result.prose = {fmt::format(
      "Simulated {} with {}.\nEach of {} has |r| = {} with the score; together they have r = {}.\n"
      "To find them:\n  numerus cpm --{} {} --behavior {} --target score --out results",
      counted(design.subjects, "subject"), counted(design.nodes, "node"),
      counted(planted, "planted edge"), design.effect, fixed(cohort.network_r(), 3),
      options.format == "stack" ? "connectomes" : options.format, shell_quoted(options.out / data),
      shell_quoted(options.out / "scores.tsv"))};
  output.publish(result);
}

}  // namespace

void add_simulate(Command& root) {
  Command& command = root.subcommand("simulate", "Make data with a known answer")
                         .subcommand("cohort", "Simulate a cohort with a planted network");
  auto& options = command.make<SimulateOptions>();
  stats::CohortDesign& design = options.design;
  add_data_folder(command, options.out);
  command.option("subjects", design.subjects, "How many subjects to make").range(1, 100'000);
  command.option("nodes", design.nodes, "How many nodes to make").range(3, 2000);
  command.option("planted", design.planted_edges, "Planted edges, half in each tail")
      .default_text("as many as nodes");
  command
      .option("effect", design.effect,
              "How strongly each planted edge follows the score, as r; 0 gives a null cohort")
      .at_least(0)
      .below(1);
  command
      .option("shared_noise", design.shared_noise,
              "Share of their noise that planted edges have in common")
      .at_least(0)
      .below(1);
  command
      .option("format", options.format,
              "A TSV file per subject, or one .npy stack of subjects x edges")
      .one_of({"connectomes", "timeseries", "stack"});
  command.option("volumes", options.frames, "Length of each time series").range(10, 10'000);
  add_seed(command, design.seed);
  add_threads(command, options.threads);
  add_json(command, options.json);
  command.example("numerus simulate cohort --effect 0.25 --out simulated");
  command.example(
      "numerus simulate cohort --subjects 500 --nodes 120 --format stack --out stacked");
  command.on_run([&options](const Invocation& given) { simulate_cohort(options, given); });
}

}  // namespace numerus::app
