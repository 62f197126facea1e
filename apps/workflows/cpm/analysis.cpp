#include "workflows/cpm/analysis.hpp"

#include <cmath>
#include <utility>

#include "numerus/stats/anatomy.hpp"

namespace numerus::workflows {
namespace {

void set_folds(const CpmInputs& inputs, const CpmTarget& target, const CpmSettings& settings,
               stats::CpmOptions& options) {
  if (!inputs.folds.codes.is_empty()) {
    options.folds = inputs.folds.codes;
    options.folds_balance_scores = true;  // Nothing says that they do not.
  } else if (settings.folds > 0) {
    arma::uvec strata = inputs.sites.codes;
    if (!target.classes.empty()) {
      // Classes vary slowest, so that each is dealt evenly over all its sites.
      strata.resize(target.scores.n_elem);
      strata += (target.scores == target.scores.max()) * (strata.max() + 1);
    }
    options.folds = stats::random_folds(target.scores.n_elem, settings.folds, settings.repeats,
                                        options.seed, {inputs.groups.codes, strata});
  } else {
    options.folds = inputs.groups.codes;
  }
}

void set_permutations(const CpmSettings& settings, stats::CpmOptions& options) {
  const arma::uword all = settings.observed_only ? 0 : options.permutations;
  const auto [number, count] = settings.shard;
  options.first_permutation = all * (number - 1) / count;
  options.permutations = all * number / count - options.first_permutation;
  if (options.given_permutations.is_empty()) return;
  options.given_permutations = options.given_permutations.tail_cols(all - options.first_permutation)
                                   .eval()
                                   .head_cols(options.permutations)
                                   .eval();
}

void set_anatomy(const CpmInputs& inputs, stats::CpmOptions& options) {
  options.test_edges |= !inputs.nodes.divisions.empty();
  const tables::Division* division = lesion_division(inputs);
  if (division == nullptr) return;
  const auto region_of = arma::conv_to<arma::uvec>::from(division->regions.codes);
  for (arma::uword region = 0; region < division->regions.levels.size(); ++region) {
    options.lesions.push_back(stats::edges_touching(inputs.edge_nodes, region_of, region));
  }
}

}  // namespace

bool CpmAnalysis::predicts(std::size_t model) const {
  return result.models[model].statistic > (result.tested == stats::CpmStatistic::auc ? 0.5 : 0);
}

std::string_view CpmAnalysis::verdict(std::size_t model) const {
  if (!predicts(model)) return "no prediction";
  const double p = family_p.is_empty() ? result.models[model].p : family_p[model];
  if (std::isnan(p)) return "not tested";
  return p < 0.05 ? "above chance" : "not above chance";
}

const tables::Division* lesion_division(const CpmInputs& inputs) {
  const tables::Division* networks = inputs.nodes.division("network");
  return networks != nullptr ? networks : inputs.nodes.division("lobe");
}

stats::CpmOptions with_inputs(stats::CpmOptions options, const CpmInputs& inputs) {
  options.confounds = inputs.confound_values;
  options.groups = inputs.groups.codes;
  options.given_permutations = inputs.permutations;
  if (!inputs.permutations.is_empty()) options.permutations = inputs.permutations.n_cols;
  return options;
}

double working_bytes_per_value(const stats::CpmOptions& options) {
  // A copy in 16 bits, and for ranks each edge's order.
  const double bytes = options.select == stats::Correlation::spearman ? 6 : 2;
  const bool tunes =
      options.thresholds.size() > 1 || (options.ridge && options.ridge_penalties.size() > 1);
  // Tuning holds all that again, with the values, for a training set of half or more.
  return tunes ? bytes + (sizeof(double) + bytes) / 2 : bytes;
}

std::vector<CpmAnalysis> analyze_cpm(const CpmInputs& inputs, const CpmSettings& settings) {
  std::vector<CpmAnalysis> analyses;
  for (const CpmTarget& target : inputs.targets) {
    stats::CpmOptions options = with_inputs(settings.model, inputs);
    set_folds(inputs, target, settings, options);
    set_permutations(settings, options);
    set_anatomy(inputs, options);
    options.progress = part_of(settings.model.progress, analyses.size(), 1, inputs.targets.size());
    stats::CpmResult result = stats::cpm(inputs.edges, target.scores, options);
    options.progress = {};
    analyses.push_back({inputs, target, std::move(options), std::move(result)});
  }
  correct_for_targets(analyses);
  return analyses;
}

void correct_for_targets(std::vector<CpmAnalysis>& analyses) {
  if (analyses.size() < 2) return;
  std::vector<const stats::CpmResult*> results;
  results.reserve(analyses.size());
  for (const CpmAnalysis& analysis : analyses) results.push_back(&analysis.result);
  const arma::mat p = stats::family_wise_p(results);
  for (std::size_t k = 0; k < analyses.size(); ++k) analyses[k].family_p = p.row(k);
}

}  // namespace numerus::workflows
