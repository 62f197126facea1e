#include "stats/cpm/models.hpp"

#include <cmath>

namespace numerus::stats {
namespace {

/// How much of each tail's strength goes into each model.
constexpr double tail_weights[3][2] = {{1, 0}, {0, 1}, {1, -1}};

/// Folds x edges: 1 / the SD of the training subjects, or 0 where they are all equal.
std::vector<double> inverse_training_sds(const arma::mat& edges, const Folds& folds,
                                         const std::vector<double>& centers, unsigned threads) {
  const Columns columns(edges, Correlation::pearson, threads);
  const std::size_t count = folds.count();
  std::vector<double> weights(edges.n_cols * count + weight_block);
  for_each_column(edges.n_cols, threads, [&](std::size_t edge, Aligned<double>& scratch) {
    scratch.assign(2 * count, 0);
    for (std::size_t subject = 0; subject < edges.n_rows; ++subject) {
      const double value = edges.at(subject, edge) - centers[edge];
      scratch[2 * folds.fold_of[subject]] += value;
      scratch[2 * folds.fold_of[subject] + 1] += value * value;
    }
    double sum = 0;
    double squares = 0;
    for (std::size_t fold = 0; fold < count; ++fold) {
      sum += scratch[2 * fold];
      squares += scratch[2 * fold + 1];
    }
    for (std::size_t fold = 0; fold < count && squares > 0; ++fold) {
      const double size = folds.training_size(fold);
      const double training_sum = sum - scratch[2 * fold];
      double spread = squares - scratch[2 * fold + 1] - training_sum * training_sum / size;
      // Where the held-out subjects had nearly all the spread, the difference has few digits left.
      if (spread < 1e-4 * squares) {
        Aligned<double> deviations;
        columns.deviations(edge, TrainingSet(folds, fold), deviations);
        spread = dot(deviations, deviations);
      }
      weights[edge * count + fold] = spread > 0 ? std::sqrt((size - 1) / spread) : 0;
    }
  });
  return weights;
}

/// An edge that most folds chose is shared, and taken off again in the others; any other is added
/// where it was chosen. Also counts each fold's edges.
void write_terms(const TailChoice& choice, std::size_t folds, StrengthTerms& terms,
                 std::vector<std::uint32_t>& edge_counts) {
  terms.edges = choice.unanimous;
  terms.corrections.resize(folds);
  for (auto& corrections : terms.corrections) corrections.clear();
  const auto add_disputed = [&](bool shared) {
    for (std::size_t index = 0; index < choice.disputed.size(); ++index) {
      if ((2 * choice.disputed[index].votes > folds) != shared) continue;
      const StrengthTerms::Correction correction = {static_cast<std::uint32_t>(terms.edges.size()),
                                                    shared ? -1.0F : 1.0F};
      terms.edges.push_back(choice.disputed[index].edge);
      choice.for_each_fold(
          index, !shared, [&](std::size_t fold) { terms.corrections[fold].push_back(correction); });
    }
  };
  add_disputed(true);
  terms.shared = terms.edges.size();
  edge_counts.resize(folds);
  for (std::size_t fold = 0; fold < folds; ++fold) {
    edge_counts[fold] = terms.shared - 2 * terms.corrections[fold].size();
  }
  add_disputed(false);
  for (std::size_t fold = 0; fold < folds; ++fold) {
    edge_counts[fold] += terms.corrections[fold].size();
  }
}

}  // namespace

StrengthModels::StrengthModels(const arma::mat& edges, const Folds& folds, bool standardize,
                               unsigned threads)
    : folds_(folds),
      edges_{.values = edges.memptr(), .subjects = edges.n_rows, .folds = folds.count()},
      workers_(thread_count(threads)) {
  for (arma::uword edge = 0; edge < edges.n_cols; ++edge) {
    edges_.centers.push_back(typical_value(edges.colptr(edge), edges.n_rows));
  }
  if (standardize) edges_.weights = inverse_training_sds(edges, folds, edges_.centers, threads);
  edges_.fold_of.assign(folds.fold_of.begin(), folds.fold_of.end());
  edges_.fold_of.resize(padded(edges.n_rows));
}

const Predictions& StrengthModels::predict(const double* scores, const Selection& selection,
                                           unsigned worker_index) {
  Worker& worker = workers_[worker_index];
  const double center = typical_value(scores, folds_.subjects());
  worker.scores.resize(padded(folds_.subjects()));
  worker.training_mean.assign(folds_.count(), 0);
  double total = 0;
  for (std::size_t subject = 0; subject < folds_.subjects(); ++subject) {
    worker.scores[subject] = scores[subject] - center;
    worker.training_mean[folds_.fold_of[subject]] -= worker.scores[subject];
    total += worker.scores[subject];
  }
  for (std::size_t fold = 0; fold < folds_.count(); ++fold) {
    worker.training_mean[fold] = (total + worker.training_mean[fold]) / folds_.training_size(fold);
  }
  for (std::size_t tail = 0; tail < 2; ++tail) {
    write_terms(selection[tail], folds_.count(), worker.terms[tail], worker.edge_counts[tail]);
  }
  sum_strengths(edges_, worker.scores, worker.terms, worker.sums);
  for (std::size_t model = 0; model < 3; ++model) fit_model(model, center, worker);
  return worker.predictions;
}

void StrengthModels::fit_model(std::size_t model, double score_center, Worker& worker) const {
  const auto [a, b] = tail_weights[model];
  arma::uword& empty_folds = worker.predictions.empty_folds[model];
  empty_folds = 0;
  worker.lines.resize(folds_.count());
  for (std::size_t fold = 0; fold < folds_.count(); ++fold) {
    const StrengthMoments& sums = worker.sums.training[fold];
    const double sum = a * sums.sum[0] + b * sums.sum[1];
    const double mean = sum / folds_.training_size(fold);
    const double squares = a * a * sums.squares[0] + b * b * sums.squares[1];
    const double spread = squares + 2 * a * b * sums.with_other_tail - sum * mean;
    const double cross =
        a * sums.with_score[0] + b * sums.with_score[1] - sum * worker.training_mean[fold];
    // Edges that were shared and taken off again leave rounding noise, so count them instead.
    const bool empty = (a == 0 || worker.edge_counts[0][fold] == 0) &&
                       (b == 0 || worker.edge_counts[1][fold] == 0);
    empty_folds += empty ? 1 : 0;
    worker.lines[fold] = {mean, empty || spread <= 1e-14 * squares ? 0 : cross / spread};
  }
  arma::vec& predicted = worker.predictions.held_out[model];
  predicted.set_size(folds_.subjects());
  for (std::size_t subject = 0; subject < folds_.subjects(); ++subject) {
    const std::size_t fold = folds_.fold_of[subject];
    const double strength =
        a * worker.sums.held_out[0][subject] + b * worker.sums.held_out[1][subject];
    const auto [mean, slope] = worker.lines[fold];
    predicted[subject] = score_center + (worker.training_mean[fold] + slope * (strength - mean));
  }
}

}  // namespace numerus::stats
