#include "stats/cpm/network.hpp"

#include <algorithm>
#include <cmath>

#include "stats/cpm/ridge.hpp"

namespace numerus::stats {
namespace {

void fit_lines(const arma::mat& strengths, const arma::vec& scores, std::size_t count,
               CpmResult& result) {
  const arma::rowvec means = arma::mean(strengths);
  const arma::mat centered = strengths.each_row() - means;
  StrengthMoments sums = {.with_other_tail = arma::accu(centered.col(0) % centered.col(1))};
  for (arma::uword tail = 0; tail < 2; ++tail) {
    sums.squares[tail] = arma::accu(arma::square(centered.col(tail)));
    sums.with_score[tail] = arma::accu(centered.col(tail) % (scores - arma::mean(scores)));
  }
  for (std::size_t model = 0; model < count; ++model) {
    const std::array<double, 2> slopes = TailSpread(sums, scores.n_elem, 0).slopes(model);
    result.models[model].line = {arma::mean(scores) - slopes[0] * means[0] - slopes[1] * means[1],
                                 slopes};
  }
}

/// With the middle one of the folds' penalties.
void fit_ridge(const arma::mat& edges, const arma::vec& scores, CpmResult& result) {
  CpmModelResult& model = result.models.back();
  const std::vector<std::uint32_t> chosen(model.consensus_edges.begin(),
                                          model.consensus_edges.end());
  const arma::vec penalties = arma::sort(result.fold_penalties);
  // On one thread, so that BLAS sums in one order.
  parallel_for(1, 1, [&](std::size_t, unsigned) {
    const RidgeFit fit(edges, chosen, scores.memptr(), TrainingSet(scores.n_elem),
                       {penalties[penalties.n_elem / 2]});
    model.ridge_weights = fit.weights;
    model.line.intercept = fit.mean_score - arma::dot(fit.means, fit.weights);
  });
}

}  // namespace

void describe_edges(const Sample& sample, const arma::vec& scores, const CpmOptions& options,
                    CpmResult& result) {
  const Columns& edges = sample.edges;
  const TrainingSet everyone(scores.n_elem);
  const ConfoundBasis basis(sample.confounds, everyone);
  const Columns raw(edges.values(), Correlation::pearson, options.threads);
  Aligned<double> score;
  basis.residuals(Columns(scores, options.select, 1), 0, everyone, score);
  for (arma::vec* values : {&result.edge_r, &result.edge_mean, &result.edge_sd}) {
    values->set_size(edges.count());
  }
  for_each_column(edges.count(), options.threads, [&](std::size_t edge, Aligned<double>& values) {
    raw.deviations(edge, everyone, values);
    result.edge_mean[edge] = edges.values().at(0, edge) - values[0];
    result.edge_sd[edge] = std::sqrt(dot(values, values) / (scores.n_elem - 1.0));
    basis.residuals(edges, edge, everyone, values);
    result.edge_r[edge] = std::clamp(deviation_r(values, score), -1.0, 1.0);
  });
}

void fit_consensus(const arma::mat& edges, const arma::vec& scores, const CpmOptions& options,
                   CpmResult& result) {
  const bool standardize = options.standardize_edges;
  const arma::umat everywhere = result.times_chosen == result.fold_count;
  for (CpmModelResult& model : result.models) {
    model.consensus_edges = arma::find(arma::any(everywhere, 1));
  }
  arma::mat strengths(edges.n_rows, 2);
  for (arma::uword tail = 0; tail < 2; ++tail) {
    result.models[tail].consensus_edges = arma::find(everywhere.col(tail));
    for (const arma::uword edge : result.models[tail].consensus_edges) {
      strengths.col(tail) += (edges.col(edge) - (standardize ? result.edge_mean[edge] : 0)) /
                             (standardize ? result.edge_sd[edge] : 1);
    }
  }
  fit_lines(strengths, scores, result.models.size() - (options.ridge ? 1 : 0), result);
  if (options.ridge) fit_ridge(edges, scores, result);
}

double largest_edge_statistic(const Selection& selection, std::size_t folds, const Columns& edges,
                              ExactCorrelation& exact) {
  double largest = 0;
  for (const TailChoice& tail : selection) {
    for (const std::uint32_t edge : tail.unanimous) {
      largest = std::max(largest, edge_statistic(1, exact(edges, edge)));
    }
    for (const auto& edge : tail.disputed) largest = std::max(largest, 1.0 * edge.votes / folds);
  }
  return largest;
}

}  // namespace numerus::stats
