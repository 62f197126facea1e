#include "numerus/stats/cpm.hpp"

#include <algorithm>
#include <cmath>

#include "stats/cpm/input_checks.hpp"
#include "stats/cpm/network.hpp"
#include "stats/cpm/scores.hpp"
#include "stats/cpm/validate.hpp"
#include "stats/cpm/whole_folds.hpp"

namespace numerus::stats {
namespace {

/// One partition for each repeat.
std::vector<Folds> checked_partitions(const Sample& sample, const arma::umat& labels) {
  std::vector<Folds> repeats;
  if (labels.is_empty()) {
    repeats.push_back(groups_or_singles(sample.groups, sample.edges.subjects()));
  } else {
    check_covers(labels.n_rows, sample.edges.subjects(), "folds");
    labels.each_col([&](const arma::uvec& repeat) { repeats.emplace_back(repeat); });
  }
  for (const Folds& folds : repeats) check_folds(folds, sample);
  return repeats;
}

/// Only the test of edges takes them out of turn, and so gains from holding their order. In a few
/// folds it takes so few that a large cohort does better to keep the memory.
Columns edge_columns(const EdgeView& edges, const CpmOptions& options) {
  const bool is_small = edges.n_rows * edges.n_cols < 16 << 20;
  return Columns::sorted_if(options.test_edges && (options.folds.is_empty() || is_small), edges,
                            options.select, options.threads);
}

/// One call of cpm(): it gathers what each repeat finds.
class Analysis {
 public:
  Analysis(const EdgeView& edges, const arma::vec& scores, const CpmOptions& options)
      : scores_(scores),
        options_(options),
        source_(scores, options),
        scorer_(scores.n_elem, options.confounds, statistic_for(scores, options),
                source_.kind().centers_folds),
        sample_{
            edge_columns(edges, options), {options.confounds, options.select, 1}, options.groups},
        repeats_(checked_partitions(sample_, options.folds)),
        everyone_(scores.n_elem),
        basis_(sample_.confounds, everyone_) {
    std::vector<std::string_view> names(cpm_model_names.begin(), cpm_model_names.end());
    if (options.joint) names.emplace_back("joint");
    if (options.ridge) names.emplace_back("ridge");
    selecting_ = names.size();
    if (options.whole) names.emplace_back("whole");
    for (const std::string_view name : names) result_.models.emplace_back().name = name;
    result_.times_chosen.zeros(edges.n_cols, 2);

    predicted_.zeros(scores.n_elem, repeats_.size(), names.size());
    result_.baselines.zeros(scores.n_elem, repeats_.size());
    statistics_.zeros(source_.count(), names.size());
    lesioned_.zeros(options.lesions.size(), selecting_);
    if (options.test_edges) edge_maxima_.zeros(source_.count());
  }

  CpmResult run() && {
    for (std::size_t repeat = 0; repeat < repeats_.size(); ++repeat) {
      Progress progress = repeat < null_repeats()
                              ? part_of(options_.progress, repeat, 1, null_repeats())
                              : part_of(options_.progress, 1, 0, 1);
      if (options_.whole) {
        for_each_batch(repeat, whole_batch_size(scores_.n_elem), part_of(progress, 0, 1, 2),
                       std::bind_front(&Analysis::run_whole_batch, this));
        progress = part_of(progress, 1, 1, 2);
      }
      CrossValidation validation(sample_, repeats_[repeat], options_);
      for_each_batch(repeat, validation.batch_size(), progress,
                     std::bind_front(&Analysis::run_batch, this, std::ref(validation)));
    }
    summarize();
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::size_t null_repeats() const {
    return source_.kind().keeps_folds ? 1 : repeats_.size();
  }

  template <class Run>
  void for_each_batch(std::size_t repeat, arma::uword most, const Progress& progress, Run run_one) {
    const arma::uword total = repeat < null_repeats() ? source_.count() : 1;
    const arma::uword batch = groups_of(groups_of(most, total), total);
    for (arma::uword first = 0; first < total; first += batch) {
      const arma::mat scores = source_.batch(first, std::min(batch, total - first));
      run_one(repeat, first, scores, part_of(progress, first, scores.n_cols, total));
    }
  }

  void run_whole_batch(std::size_t repeat, arma::uword first, const arma::mat& scores,
                       const Progress& progress) {
    const WholePredictions found = validate_whole(repeats_[repeat], scores, options_, progress);
    for_each_column(scores.n_cols, options_.threads, [&](std::size_t k, Aligned<double>&) {
      statistics_(first + k, selecting_) +=
          scorer_.test({found.held_out.col(k), found.baselines.col(k)}, scores.unsafe_col(k))[0];
    });
    if (first > 0) return;
    predicted_.slice(selecting_).col(repeat) = found.held_out.col(0);
    whole_with_confounds_ = arma::join_rows(whole_with_confounds_, found.with_confounds);
  }

  void run_batch(CrossValidation& validation, std::size_t repeat, arma::uword first,
                 const arma::mat& scores, const Progress& progress) {
    const Columns columns(scores, options_.select, options_.threads);
    std::vector<ExactCorrelation> exact(thread_count(options_.threads));
    Selection observed;
    const auto keep = [&](std::size_t score, const Selection& selection,
                          const Predictions& predictions, unsigned worker) {
      statistics_.row(first + score).head(selecting_) +=
          scorer_.test(predictions, scores.unsafe_col(score));
      if (first + score == 0) {
        observed = selection;
        record_predictions(predictions, repeat);
      } else if (options_.test_edges) {
        // The largest in any repeat is at least the largest over all of them, so p errs high.
        exact[worker].set_score(columns, score, everyone_, basis_);
        double& largest = edge_maxima_[first + score];
        largest = std::max(largest, largest_edge_statistic(selection, repeats_[repeat].count(),
                                                           sample_.edges, exact[worker]));
      }
    };
    validation.run(columns, keep, progress);
    if (first == 0) record_selection(validation, repeat, observed);
  }

  void record_predictions(const Predictions& predictions, std::size_t repeat) {
    result_.baselines.col(repeat) = predictions.baseline;
    Predictions all = predictions;
    if (options_.whole)
      all.held_out.insert_cols(selecting_, predicted_.slice(selecting_).col(repeat));
    scorer_.compare(all, scores_, 1.0 / repeats_.size(), result_);
    for (std::size_t model = 0; model < selecting_; ++model) {
      predicted_.slice(model).col(repeat) = predictions.held_out.col(model);
      result_.models[model].empty_folds += predictions.empty_folds[model];
    }
  }

  void record_selection(CrossValidation& validation, std::size_t repeat,
                        const Selection& selection) {
    const Folds& folds = repeats_[repeat];
    result_.fold_count += folds.count();
    result_.fold_thresholds =
        arma::join_cols(result_.fold_thresholds, validation.fold_thresholds(0));
    result_.fold_penalties = arma::join_cols(result_.fold_penalties, validation.fold_penalties(0));
    for (std::size_t tail = 0; tail < 2; ++tail) {
      arma::uword* times = result_.times_chosen.colptr(tail);
      for (const std::uint32_t edge : selection[tail].unanimous) times[edge] += folds.count();
      for (const auto [edge, votes] : selection[tail].disputed) times[edge] += votes;
    }
    // Each edge is chosen on its own merits, so a lesion changes no other choice.
    parallel_for(options_.lesions.size(), options_.threads, [&](std::size_t k, unsigned worker) {
      std::vector<bool> removed(sample_.edges.count());
      for (const arma::uword edge : options_.lesions[k]) removed[edge] = true;
      const Selection rest = {selection[0].without(removed), selection[1].without(removed)};
      lesioned_.row(k) += scorer_.test(validation.predict(scores_, 0, rest, worker), scores_);
    });
    if (options_.confounds.is_empty()) return;
    const arma::mat predicted = validation.predict_with_confounds(scores_, selection);
    with_confounds_.resize(scores_.n_elem, repeats_.size(), predicted.n_cols);
    for (arma::uword k = 0; k < predicted.n_cols; ++k)
      with_confounds_.slice(k).col(repeat) = predicted.col(k);
  }

  void summarize() {
    result_.null = source_.kind();
    result_.tested = statistic_for(scores_, options_);
    result_.confound_terms = scorer_.confound_terms();
    const auto fit_of = [&](const arma::mat& predicted) {
      return scorer_.describe(predicted, result_.baselines, scores_);
    };
    for (std::size_t k = 0; k < result_.models.size(); ++k) {
      CpmModelResult& model = result_.models[k];
      static_cast<CpmFit&>(model) = fit_of(predicted_.slice(k));
      model.statistic = statistics_(0, k) / repeats_.size();
      if (k < selecting_) model.lesioned = lesioned_.col(k) / repeats_.size();
      if (k + 1 < with_confounds_.n_slices) {
        model.q2_with_confounds = fit_of(with_confounds_.slice(k + 1)).q2;
      }
    }
    if (!with_confounds_.is_empty()) result_.confounds_only = fit_of(with_confounds_.slice(0));
    describe_edges(sample_, scores_, options_, result_);
    fit_consensus(sample_, scores_, options_, result_);
    result_.final_fit = fit_everyone(sample_, scores_, options_, result_);
    if (options_.ridge)
      result_.models[selecting_ - 1].pattern =
          ridge_pattern(sample_.edges.values(), result_.final_fit, options_.confounds);
    if (options_.whole) {
      CpmModelResult& whole = result_.models.back();
      whole.pattern = arma::vec(sample_.edges.count(), arma::fill::value(undefined));
      result_.final_fit.whole = fit_whole(scores_, options_, whole.pattern);
      if (!options_.confounds.is_empty())
        whole.q2_with_confounds = fit_of(whole_with_confounds_).q2;
    }
    const arma::uword permutations = statistics_.n_rows - 1;
    arma::mat null = statistics_.tail_rows(permutations) / null_repeats();
    for (arma::uword k = 0; k < null.n_cols && options_.given_permutations.is_empty(); ++k)
      null.col(k) =
          scorer_.widen_for_spread(null.col(k), result_.models[k], result_.baselines, scores_,
                                   k == selecting_ ? options_.whole.get() : nullptr);
    add_permutations(result_, null, edge_maxima_.tail(options_.test_edges ? permutations : 0));
  }

  const arma::vec& scores_;
  const CpmOptions& options_;
  ScoreSource source_;
  Scorer scorer_;
  Sample sample_;
  std::vector<Folds> repeats_;
  TrainingSet everyone_;
  ConfoundBasis basis_;

  std::size_t selecting_ = 0;  ///< How many models select edges: all but whole, which is last.

  CpmResult result_;
  arma::cube predicted_;            ///< Subjects x repeats x models.
  arma::cube with_confounds_;       ///< The same, of predict_with_confounds().
  arma::mat whole_with_confounds_;  ///< Subjects x repeats.
  arma::mat statistics_;            ///< Score vectors x models, summed over repeats.
  arma::mat lesioned_;              ///< Lesions x models, summed over repeats.
  arma::vec edge_maxima_;
};

}  // namespace

CpmResult cpm(const EdgeView& edges, const arma::vec& scores, const CpmOptions& options) {
  check_cpm_inputs(edges, "edge", scores, options);
  return Analysis(edges, scores, options).run();
}

}  // namespace numerus::stats
