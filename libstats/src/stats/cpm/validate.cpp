#include <algorithm>
#include <cmath>
#include <string>

#include "numerus/core/error.hpp"
#include "numerus/stats/cpm.hpp"
#include "stats/cpm/models.hpp"
#include "stats/cpm/scores.hpp"
#include "stats/cpm/select.hpp"

namespace numerus::stats {
namespace {

using std::to_string;

/// Sums of squares of anything larger could overflow.
bool is_usable(double value) { return std::abs(value) <= 1e100; }

void check_data(const arma::mat& edges, const arma::vec& scores, unsigned threads) {
  if (edges.n_rows != scores.n_elem) {
    throw InputError({.cause = "the edges have " + to_string(edges.n_rows) +
                               " subjects (rows), but the scores " + to_string(scores.n_elem)});
  }
  if (scores.n_elem <= cpm_min_training_subjects || scores.n_elem > cpm_max_subjects) {
    throw InputError({.cause = "CPM takes " + to_string(cpm_min_training_subjects + 1) + " to " +
                               to_string(cpm_max_subjects) + " subjects, but there are " +
                               to_string(scores.n_elem)});
  }
  if (edges.n_cols == 0) throw InputError({.cause = "there are no edges"});
  const auto check_values = [&](const double* values, const auto& name) {
    const double* bad = std::find_if_not(values, values + scores.n_elem, is_usable);
    if (bad == values + scores.n_elem) return;
    throw InputError({.place = "subject " + to_string(bad - values + 1),
                      .cause = name() + " is not a finite number within 1e100 of zero"});
  };
  check_values(scores.memptr(), [] { return std::string("the score"); });
  for_each_column(edges.n_cols, threads, [&](std::size_t edge, Aligned<double>&) {
    check_values(edges.colptr(edge), [&] { return "edge " + to_string(edge + 1); });
  });
  if (scores.min() == scores.max()) {
    throw InputError({.cause = "the score is constant, so there is nothing to predict"});
  }
}

/// One partition for each repeat.
std::vector<Folds> checked_folds(const arma::umat& labels, arma::uword subjects) {
  if (labels.is_empty()) return {Folds(arma::regspace<arma::uvec>(1, subjects))};
  if (labels.n_rows != subjects) {
    throw InputError({.cause = "the folds cover " + to_string(labels.n_rows) +
                               " subjects, but there are " + to_string(subjects)});
  }
  std::vector<Folds> repeats;
  for (arma::uword repeat = 0; repeat < labels.n_cols; ++repeat) {
    const std::size_t left =
        subjects - std::ranges::max(repeats.emplace_back(labels.col(repeat)).sizes);
    if (left >= cpm_min_training_subjects) continue;
    throw InputError({.cause = "too few subjects: a fold leaves " + to_string(left) +
                               " for training, and " + to_string(cpm_min_training_subjects) +
                               " are needed",
                      .remedy = "Use more folds or more subjects."});
  }
  return repeats;
}

/// Whether a prediction varies only by rounding, given its variance and that of the scores.
bool is_constant(double predicted, double observed) { return predicted <= 1e-24 * observed; }

/// Pearson's r, and 0 for a constant prediction.
double prediction_r(const arma::vec& predicted, const double* observed) {
  const std::size_t count = predicted.n_elem;
  const double x_center = typical_value(predicted.memptr(), count);
  const double y_center = typical_value(observed, count);
  double x_sum = 0, y_sum = 0, xx = 0, yy = 0, xy = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double x = predicted[i] - x_center;
    const double y = observed[i] - y_center;
    x_sum += x;
    y_sum += y;
    xx += x * x;
    yy += y * y;
    xy += x * y;
  }
  xx -= x_sum * x_sum / count;
  yy -= y_sum * y_sum / count;
  if (is_constant(xx, yy)) return 0;
  return std::clamp((xy - x_sum * y_sum / count) / std::sqrt(xx) / std::sqrt(yy), -1.0, 1.0);
}

/// How many score vectors to select for at once. More repay the packing of each fold's edges.
arma::uword batch_size(const arma::mat& edges, const Selector& selector) {
  const std::size_t budget = std::max<std::size_t>(64 << 20, edges.n_elem * sizeof(double) / 3);
  const std::size_t bytes_per_subject = sizeof(double) + sizeof(std::uint32_t);
  return std::max<std::size_t>(
      1, budget / (edges.n_rows * bytes_per_subject + selector.bytes_per_score()));
}

void record_observed(const Selection& selection, const Predictions& predictions, const Folds& folds,
                     arma::uword repeat, CpmResult& result) {
  result.fold_count += folds.count();
  for (std::size_t tail = 0; tail < 2; ++tail) {
    arma::uword* times = result.times_chosen.colptr(tail);
    for (const std::uint32_t edge : selection[tail].unanimous) times[edge] += folds.count();
    for (const auto [edge, votes] : selection[tail].disputed) times[edge] += votes;
  }
  for (std::size_t model = 0; model < result.models.size(); ++model) {
    result.models[model].predicted.col(repeat) = predictions.held_out[model];
    result.models[model].empty_folds += predictions.empty_folds[model];
  }
}

/// Runs one repeat for every score vector, and returns r as score vectors x models.
arma::mat cross_validate(const Columns& edges, const ScoreSource& source, const Folds& folds,
                         arma::uword repeat, const CpmOptions& options, const Progress& progress,
                         CpmResult& result) {
  const auto selector = make_selector(edges, folds, options.threshold, options.threads);
  StrengthModels models(edges.values(), folds, options.standardize_edges, options.threads);
  arma::mat r(source.count(), result.models.size());
  const arma::uword batches = groups_of(batch_size(edges.values(), *selector), source.count());
  const arma::uword batch = groups_of(batches, source.count());
  for (arma::uword first = 0; first < source.count(); first += batch) {
    const arma::mat scores = source.batch(first, std::min(batch, source.count() - first));
    const auto fit = [&](std::size_t score, const Selection& selection, unsigned worker) {
      const Predictions& predictions = models.predict(scores.colptr(score), selection, worker);
      for (arma::uword model = 0; model < r.n_cols; ++model) {
        r(first + score, model) = prediction_r(predictions.held_out[model], scores.colptr(score));
      }
      if (first + score == 0) record_observed(selection, predictions, folds, repeat, result);
    };
    selector->select(Columns(scores, options.select, options.threads), fit,
                     part_of(progress, first, scores.n_cols, source.count()));
  }
  return r;
}

void describe_edges(const Columns& edges, const arma::vec& scores, const CpmOptions& options,
                    CpmResult& result) {
  const TrainingSet everyone(scores.n_elem);
  const Columns raw(edges.values(), Correlation::pearson, options.threads);
  Aligned<double> score;
  Columns(scores, options.select, 1).deviations(0, everyone, score);
  for (arma::vec* values : {&result.edge_r, &result.edge_mean, &result.edge_sd}) {
    values->set_size(edges.count());
  }
  for_each_column(edges.count(), options.threads, [&](std::size_t edge, Aligned<double>& values) {
    raw.deviations(edge, everyone, values);
    result.edge_mean[edge] = edges.values().at(0, edge) - values[0];
    result.edge_sd[edge] = std::sqrt(dot(values, values) / (scores.n_elem - 1.0));
    if (edges.ranked()) edges.deviations(edge, everyone, values);
    result.edge_r[edge] = std::clamp(deviation_r(values, score), -1.0, 1.0);
  });
}

/// `r` has the observed value, then those of the permutations.
void summarize(const arma::vec& scores, const arma::vec& r, CpmModelResult& model) {
  const double repeats = model.predicted.n_cols;
  for (arma::uword repeat = 0; repeat < model.predicted.n_cols; ++repeat) {
    const arma::vec predicted = model.predicted.col(repeat);
    if (!is_constant(arma::var(predicted), arma::var(scores))) {
      model.spearman += spearman(predicted, scores) / repeats;
    }
    model.mse += arma::mean(arma::square(predicted - scores)) / repeats;
  }
  model.q2 = 1 - model.mse / arma::var(scores, 1);
  model.r = r[0];
  model.null_r = r.tail(r.n_elem - 1);
  // The allowance makes a tie count, whatever the rounding. The observed r is one of the hits.
  model.p = r.n_elem > 1 ? 1.0 * arma::accu(r >= model.r - 1e-9) / r.n_elem : arma::datum::nan;
}

Line fit_line(const arma::vec& strength, const arma::vec& scores) {
  const double r = pearson(strength, scores);
  const double slope = std::isnan(r) ? 0 : r * arma::stddev(scores) / arma::stddev(strength);
  return {arma::mean(scores) - slope * arma::mean(strength), slope};
}

void fit_consensus(const arma::mat& edges, const arma::vec& scores, bool standardize,
                   CpmResult& result) {
  auto& [positive, negative, combined] = result.models;
  arma::mat strength(edges.n_rows, 2);
  for (std::size_t tail = 0; tail < 2; ++tail) {
    CpmModelResult& model = result.models[tail];
    model.consensus_edges = arma::find(result.times_chosen.col(tail) == result.fold_count);
    for (const arma::uword edge : model.consensus_edges) {
      strength.col(tail) += (edges.col(edge) - (standardize ? result.edge_mean[edge] : 0)) /
                            (standardize ? result.edge_sd[edge] : 1);
    }
    model.line = fit_line(strength.col(tail), scores);
  }
  combined.consensus_edges =
      arma::sort(arma::join_cols(positive.consensus_edges, negative.consensus_edges));
  combined.line = fit_line(strength.col(0) - strength.col(1), scores);
}

}  // namespace

CpmResult cpm(const arma::mat& edges, const arma::vec& scores, const CpmOptions& options) {
  if (!(options.threshold > 0 && options.threshold <= 1)) {
    throw InputError({.cause = "the threshold is a p value: above 0 and at most 1"});
  }
  check_data(edges, scores, options.threads);
  const std::vector<Folds> repeats = checked_folds(options.folds, scores.n_elem);
  const ScoreSource source(scores, options);
  const Columns columns(edges, options.select, options.threads);

  CpmResult result;
  result.times_chosen.zeros(edges.n_cols, 2);
  for (CpmModelResult& model : result.models) model.predicted.zeros(scores.n_elem, repeats.size());
  arma::mat r(source.count(), result.models.size());
  for (std::size_t repeat = 0; repeat < repeats.size(); ++repeat) {
    r += cross_validate(columns, source, repeats[repeat], repeat, options,
                        part_of(options.progress, repeat, 1, repeats.size()), result);
  }
  r /= repeats.size();
  for (std::size_t model = 0; model < result.models.size(); ++model) {
    summarize(scores, r.col(model), result.models[model]);
  }
  describe_edges(columns, scores, options, result);
  fit_consensus(edges, scores, options.standardize_edges, result);
  return result;
}

}  // namespace numerus::stats
