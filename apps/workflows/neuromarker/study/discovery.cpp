// The cohort that finds the network.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "common/progress.hpp"
#include "numerus/imaging/atlas.hpp"
#include "numerus/stats/anatomy.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"
#include "workflows/cpm/overlap.hpp"
#include "workflows/cpm/shards.hpp"
#include "workflows/cpm/undefined_edges.hpp"
#include "workflows/neuromarker/study/analysis.hpp"

namespace numerus::neuromarker::study {
namespace {

using workflows::CpmInputs;

/// An interrupted test loses no more than this many.
constexpr arma::uword permutations_per_part = 10'000;

/// 1 for each of `labels` that the plan keeps.
arma::uvec kept_nodes(const std::vector<std::string>& labels, const Plan& plan) {
  arma::uvec kept(labels.size(), arma::fill::ones);
  if (plan.nodes.empty()) return kept;
  const std::string remedy =
      "Remove nodes from [model] if the connectomes are of another atlas, or hold only the nodes "
      "that you want.";
  std::vector<long> numbers;
  for (const std::string& label : labels) {
    const std::optional<double> number = tables::parse_number(label);
    if (!number) {
      throw InputError(
          {.cause = fmt::format("nodes picks by number, but a node is called '{}'", label),
           .remedy = remedy});
    }
    numbers.push_back(std::lround(*number));
  }
  std::vector<long> rising = numbers;
  std::ranges::sort(rising);
  try {
    rising = imaging::select_labels(rising, plan.nodes, {});
  } catch (const InputError& error) {
    Problem problem = error.problem();
    if (problem.remedy.empty()) problem.remedy = remedy;
    throw InputError(problem);
  }
  for (std::size_t node = 0; node < numbers.size(); ++node) {
    kept[node] = std::ranges::binary_search(rising, numbers[node]) ? 1 : 0;
  }
  return kept;
}

/// Leaves the inputs as they would be if the connectomes had only the kept nodes.
void renumber_nodes(const arma::uvec& kept, CpmInputs& inputs) {
  std::vector<std::string> labels;
  for (const arma::uword node : arma::uvec(arma::find(kept)))
    labels.push_back(inputs.node_labels[node]);
  inputs.node_labels = labels;
  const arma::uvec place = arma::cumsum(kept);
  inputs.edge_nodes.transform([&](arma::uword node) { return place[node] - 1; });
  const arma::uvec degrees = stats::node_degrees(
      inputs.edge_nodes, arma::regspace<arma::uvec>(0, inputs.edges.n_cols - 1), labels.size());
  inputs.dropped_nodes = arma::conv_to<std::vector<std::size_t>>::from(arma::find(degrees == 0));
  inputs.dropped_edges = labels.size() * (labels.size() - 1) / 2 - inputs.edges.n_cols;
}

/// The plan's table, or else the one that `numerus fmri run` wrote.
void read_kept_nodes(const workflows::CpmInputOptions& options, CpmInputs& inputs) {
  std::string file = options.node_table;
  for (const std::filesystem::path& read : inputs.files) {
    if (file.empty() && read.filename() == "nodes.tsv") file = read;
  }
  if (file.empty()) return;
  inputs.nodes = tables::read_node_table(file, inputs.node_labels, options.network_column);
  inputs.notes.insert(inputs.notes.end(), inputs.nodes.notes.begin(), inputs.nodes.notes.end());
}

template <class Value>
std::string hash_of(const arma::Mat<Value>& values) {
  return tables::hash_bytes(
      {reinterpret_cast<const char*>(values.memptr()), sizeof(Value) * values.n_elem});
}

std::string test_fingerprint(const CpmInputs& inputs, const stats::CpmOptions& model) {
  return fmt::format("{} {} {} {} {} {} {} {}", hash_of(inputs.edges),
                     hash_of(inputs.targets[0].scores), static_cast<int>(model.select),
                     model.thresholds[0], model.standardize_edges, model.permutations, model.seed,
                     inputs.nodes.divisions.empty());
}

}  // namespace

CpmInputs read_discovery(Cohort& cohort, const Plan& plan) {
  const workflows::CpmInputOptions& options = cohort.plan.inputs;
  arma::uvec kept;
  // Nodes go first, so that a cerebellum outside the scan does not count as lost edges.
  const auto defined_edges = [&](const CpmInputs& all) -> arma::uvec {
    kept = kept_nodes(all.node_labels, plan);
    arma::uvec edges = arma::find(kept(all.edge_nodes.col(0)) % kept(all.edge_nodes.col(1)));
    if (edges.is_empty()) throw InputError({.cause = "a connectome needs two or more nodes"});
    if (all.edges.is_finite()) return edges;
    const workflows::Complete complete =
        workflows::find_complete(all.edges.cols(edges), all.edge_nodes.rows(edges), all.subjects,
                                 options.missing, std::nullopt);
    return edges(arma::conv_to<arma::uvec>::from(complete.edges));
  };
  CpmInputs inputs = read_chosen(cohort, [&](const workflows::CpmInputOptions& chosen) {
    return workflows::read_cpm_inputs(chosen, defined_edges);
  });
  workflows::refuse_copies(inputs);
  renumber_nodes(kept, inputs);
  read_kept_nodes(options, inputs);

  inputs.targets = {{cohort.scores[0].name, cohort.analyzed_values(cohort.scores[0])}};
  if (!cohort.motion.empty()) {
    inputs.motion_column = cohort.motion[0].name;
    inputs.motion = cohort.analyzed_values(cohort.motion[0]);
  }
  inputs.dropped_subjects.clear();
  for (const Participant& person : cohort.people) {
    if (person.fate == Fate::analyzed || person.fate == Fate::no_connectome) continue;
    inputs.dropped_subjects.push_back({person.id, person.reason});
  }
  return inputs;
}

void add_permutations(const Plan& plan, const std::filesystem::path& store,
                      std::vector<workflows::CpmAnalysis>& analyses) {
  const CpmInputs& inputs = analyses[0].inputs;
  const workflows::ShardedRun run = {
      .fingerprint = test_fingerprint(inputs, plan.model),
      .count = (plan.model.permutations + permutations_per_part - 1) / permutations_per_part};
  app::ProgressLine progress("Permutations");
  for (std::size_t part = 0; part < run.count; ++part) {
    workflows::CpmSettings settings = {.model = plan.model, .shard = {part + 1, run.count}};
    settings.model.progress = part_of(progress.callback(), part, 1, run.count);
    workflows::run_shard(run, inputs, settings, store);
  }
  workflows::add_shards(run, store, analyses);
}

}  // namespace numerus::neuromarker::study
