#include "libstats/stats/cpm/plain_cpm.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace numerus::test {
namespace {

arma::vec plain_ranks(const arma::vec& values) {
  const arma::uvec order = arma::sort_index(values);
  arma::vec ranks(values.n_elem);
  for (arma::uword first = 0, last = 0; last < order.n_elem; ++last) {
    if (last + 1 < order.n_elem && values[order[last + 1]] == values[order[last]]) continue;
    for (arma::uword k = first; k <= last; ++k) ranks[order[k]] = (first + last) / 2.0;
    first = last + 1;
  }
  return ranks;
}

arma::mat as_selected(arma::mat values, stats::Correlation method) {
  if (method == stats::Correlation::spearman) {
    values.each_col([](arma::vec& column) { column = plain_ranks(column); });
  }
  return values;
}

/// Orthonormal columns that span an intercept and the confounds.
arma::mat plain_basis(arma::uword subjects, const arma::mat& confounds) {
  arma::mat design(subjects, 1, arma::fill::ones);
  confounds.each_col([&](const arma::vec& column) {
    if (arma::range(column) > 0) design = arma::join_rows(design, column - arma::mean(column));
  });
  arma::mat left;
  arma::vec sizes;
  arma::mat right;
  arma::svd_econ(left, sizes, right, arma::mat(arma::normalise(design)));
  return left.cols(arma::find(sizes > 1e-10 * sizes[0]));
}

/// Of length 1; zero where the confounds leave nothing.
arma::mat unit_residuals(const arma::mat& values, const arma::mat& confounds) {
  const arma::mat shifted = values.each_row() - values.row(0);
  arma::mat left = plain_residuals(shifted, confounds);
  for (arma::uword k = 0; k < left.n_cols; ++k) {
    const double length = arma::norm(left.col(k));
    left.col(k) *= length > 1e-12 * arma::norm(shifted.col(k)) ? 1 / length : 0;
  }
  return left;
}

/// For all subjects, from the least-squares fit to those in `train`. The `confounds` of those are
/// fitted too, but take no part in the prediction.
arma::vec plain_line(arma::mat predictors, const arma::vec& scores, const arma::uvec& train,
                     const arma::mat& confounds = {}) {
  const double mean = arma::mean(scores(train));
  predictors = predictors.cols(arma::find(arma::range(predictors.rows(train).eval()) > 0)).eval();
  if (predictors.is_empty()) return arma::vec(scores.n_elem, arma::fill::value(mean));
  predictors.each_row() -= arma::mean(predictors.rows(train));
  predictors.each_row() /= arma::stddev(predictors.rows(train));
  const arma::mat left = plain_residuals(predictors.rows(train), confounds);
  return mean + predictors * (arma::pinv(left, 1e-9) * (scores(train) - mean));
}

arma::mat z_scores(const arma::mat& values, const arma::uvec& train) {
  if (values.is_empty()) return values;
  const arma::mat centered = values.each_row() - arma::mean(values.rows(train));
  return centered.each_row() / arma::stddev(values.rows(train));
}

arma::vec plain_ridge(const arma::mat& chosen, const arma::vec& scores, const arma::uvec& train,
                      const arma::mat& confounds, double penalty) {
  const double mean = arma::mean(scores(train));
  if (chosen.is_empty()) return arma::vec(scores.n_elem, arma::fill::value(mean));
  const arma::mat z = z_scores(chosen, train);
  const arma::mat left = plain_residuals(z.rows(train), confounds);
  const arma::mat gram = left.t() * left;
  return mean + z * arma::solve(gram + penalty * z.n_cols * arma::eye(arma::size(gram)),
                                left.t() * (scores(train) - mean));
}

/// The options of one training set, with one threshold and one penalty.
stats::CpmOptions plain_tune(const arma::mat& edges, const arma::vec& scores,
                             const arma::uvec& train, const stats::CpmOptions& options) {
  if (options.thresholds.size() * options.ridge_penalties.size() == 1) return options;
  stats::CpmOptions inner = options;
  inner.confounds = rows_of(options.confounds, train);
  const arma::uvec folds =
      stats::random_folds(train.n_elem, 5, 1, options.seed, {rows_of(options.groups, train)});
  stats::CpmOptions best;
  double best_r = -2;
  for (const double threshold : options.thresholds) {
    for (const double penalty : options.ridge_penalties) {
      inner.thresholds = {threshold};
      inner.ridge_penalties = {penalty};
      const arma::mat predicted =
          plain_cpm(edges.rows(train), scores(train), folds, inner).predicted;
      const double r = plain_r(predicted.tail_cols(1), scores(train), inner.confounds);
      if (r <= best_r + 1e-9) continue;
      best_r = r;
      best = inner;
    }
  }
  return best;
}

arma::vec coarsened(const arma::vec& values, int levels) {
  if (levels == 0) return values;
  return arma::clamp(arma::floor((values / 4 + 0.5) * levels), 0, levels - 1);
}

}  // namespace

arma::mat plain_residuals(const arma::mat& values, const arma::mat& confounds) {
  const arma::mat basis = plain_basis(values.n_rows, confounds);
  return values - basis * (basis.t() * values);
}

arma::mat plain_widened(const arma::mat& confounds) {
  const arma::mat ranks =
      (as_selected(confounds, stats::Correlation::spearman) + 1) / (confounds.n_rows + 1.0) - 0.5;
  return arma::join_rows(confounds, ranks, arma::pow(ranks, 2), arma::pow(ranks, 3));
}

double plain_r(const arma::vec& predicted, const arma::vec& scores, const arma::mat& confounds) {
  if (arma::range(predicted) < 1e-12) return 0;
  const arma::mat wide = plain_widened(confounds);
  return arma::dot(unit_residuals(predicted, wide), unit_residuals(scores, wide));
}

arma::imat plain_select(const arma::mat& edges, const arma::mat& scores, stats::Correlation method,
                        double threshold, const arma::mat& confounds) {
  const arma::mat held = as_selected(confounds, method);
  const arma::mat r = unit_residuals(as_selected(edges, method), held).t() *
                      unit_residuals(as_selected(scores, method), held);
  const double critical =
      stats::critical_r(threshold, edges.n_rows - 1.0 - plain_basis(edges.n_rows, held).n_cols);
  return arma::conv_to<arma::imat>::from(r > critical) -
         arma::conv_to<arma::imat>::from(r < -critical);
}

PlainCpm plain_cpm(const arma::mat& edges, const arma::vec& scores, const arma::uvec& fold_of,
                   const stats::CpmOptions& options) {
  const arma::uword lines = options.joint ? 4 : 3;
  const arma::uword models = options.ridge ? lines + 1 : lines;
  PlainCpm result = {arma::mat(scores.n_elem, models), arma::mat(scores.n_elem, 1 + lines),
                     arma::vec(scores.n_elem), arma::uvec(models), arma::umat(edges.n_cols, 2)};
  for (arma::uword first = 0; first < fold_of.n_elem; ++first) {
    if (arma::any(fold_of.head(first) == fold_of[first])) continue;
    const arma::uvec train = arma::find(fold_of != fold_of[first]);
    const arma::uvec test = arma::find(fold_of == fold_of[first]);
    const auto keep = [&](arma::mat& all, arma::uword column, const arma::vec& predicted) {
      all(test, arma::uvec{column}) = predicted(test);
    };
    const stats::CpmOptions tuned = plain_tune(edges, scores, train, options);
    const arma::mat confounds = rows_of(options.confounds, train);
    const arma::imat chosen = plain_select(edges.rows(train), scores(train), options.select,
                                           tuned.thresholds[0], confounds);
    result.thresholds.push_back(tuned.thresholds[0]);
    result.times_chosen += arma::join_rows(chosen == 1, chosen == -1);
    result.baseline(test).fill(arma::mean(scores(train)));
    const auto strength = [&](int tail) -> arma::vec {
      const arma::mat values = edges.cols(arma::find(chosen == tail));
      return arma::sum(options.standardize_edges ? z_scores(values, train) : values, 1);
    };
    const std::array<arma::mat, 4> strengths = {strength(1), strength(-1),
                                                strength(1) - strength(-1),
                                                arma::join_rows(strength(1), strength(-1))};
    for (arma::uword model = 0; model < models; ++model) {
      const bool empty = model < 2 ? !arma::any(arma::vectorise(chosen) == (model == 0 ? 1 : -1))
                                   : chosen.is_zero();
      result.empty_folds[model] += empty ? 1 : 0;
      keep(result.predicted, model,
           model < lines ? plain_line(strengths[model], scores, train, confounds)
                         : plain_ridge(edges.cols(arma::find(chosen)), scores, train, confounds,
                                       tuned.ridge_penalties[0]));
    }
    for (arma::uword k = 0; k <= lines && !options.confounds.is_empty(); ++k) {
      const arma::mat both =
          arma::join_rows(options.confounds, k == 0 ? arma::mat() : strengths[k - 1]);
      keep(result.with_confounds, k, plain_line(both, scores, train));
    }
  }
  return result;
}

arma::mat plain_final_fit(const arma::mat& edges, const arma::vec& scores,
                          const stats::CpmOptions& options) {
  // A copy of the cohort is held out, so the training set is the cohort.
  const auto twice = [](const auto& values) { return arma::repmat(values, 2, 1).eval(); };
  stats::CpmOptions doubled = options;
  doubled.confounds = twice(options.confounds);
  doubled.groups = arma::uvec(arma::vectorise(twice(options.groups)));
  const arma::uvec fold_of = arma::regspace<arma::uvec>(0, 2 * scores.n_elem - 1) / scores.n_elem;
  return plain_cpm(twice(edges), twice(scores), fold_of, doubled)
      .predicted.head_rows(scores.n_elem);
}

Cohort random_cohort(const CohortShape& shape, std::uint64_t seed) {
  RandomStream random(seed, "test cohort");
  const auto draw = [&] {
    return arma::vec(arma::vec(shape.subjects).imbue([&] { return random.normal(); }));
  };
  Cohort cohort{arma::mat(shape.subjects, shape.edges), coarsened(draw(), shape.score_levels)};
  cohort.scores.head(2) = {0, 1};
  const arma::vec direction = arma::normalise(cohort.scores - arma::mean(cohort.scores));
  for (arma::uword edge = 0; edge < shape.edges; ++edge) {
    arma::vec values = draw();
    if (edge % 3 == 0) {
      const double size = std::min(0.999, shape.critical + 2 * random.normal() / shape.subjects);
      values -= direction * arma::dot(direction, values);
      values += direction * arma::norm(values) * std::tan(std::asin(std::max(size, 0.0)));
    }
    cohort.edges.col(edge) = coarsened(edge % 2 == 0 ? values : -values, shape.edge_levels) + 0.3;
  }
  cohort.edges.cols(0, 1).fill(0.1);
  cohort.edges(random.below(shape.subjects), 1) = 0.7;
  cohort.edges(random.below(shape.subjects), 2) = 1e4;
  cohort.edges.col(4) = cohort.scores;
  cohort.edges.col(5) = 0.01 * draw() - cohort.scores;
  return cohort;
}

arma::mat random_confounds(const Cohort& cohort, arma::uword count, std::uint64_t seed) {
  RandomStream random(seed, "test confounds");
  const auto draw = [&] {
    return arma::vec(arma::vec(cohort.scores.n_elem).imbue([&] { return random.normal(); }));
  };
  arma::mat confounds(cohort.scores.n_elem, 6);
  confounds.col(0) = arma::exp(draw() + 0.7 * cohort.scores / arma::stddev(cohort.scores));
  confounds.col(1) = coarsened(draw(), 2);
  confounds.col(2) = coarsened(draw(), 5);
  confounds(random.below(confounds.n_rows), 3) = 1;
  confounds.col(4) = 3 - 2 * confounds.col(0);
  confounds.col(5) = cohort.edges.col(3) + 0.2 * draw();
  return confounds.head_cols(count);
}

arma::uvec random_groups(arma::uword subjects, arma::uword largest, std::uint64_t seed) {
  RandomStream random(seed, "test groups");
  arma::uvec groups(subjects);
  for (arma::uword first = 0; first < subjects;) {
    const arma::uword end = std::min<arma::uword>(subjects, first + 1 + random.below(largest));
    groups.subvec(first, end - 1).fill(first);
    first = end;
  }
  random.shuffle(groups);
  return groups;
}

arma::umat random_permutations(arma::uword subjects, arma::uword count, std::uint64_t seed) {
  RandomStream random(seed, "test permutations");
  arma::umat permutations = arma::repmat(arma::regspace<arma::uvec>(0, subjects - 1), 1, count);
  permutations.each_col([&](arma::uvec& column) { random.shuffle(column); });
  return permutations;
}

arma::mat with_permuted(const arma::vec& scores, const arma::umat& permutations) {
  const arma::vec permuted = scores(arma::vectorise(permutations));
  return arma::join_rows(scores, arma::reshape(permuted, arma::size(permutations)));
}

}  // namespace numerus::test
