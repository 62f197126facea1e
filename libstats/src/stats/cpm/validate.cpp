#include "stats/cpm/validate.hpp"

#include <algorithm>
#include <string>

#include "numerus/core/memory.hpp"
#include "stats/checks.hpp"
#include "stats/cpm/ridge.hpp"

namespace numerus::stats {

void check_folds(const Folds& folds, const Sample& sample) {
  using std::to_string;
  const std::size_t terms = ConfoundBasis(sample.confounds, TrainingSet(folds.subjects())).rank();
  const std::size_t left = folds.subjects() - folds.largest;
  if (left < cpm_min_training_subjects + terms) {
    refuse("too few subjects: a fold leaves " + to_string(left) + " for training, and " +
               to_string(cpm_min_training_subjects + terms) + " are needed",
           terms > 0 ? "Use more folds, more subjects or fewer confounds."
                     : "Use more folds or more subjects.");
  }
  for (const std::vector<std::uint32_t>& group : Folds(sample.groups).members) {
    for (const std::uint32_t subject : group) {
      if (folds.fold_of[subject] == folds.fold_of[group[0]]) continue;
      refuse("subjects " + to_string(group[0] + 1) + " and " + to_string(subject + 1) +
                 " are in one group but in different folds",
             "Keep each group in one fold, or its members give each other's scores away.");
    }
  }
}

CrossValidation::CrossValidation(const Sample& sample, const Folds& folds,
                                 const CpmOptions& options, bool each_penalty)
    : sample_(sample),
      folds_(folds),
      options_(options),
      each_penalty_(each_penalty),
      tunes_(!each_penalty && needs_tuning(options)),
      confounds_(sample.confounds.values().to_mat(), folds, options.threads),
      models_(sample.edges.values(), confounds_, folds, options),
      thresholds_(folds.count(), 1, arma::fill::value(options.thresholds[0])),
      penalties_(folds.count(), 1, arma::fill::value(options.ridge_penalties[0])) {
  const SelectionSetup setup = {sample.edges, sample.confounds, folds,
                                std::ranges::max(options.thresholds), options.threads};
  selector_ = tunes_ ? fold_selector(setup, std::bind_front(&CrossValidation::tune, this))
                     : make_selector(setup);
  std::size_t count = models_.count();
  if (options.ridge) count += each_penalty ? options.ridge_penalties.size() : 1;
  predictions_.assign(
      thread_count(options.threads),
      {arma::mat(folds.subjects(), count), arma::vec(folds.subjects()), arma::uvec(count)});
}

arma::uword CrossValidation::batch_size() const {
  // Each batch prepares all the edges again, which costs most for tuning and for small folds.
  const bool costly = tunes_ || folds_.count() > 20;
  const double values = 1.0 * sample_.edges.subjects() * sample_.edges.count();
  double budget = (costly ? 3 : 1) * std::max<double>(128 << 20, 1.5 * values);
  if (!fits_in_memory(2 * budget)) budget = available_memory() / 2.0;
  const std::size_t bytes_per_subject = sizeof(double) + sizeof(std::uint32_t);
  return std::max(1.0,
                  budget / (folds_.subjects() * bytes_per_subject + selector_->bytes_per_score()));
}

void CrossValidation::run(const Columns& scores, const Consumer& consume,
                          const Progress& progress) {
  if (tunes_) {
    thresholds_.set_size(folds_.count(), scores.count());
    penalties_.set_size(folds_.count(), scores.count());
  }
  const auto fit = [&](std::size_t score, const Selection& selection, unsigned worker) {
    consume(score, selection, predict(scores.values().col(score), score, selection, worker),
            worker);
  };
  selector_->select(scores, fit, progress);
}

const Predictions& CrossValidation::predict(const arma::vec& scores, std::size_t score,
                                            const Selection& selection, unsigned worker) {
  Predictions& predictions = predictions_[worker];
  const Selection nothing;
  // Among penalties only ridge is judged, and of the other models only the baseline is needed.
  models_.predict(scores.memptr(), each_penalty_ && options_.ridge ? nothing : selection, worker,
                  predictions);
  if (!options_.ridge) return predictions;
  const arma::mat penalties =
      each_penalty_ ? arma::repmat(arma::vec(options_.ridge_penalties), 1, folds_.count()).eval()
                    : penalties_.col(tunes_ ? score : 0).t().eval();
  predictions.held_out.tail_cols(penalties.n_rows) =
      ridge_rises(sample_.edges.values(), scores.memptr(), confounds_, folds_, selection, penalties)
          .each_col() +
      predictions.baseline;
  return predictions;
}

arma::mat CrossValidation::predict_with_confounds(const arma::vec& scores,
                                                  const Selection& selection) {
  arma::mat predicted(scores.n_elem, 1 + models_.count());
  // On one thread, so that BLAS sums in one order.
  parallel_for(1, 1, [&](std::size_t, unsigned) {
    models_.predict(scores.memptr(), selection, 0, predictions_[0], &predicted);
  });
  return predicted;
}

arma::vec CrossValidation::tune(const Columns& scores, std::size_t fold, const Progress& progress) {
  const arma::uvec rows = TrainingSet(folds_, fold).rows();
  const EdgeMatrix edges = sample_.edges.values().of_rows(rows);
  const arma::mat confounds = sample_.confounds.count() == 0
                                  ? arma::mat()
                                  : sample_.confounds.values().to_mat().rows(rows).eval();
  const arma::uvec groups = sample_.groups.is_empty() ? arma::uvec() : sample_.groups(rows).eval();
  // Several thresholds repay holding the order.
  const Sample sample = {
      Columns::sorted_if(options_.thresholds.size() > 1, edges, options_.select, options_.threads),
      {confounds, options_.select, 1},
      groups};
  const Tuning best = tune_by_folds(sample, scores.values().of_rows(rows), options_, progress);
  thresholds_.row(fold) = best.thresholds;
  penalties_.row(fold) = best.penalties;
  return best.thresholds.t();
}

bool needs_tuning(const CpmOptions& options) {
  return options.thresholds.size() > 1 || (options.ridge && options.ridge_penalties.size() > 1);
}

Tuning tune_by_folds(const Sample& sample, const EdgeView& scores, const CpmOptions& options,
                     const Progress& progress) {
  const Columns columns(scores, options.select, options.threads);
  const arma::uword units = groups_or_singles(sample.groups, scores.n_rows).count();
  if (units < 2)
    refuse("a training set has only one group, so it cannot choose among settings",
           "Give one threshold and one penalty.");
  const Folds folds(random_folds(scores.n_rows, std::min(cpm_inner_folds, units), 1, options.seed,
                                 {sample.groups}));
  check_folds(folds, sample);
  const arma::mat confounds = sample.confounds.values().to_mat();
  const Scorer scorer(scores.n_rows, confounds,
                      confounds.is_empty() ? CpmStatistic::r : CpmStatistic::partial_r);

  Tuning tuning = {arma::rowvec(scores.n_cols), arma::rowvec(scores.n_cols)};
  arma::vec best(scores.n_cols, arma::fill::value(-2));
  const arma::uword candidates = options.ridge ? options.ridge_penalties.size() : 1;
  for (std::size_t k = 0; k < options.thresholds.size(); ++k) {
    const CpmOptions tried = {.select = options.select,
                              .thresholds = {options.thresholds[k]},
                              .standardize_edges = options.standardize_edges,
                              .joint = options.joint,
                              .ridge = options.ridge,
                              .ridge_penalties = options.ridge_penalties,
                              .threads = options.threads};
    const auto keep_best = [&](std::size_t score, const Selection&, const Predictions& predictions,
                               unsigned) {
      const arma::rowvec r = scorer.test(predictions, scores.col(score)).tail(candidates);
      for (arma::uword candidate = 0; candidate < candidates; ++candidate) {
        if (r[candidate] <= best[score] + 1e-9) continue;
        best[score] = r[candidate];
        tuning.thresholds[score] = tried.thresholds[0];
        tuning.penalties[score] = tried.ridge_penalties[candidate];
      }
    };
    CrossValidation(sample, folds, tried, true)
        .run(columns, keep_best, part_of(progress, k, 1, options.thresholds.size()));
  }
  return tuning;
}

}  // namespace numerus::stats
