// Tests that refit nothing: they join, correct or shuffle what is already fitted.

#include "numerus/stats/cpm.hpp"
#include "stats/checks.hpp"
#include "stats/cpm/input_checks.hpp"
#include "stats/cpm/network.hpp"
#include "stats/cpm/scores.hpp"

namespace numerus::stats {

void add_permutations(CpmResult& result, const arma::mat& statistics,
                      const arma::vec& edge_maxima) {
  if (statistics.n_rows == 0) return;
  if (statistics.n_cols != result.models.size()) refuse("the permutations are of other models");
  for (std::size_t k = 0; k < result.models.size(); ++k) {
    CpmModelResult& model = result.models[k];
    model.null_statistics = arma::join_cols(model.null_statistics, statistics.col(k));
    model.p = permutation_p(model.statistic, model.null_statistics);
  }
  if (edge_maxima.is_empty()) return;
  result.null_edge_maxima = arma::join_cols(result.null_edge_maxima, edge_maxima);
  result.edge_p.ones(result.edge_r.n_elem);
  for (arma::uword edge = 0; edge < result.edge_p.n_elem; ++edge) {
    const double share = 1.0 * result.times_chosen.row(edge).max() / result.fold_count;
    if (share == 0) continue;
    result.edge_p[edge] =
        permutation_p(edge_statistic(share, result.edge_r[edge]), result.null_edge_maxima);
  }
}

arma::mat family_wise_p(const std::vector<const CpmResult*>& targets) {
  if (targets.empty()) return {};
  const std::size_t models = targets[0]->models.size();
  const arma::uword permutations = targets[0]->models[0].null_statistics.n_elem;
  arma::mat p(targets.size(), models);
  for (std::size_t k = 0; k < models; ++k) {
    arma::mat statistics(1 + permutations, targets.size());
    for (std::size_t target = 0; target < targets.size(); ++target) {
      const CpmResult& result = *targets[target];
      if (result.models.size() != models ||
          result.models[k].null_statistics.n_elem != permutations) {
        refuse("the targets differ in their models or in their number of permutations");
      }
      const CpmModelResult& model = result.models[k];
      const arma::vec values = arma::join_cols(arma::vec{model.statistic}, model.null_statistics);
      statistics.col(target) = result.tested == CpmStatistic::auc ? 2 * values - 1 : values;
    }
    const arma::vec maxima = arma::max(statistics, 1);
    for (std::size_t target = 0; target < targets.size(); ++target) {
      p(target, k) = permutation_p(statistics(0, target), maxima.tail(permutations));
    }
  }
  return p;
}

CpmResult test_predictions(const arma::mat& predicted, const arma::vec& scores,
                           const CpmOptions& options, double cutoff) {
  check_cpm_inputs(predicted, "prediction", scores, options);
  CpmResult result = {.tested = statistic_for(scores, options)};
  const Scorer scorer(scores.n_elem, options.confounds, result.tested);
  const ScoreSource source(scores, options);
  result.null = source.kind();
  const Predictions predictions = {predicted, arma::vec(scores.n_elem, arma::fill::value(cutoff))};
  result.baselines = predictions.baseline;
  result.confound_terms = scorer.confound_terms();
  scorer.compare(predictions, scores, 1, result);

  arma::mat statistics(source.count(), predicted.n_cols);
  const auto test_one = [&](std::size_t k, unsigned) {
    statistics.row(k) = scorer.test(predictions, source.batch(k, 1));
  };
  parallel_for(source.count(), options.threads, test_one, options.progress);
  for (arma::uword k = 0; k < predicted.n_cols; ++k) {
    CpmModelResult& model = result.models.emplace_back();
    static_cast<CpmFit&>(model) = scorer.describe(predicted.col(k), predictions.baseline, scores);
    model.statistic = statistics(0, k);
    if (options.given_permutations.is_empty())
      statistics.col(k) =
          scorer.widen_for_spread(statistics.col(k), model, predictions.baseline, scores);
  }
  add_permutations(result, statistics.tail_rows(statistics.n_rows - 1), {});
  return result;
}

}  // namespace numerus::stats
