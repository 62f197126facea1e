#include "stats/cpm/ridge.hpp"

#include <cmath>

namespace numerus::stats {
namespace {

/// Solves (gram + penalty I) x = right.
arma::vec solve_penalized(arma::mat gram, double penalty, const arma::vec& right) {
  gram.diag() += penalty;
  return arma::solve(gram, right, arma::solve_opts::likely_sympd + arma::solve_opts::fast);
}

}  // namespace

RidgeFit::RidgeFit(const arma::mat& edges, std::span<const std::uint32_t> chosen,
                   const double* scores, const TrainingSet& training, const arma::mat& confounds,
                   const arma::vec& penalties)
    : means(chosen.size()), weights(chosen.size(), penalties.n_elem) {
  arma::vec y(training.size());
  for (std::size_t i = 0; i < y.n_elem; ++i) y[i] = scores[training.members[i]];
  mean_score = arma::mean(y);
  if (chosen.empty()) return;
  y -= mean_score;

  const Columns columns(edges, Correlation::pearson, 1);
  arma::mat z(y.n_elem, chosen.size(), arma::fill::none);
  arma::vec scales(chosen.size());
  Aligned<double> deviations;
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    if (k + 2 < chosen.size()) prefetch(std::span(edges.colptr(chosen[k + 2]), edges.n_rows));
    columns.deviations(chosen[k], training, deviations);
    means[k] = edges.at(training.members[0], chosen[k]) - deviations[0];
    const double scale = scales[k] = std::sqrt((y.n_elem - 1.0) / dot(deviations, deviations));
    std::transform(deviations.data(), &deviations[y.n_elem], z.colptr(k),
                   [scale](double value) { return value * scale; });
  }
  if (!confounds.is_empty()) {
    z -= confounds * (confounds.t() * z);
    y -= confounds * (confounds.t() * y);
  }
  // The smaller of the two Gram matrices gives the same weights.
  const bool by_subject = z.n_rows < z.n_cols;
  const arma::mat gram = by_subject ? arma::mat(z * z.t()) : arma::mat(z.t() * z);
  const arma::vec right = by_subject ? y : arma::vec(z.t() * y);
  for (arma::uword k = 0; k < penalties.n_elem; ++k) {
    const arma::vec solved = solve_penalized(gram, penalties[k] * chosen.size(), right);
    weights.col(k) = (by_subject ? arma::vec(z.t() * solved) : solved) % scales;
  }
}

arma::mat ridge_rises(const arma::mat& edges, const double* scores, const FoldConfounds& confounds,
                      const Folds& folds, const Selection& selection, const arma::mat& penalties) {
  std::vector<std::vector<std::uint32_t>> disputed(folds.count());
  std::vector<std::uint32_t> chosen;
  for (const TailChoice& tail : selection) {
    chosen.insert(chosen.end(), tail.unanimous.begin(), tail.unanimous.end());
    for (std::size_t index = 0; index < tail.disputed.size(); ++index) {
      tail.for_each_fold(index, true, [&](std::size_t fold) {
        disputed[fold].push_back(tail.disputed[index].edge);
      });
    }
  }
  const std::size_t unanimous = chosen.size();
  arma::mat rises(folds.subjects(), penalties.n_rows);
  for (std::size_t fold = 0; fold < folds.count(); ++fold) {
    chosen.resize(unanimous);
    chosen.insert(chosen.end(), disputed[fold].begin(), disputed[fold].end());
    const TrainingSet training(folds, fold);
    const RidgeFit fit(edges, chosen, scores, training, confounds.directions(fold, training),
                       penalties.col(fold));
    for (arma::uword column = 0; column < rises.n_cols; ++column) {
      for (std::size_t k = 0; k < chosen.size(); ++k) {
        for (const std::uint32_t subject : folds.members[fold]) {
          rises.at(subject, column) +=
              fit.weights.at(k, column) * (edges.at(subject, chosen[k]) - fit.means[k]);
        }
      }
    }
  }
  return rises;
}

}  // namespace numerus::stats
