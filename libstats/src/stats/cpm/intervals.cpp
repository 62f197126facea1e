#include <cmath>

#include "numerus/stats/accuracy.hpp"
#include "stats/checks.hpp"
#include "stats/cpm/confounds.hpp"

namespace numerus::stats {
namespace {

/// The figures of the first repeat's predictions, with each subject counted any number of times. A
/// mean over repeats varies less under resampling, but hardly less between cohorts.
class WeightedFigures {
 public:
  /// With `from_baseline`, r is of the predictions less their training means.
  WeightedFigures(const CpmResult& result, const arma::vec& scores, const arma::mat& confounds,
                  bool from_baseline)
      : values_(fixed_axes(widened(confounds), scores.n_elem)),
        terms_(values_.n_cols),
        higher_(is_two_class(scores) ? scores == scores.max() : arma::uvec()) {
    values_ = arma::join_rows(values_, scores - arma::mean(scores));
    for (const CpmModelResult& model : result.models) {
      const arma::vec predicted = model.predicted.col(0);
      const arma::vec evidence = class_evidence(predicted, result.baselines.col(0));
      const arma::vec& tested = from_baseline ? evidence : predicted;
      values_ = arma::join_rows(values_, tested - arma::mean(tested));
      errors_ = arma::join_rows(errors_, arma::abs(predicted - scores));
      if (higher_.is_empty()) continue;
      evidence_ = arma::join_rows(evidence_, evidence);
      orders_.emplace_back(arma::sort_index(evidence));
    }
  }

  /// Models x 3: r, AUC and MAE.
  [[nodiscard]] arma::mat operator()(const arma::vec& counts) const {
    arma::mat sums = values_.t() * (values_.each_col() % counts);
    for (arma::uword k = 0; k < terms_; ++k) {
      // The axes have length 1, so this skips one that the resample lacks.
      if (sums.at(k, k) < 1e-9) continue;
      for (arma::uword j = k + 1; j < sums.n_cols; ++j) {
        const double share = sums.at(j, k) / sums.at(k, k);
        for (arma::uword i = j; i < sums.n_rows; ++i) sums.at(i, j) -= share * sums.at(i, k);
      }
    }
    arma::mat figures(errors_.n_cols, 3);
    for (arma::uword k = 0; k < errors_.n_cols; ++k) {
      const arma::uword own = terms_ + 1 + k;
      figures(k, 0) = sums(own, terms_) / std::sqrt(sums(own, own) * sums(terms_, terms_));
      figures(k, 1) = higher_.is_empty() ? undefined : auc(k, counts);
    }
    figures.col(2) = errors_.t() * counts / arma::accu(counts);
    return figures;
  }

 private:
  [[nodiscard]] double auc(arma::uword column, const arma::vec& counts) const {
    const arma::uvec& order = orders_[column];
    std::array<double, 2> below{}, tied{};
    double pairs = 0;
    for (arma::uword k = 0; k < order.n_elem; ++k) {
      tied[higher_[order[k]]] += counts[order[k]];
      if (k + 1 < order.n_elem &&
          evidence_.at(order[k + 1], column) == evidence_.at(order[k], column))
        continue;
      pairs += tied[1] * (below[0] + tied[0] / 2);
      below = {below[0] + tied[0], below[1] + tied[1]};
      tied = {};
    }
    return pairs / (below[0] * below[1]);
  }

  arma::mat values_;  ///< The confounds' axes, the score, and each model's predictions.
  arma::uword terms_;
  arma::uvec higher_;
  arma::mat errors_;
  arma::mat evidence_;
  std::vector<arma::uvec> orders_;
};

/// Draws x figures x models.
arma::cube resampled_figures(const WeightedFigures& figures, std::size_t models,
                             const CpmOptions& options, const Folds& groups) {
  arma::cube draws(accuracy_resamples, 3, models);
  for_each_column(accuracy_resamples, options.threads,
                  [&](std::size_t draw, Aligned<double>& times) {
                    RandomStream random(options.seed, "accuracy resample", draw);
                    times.assign(groups.count(), 0);
                    for (std::size_t k = 0; k < groups.count(); ++k)
                      ++times[random.below(groups.count())];
                    arma::vec counts(groups.subjects());
                    for (arma::uword i = 0; i < counts.n_elem; ++i)
                      counts[i] = times[groups.fold_of[i]];
                    const arma::mat found = figures(counts).t();
                    for (arma::uword k = 0; k < found.n_elem; ++k)
                      draws[draw + k * draws.n_rows] = found[k];
                  });
  return draws;
}

/// The groups that bound what is known: all, or for two classes, those that hold the rarer.
double telling_groups(const Folds& groups, const arma::vec& scores) {
  if (!is_two_class(scores)) return groups.count();
  const auto holding = [&](double label) {
    return std::ranges::count_if(groups.members, [&](const auto& group) {
      return std::ranges::any_of(group, [&](auto subject) { return scores[subject] == label; });
    });
  };
  return std::min(holding(scores.min()), holding(scores.max()));
}

/// Makes NaN those of a cross-validation's figures whose intervals fell short in simulation. Near
/// chance it is often far below what its model would reach: most of all where folds choose no edge,
/// or where the whole model's penalty swings between them.
void withhold_unsure(const CpmModelResult& model, CpmStatistic tested, const arma::vec3& margins,
                     arma::vec3& figures) {
  const bool by_auc = tested == CpmStatistic::auc;
  const double lead = by_auc ? figures[1] - 0.5 : figures[0];
  const double needed = model.name == "whole" ? margins[by_auc ? 1 : 0] : 0;
  if (!(lead > needed) || model.empty_folds > 0) figures.head(2).fill(undefined);
}

Interval stretched(Interval own, Interval other) {
  return {std::min(own.low, other.low), std::max(own.high, other.high)};
}

/// A sample that lacks the rare large errors has a low MAE, and a small standard error too. So the
/// top of its interval rises with the skewness of the resamples (Johnson 1978).
double skew_allowance(const arma::vec& maes) {
  const arma::vec deviations = maes - arma::mean(maes);
  const double lift =
      1.45 * arma::accu(arma::pow(deviations, 3)) / arma::dot(deviations, deviations);
  return lift > 0 ? lift : 0;
}

/// Each is symmetric on a scale that has no ends: Fisher's z, log odds, and the logarithm.
AccuracyIntervals around_figures(const arma::vec3& figures, const arma::vec3& margins,
                                 double groups) {
  const auto bounded = [](double r, double margin) {
    const Interval z = around(std::atanh(r), margin / (1 - r * r));
    return Interval{std::tanh(z.low), std::tanh(z.high)};
  };
  const Interval gini = bounded(2 * figures[1] - 1, 2 * margins[1]);
  const double factor = std::exp(margins[2] / figures[2]);
  AccuracyIntervals found = {bounded(figures[0], margins[0]),
                             {(1 + gini.low) / 2, (1 + gini.high) / 2},
                             {figures[2] / factor, figures[2] * factor}};
  // No resample varies where the classes do not overlap. Pairs that share nobody give a bound.
  if (figures[1] == 1) found.auc = {std::pow(0.025, 1 / groups), 1};
  return found;
}

}  // namespace

PredictionIntervals prediction_intervals(const CpmResult& result, const arma::vec& scores,
                                         const CpmOptions& options) {
  const std::size_t models = result.models.size();
  check_covers(result.baselines.n_rows, scores.n_elem, "predictions");
  const Folds groups = groups_or_singles(options.groups, scores.n_elem);
  const double count = telling_groups(groups, scores);
  PredictionIntervals found = {std::vector<AccuracyIntervals>(models)};
  if (count < accuracy_min_groups) return found;

  const WeightedFigures centered(result, scores, options.confounds, true);
  const arma::cube draws = resampled_figures(centered, models, options, groups);
  // A training mean falls as the held-out scores rise, which lowers r where a model is weak. No
  // fixed model has that handicap, so an interval stretches to take in the r without it.
  arma::vec handicaps;
  parallel_for(1, 1, [&](std::size_t, unsigned) {
    const bool is_centered = result.null.centers_folds && result.tested == CpmStatistic::partial_r;
    const WeightedFigures reported(result, scores, options.confounds, is_centered);
    handicaps =
        (centered(arma::ones(scores.n_elem)) - reported(arma::ones(scores.n_elem))).eval().col(0);
  });
  const double folds = 1.0 * result.fold_count / result.baselines.n_cols;
  const double widening = folds > 0 ? 1 + folds / (folds - 1) : 1;
  const double reach = critical_t(0.025, count - 1) * std::sqrt(widening * count / (count - 1));
  const auto margins_of = [&](const arma::mat& values) {
    arma::vec3 margins;
    for (arma::uword k = 0; k < 3; ++k) {
      const arma::vec defined = values.col(k).eval().elem(arma::find_finite(values.col(k)));
      margins[k] = 2 * defined.n_elem > values.n_rows ? reach * arma::stddev(defined) : undefined;
    }
    return margins;
  };
  std::vector<arma::vec3> figures, margins;
  for (std::size_t m = 0; m < models; ++m) {
    const CpmModelResult& model = result.models[m];
    arma::vec3& own = figures.emplace_back();
    own = {result.tested == CpmStatistic::partial_r ? model.partial_r : model.r, model.auc,
           model.mae};
    margins.push_back(margins_of(draws.slice(m)));
    if (folds > 0) withhold_unsure(model, result.tested, margins[m], own);
    found.models[m] = around_figures(own, margins[m], count);
    found.models[m].mae.high += std::sqrt(widening) * skew_allowance(draws.slice(m).col(2));
    found.models[m].r =
        stretched(found.models[m].r,
                  around_figures(own + arma::vec3{handicaps[m], 0, 0}, margins[m], count).r);
  }
  for (std::size_t a = 0; a < models; ++a) {
    for (std::size_t b = 0; b < models; ++b) {
      const arma::vec3 gaps = figures[a] - figures[b];
      // Training sets move two models apart, which no resample shows. So their shared subjects get
      // no credit: with it, coverage was 90%.
      const arma::vec3 both = folds > 0 ? arma::vec3(arma::hypot(margins[a], margins[b]))
                                        : margins_of(draws.slice(a) - draws.slice(b));
      found.differences[{a, b}] = {
          stretched(around(gaps[0], both[0]),
                    around(gaps[0] + handicaps[a] - handicaps[b], both[0])),
          around(gaps[1], both[1]), around(gaps[2], both[2])};
    }
  }
  return found;
}

}  // namespace numerus::stats
