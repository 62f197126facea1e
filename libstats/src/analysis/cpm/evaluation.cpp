#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "analysis/cpm/parts.hpp"

namespace numerus::analysis {
namespace {

arma::uvec strata_of(const Dataset& inputs, const Target& target) {
  arma::uvec strata = inputs.sites.codes;
  if (target.classes.empty()) return strata;
  // Classes vary slowest, so that each is dealt evenly over all its sites.
  strata.resize(target.scores.n_elem);
  return strata + (target.scores == target.scores.max()) * (strata.max() + 1);
}

/// The nodes to leave out so that the rest have all their edges. The one that lacks most goes
/// first.
std::vector<std::size_t> incomplete_nodes(const Dataset& inputs) {
  const std::size_t nodes = inputs.node_labels.size();
  arma::umat lacks = 1 - arma::eye<arma::umat>(nodes, nodes);
  inputs.edge_nodes.each_row(
      [&](const arma::urowvec& ends) { lacks(ends[0], ends[1]) = lacks(ends[1], ends[0]) = 0; });
  std::vector<std::size_t> dropped;
  for (arma::uvec counts = arma::sum(lacks, 1); counts.max() > 0;) {
    const arma::uword node = dropped.emplace_back(counts.index_max());
    counts -= lacks.col(node);
    counts[node] = 0;
    lacks.row(node).zeros();
  }
  std::erase_if(dropped, [&](std::size_t node) {
    return std::ranges::count(inputs.dropped_nodes, node) > 0;
  });
  std::ranges::sort(dropped);
  if (5 * dropped.size() <= nodes - inputs.dropped_nodes.size()) return dropped;
  throw InputError(
      {.cause = fmt::format("a matrix logarithm needs every edge of its nodes, and undefined edges "
                            "would cost {} of {}, which is over a fifth",
                            dropped.size(), counted(nodes, "node")),
       .remedy = "Try [[missing drop-subjects]], or [[whole_edges z]]."});
}

arma::uvec edges_without(const Dataset& inputs, const std::vector<std::size_t>& nodes) {
  arma::uvec gone(inputs.node_labels.size());
  for (const std::size_t node : nodes) gone[node] = 1;
  return arma::find(gone(inputs.edge_nodes.col(0)) + gone(inputs.edge_nodes.col(1)) == 0);
}

void set_folds(const Dataset& inputs, const Target& target, arma::uword count, arma::uword repeats,
               stats::CpmOptions& options) {
  if (!inputs.folds.codes.is_empty()) {
    options.folds = inputs.folds.codes;
    options.folds_balance_scores = true;  // Nothing says that they do not.
  } else if (count > 0) {
    options.folds = stats::random_folds(target.scores.n_elem, count, repeats, options.seed,
                                        {inputs.groups.codes, strata_of(inputs, target)});
  } else {
    options.folds = inputs.groups.codes;
  }
}

void set_permutations(const TestOptions& settings, Shard shard, stats::CpmOptions& options) {
  const arma::uword all = settings.observed_only ? 0 : options.permutations;
  std::tie(options.first_permutation, options.permutations) = shard.stretch(all);
  if (options.given_permutations.is_empty()) return;
  options.given_permutations = options.given_permutations.tail_cols(all - options.first_permutation)
                                   .eval()
                                   .head_cols(options.permutations)
                                   .eval();
}

const Division* lesion_division(const Dataset& inputs) {
  const Division* networks = inputs.nodes.division("network");
  return networks != nullptr ? networks : inputs.nodes.division("lobe");
}

TailAnatomy anatomy_of(const Dataset& inputs, const arma::uvec& edges) {
  TailAnatomy anatomy = {stats::node_degrees(inputs.edge_nodes, edges, inputs.node_labels.size())};
  anatomy.hubs = stats::find_hubs(anatomy.degrees);
  for (const Division& division : inputs.nodes.divisions)
    anatomy.counts[division.name] =
        stats::count_by_region(inputs.edge_nodes, edges, division.region_of());
  return anatomy;
}

void set_anatomy(const Dataset& inputs, stats::CpmOptions& options) {
  options.test_edges |= !inputs.nodes.divisions.empty();
  const Division* division = lesion_division(inputs);
  if (division == nullptr) return;
  const auto region_of = division->region_of();
  for (arma::uword region = 0; region < division->regions.levels.size(); ++region) {
    options.lesions.push_back(stats::edges_touching(inputs.edge_nodes, region_of, region));
  }
}

}  // namespace

bool CpmTest::predicts(std::size_t m) const {
  return result.models[m].statistic > (result.tested == stats::CpmStatistic::auc ? 0.5 : 0);
}

std::string_view CpmTest::verdict(std::size_t m) const {
  if (!predicts(m)) return "no prediction";
  const double p = family_p.is_empty() ? result.models[m].p : family_p[m];
  if (std::isnan(p)) return "not tested";
  return p < 0.05 ? "above chance" : "not above chance";
}

const stats::CpmModelResult& CpmTest::model(std::string_view name) const {
  const auto found = std::ranges::find(result.models, name, &stats::CpmModelResult::name);
  if (found == result.models.end())
    throw InputError({.cause = fmt::format("there is no model '{}'", name)});
  return *found;
}

arma::mat CpmTest::roc_curve(const stats::CpmModelResult& fit) const {
  return stats::roc_curve(stats::class_evidence(fit.predicted, result.baselines).col(0),
                          target.scores);
}

std::vector<PatternSum> CpmEvaluation::pattern_sums(const stats::CpmModelResult& fit,
                                                    const Division& division) const {
  std::vector<PatternSum> sums;
  for (stats::RegionPair& pair : stats::edges_by_pair(inputs.edge_nodes, division.region_of())) {
    pair.edges = pair.edges(arma::find_finite(fit.pattern(pair.edges))).eval();
    if (!pair.edges.is_empty()) sums.push_back({pair, arma::accu(fit.pattern(pair.edges))});
  }
  return sums;
}

std::vector<CpmEvaluation> evaluate_cpm(const Dataset& data, const ModelOptions& model,
                                        const FoldPlan& folds, const TestOptions& test) {
  const std::size_t curves = test.learning_curve ? data.targets.size() : 0;
  const std::size_t steps = data.targets.size() + curves;
  TestOptions first = test;
  first.progress = part_of(test.progress, 0, steps - curves, steps);
  std::vector<CpmEvaluation> analyses = evaluate_shard(data, model, folds, first, {});
  for (std::size_t k = 0; k < analyses.size(); ++k) {
    CpmEvaluation& analysis = analyses[k];
    const arma::vec& scores = analysis.target.scores;
    analysis.intervals = stats::prediction_intervals(analysis.result, scores, analysis.options);
    if (!test.learning_curve) continue;
    stats::CpmOptions options = analysis.options;
    options.progress = part_of(test.progress, curves + k, 1, steps);
    analysis.learning_curve = stats::learning_curve(data.edges, scores, options, analysis.result,
                                                    strata_of(data, analysis.target));
  }
  return analyses;
}

std::vector<CpmEvaluation> evaluate_shard(const Dataset& data, const ModelOptions& model,
                                          const FoldPlan& folds, const TestOptions& test,
                                          Shard shard) {
  if (data.targets.empty()) throw InputError({.cause = "there are no scores to predict"});
  stats::CpmOptions shared = engine_options(data, model, test);
  const arma::uword count = fold_count(folds, model);
  const std::size_t steps = data.targets.size() + (model.adds("whole") ? 1 : 0);
  std::vector<std::size_t> incomplete;
  if (model.adds("whole")) {
    if (model.whole_edges == stats::WholeEdges::log) incomplete = incomplete_nodes(data);
    shared.whole =
        stats::whole_kernel(data.edges, model.whole_edges, edges_without(data, incomplete),
                            test.threads, part_of(test.progress, 0, 1, steps));
  }
  std::vector<CpmEvaluation> analyses;
  for (const Target& target : data.targets) {
    stats::CpmOptions options = shared;
    set_folds(data, target, count, folds.repeats, options);
    set_permutations(test, shard, options);
    set_anatomy(data, options);
    options.progress =
        part_of(test.progress, steps - data.targets.size() + analyses.size(), 1, steps);
    stats::CpmResult result = stats::cpm(data.edges, target.scores, options);
    options.progress = {};
    CpmEvaluation analysis = {{data, target, std::move(options), std::move(result)},
                              {},
                              lesion_division(data),
                              model.whole_edges,
                              incomplete};
    add_checks(analysis);
    for (std::size_t tail = 0; tail < 2; ++tail)
      analysis.tails[tail] =
          anatomy_of(data, analysis.model(stats::cpm_model_names[tail]).consensus_edges);
    analyses.push_back(std::move(analysis));
  }

  correct_for_targets(analyses);
  return analyses;
}

CpmModel fit_cpm(const Dataset& data, const ModelOptions& model, const TestOptions& test) {
  // The final fit does not depend on the folds, so few are run.
  const std::size_t units =
      data.groups.levels.empty() ? data.subjects.size() : data.groups.levels.size();
  TestOptions untested = test;
  untested.observed_only = true;
  return evaluate_shard(data, model, {units > 10 ? "5" : "loo"}, untested, {})[0].final_model();
}

}  // namespace numerus::analysis
