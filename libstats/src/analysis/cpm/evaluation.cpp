#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "analysis/cpm/parts.hpp"

namespace numerus::analysis {
namespace {

void set_folds(const Dataset& inputs, const Target& target, arma::uword count, arma::uword repeats,
               stats::CpmOptions& options) {
  if (!inputs.folds.codes.is_empty()) {
    options.folds = inputs.folds.codes;
    options.folds_balance_scores = true;  // Nothing says that they do not.
  } else if (count > 0) {
    arma::uvec strata = inputs.sites.codes;
    if (!target.classes.empty()) {
      // Classes vary slowest, so that each is dealt evenly over all its sites.
      strata.resize(target.scores.n_elem);
      strata += (target.scores == target.scores.max()) * (strata.max() + 1);
    }
    options.folds = stats::random_folds(target.scores.n_elem, count, repeats, options.seed,
                                        {inputs.groups.codes, strata});
  } else {
    options.folds = inputs.groups.codes;
  }
}

void set_permutations(const TestOptions& settings, Shard shard, stats::CpmOptions& options) {
  const arma::uword all = settings.observed_only ? 0 : options.permutations;
  const auto [number, count] = shard;
  options.first_permutation = all * (number - 1) / count;
  options.permutations = all * number / count - options.first_permutation;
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
    anatomy.counts[division.name] = stats::count_by_region(
        inputs.edge_nodes, edges, arma::conv_to<arma::uvec>::from(division.regions.codes));
  return anatomy;
}

void set_anatomy(const Dataset& inputs, stats::CpmOptions& options) {
  options.test_edges |= !inputs.nodes.divisions.empty();
  const Division* division = lesion_division(inputs);
  if (division == nullptr) return;
  const auto region_of = arma::conv_to<arma::uvec>::from(division->regions.codes);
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
  arma::vec evidence = fit.predicted.col(0);
  if (!result.baselines.has_nan()) evidence -= result.baselines.col(0);
  return stats::roc_curve(evidence, target.scores);
}

std::vector<CpmEvaluation> evaluate_cpm(const Dataset& data, const ModelOptions& model,
                                        const FoldPlan& folds, const TestOptions& test) {
  return evaluate_shard(data, model, folds, test, {});
}

std::vector<CpmEvaluation> evaluate_shard(const Dataset& data, const ModelOptions& model,
                                          const FoldPlan& folds, const TestOptions& test,
                                          Shard shard) {
  const stats::CpmOptions shared = engine_options(data, model, test);
  const arma::uword count = fold_count(folds, model);
  std::vector<CpmEvaluation> analyses;
  for (const Target& target : data.targets) {
    stats::CpmOptions options = shared;
    set_folds(data, target, count, folds.repeats, options);
    set_permutations(test, shard, options);
    set_anatomy(data, options);
    options.progress = part_of(test.progress, analyses.size(), 1, data.targets.size());
    stats::CpmResult result = stats::cpm(data.edges, target.scores, options);
    options.progress = {};
    CpmEvaluation analysis = {
        {data, target, std::move(options), std::move(result)}, {}, lesion_division(data)};
    add_checks(analysis);
    for (std::size_t tail = 0; tail < 2; ++tail)
      analysis.tails[tail] =
          anatomy_of(data, analysis.model(stats::cpm_model_names[tail]).consensus_edges);
    analyses.push_back(std::move(analysis));
  }
  if (analyses.empty()) throw InputError({.cause = "there are no scores to predict"});
  correct_for_targets(analyses);
  return analyses;
}

CpmModel fit_cpm(const Dataset& data, const ModelOptions& model, const TestOptions& test) {
  // The final fit does not depend on the folds, so few are run.
  const std::size_t units =
      data.groups.levels.empty() ? data.subjects.size() : data.groups.levels.size();
  TestOptions untested = test;
  untested.observed_only = true;
  return evaluate_cpm(data, model, {units > 10 ? "5" : "loo"}, untested)[0].final_model();
}

}  // namespace numerus::analysis
