#include "libstats/stats/cpm/plain_cpm.hpp"

#include <algorithm>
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

/// Centered and of length 1; zero for a constant.
arma::mat unit_columns(arma::mat values, stats::Correlation method) {
  values.each_col([&](arma::vec& column) {
    if (column.min() == column.max()) {
      column.zeros();
      return;
    }
    if (method == stats::Correlation::spearman) column = plain_ranks(column);
    column = arma::normalise(column - arma::mean(column));
  });
  return values;
}

arma::vec coarsened(const arma::vec& values, int levels) {
  if (levels == 0) return values;
  return arma::clamp(arma::floor((values / 4 + 0.5) * levels), 0, levels - 1);
}

}  // namespace

arma::imat plain_select(const arma::mat& edges, const arma::mat& scores, stats::Correlation method,
                        double threshold) {
  const arma::mat r = unit_columns(edges, method).t() * unit_columns(scores, method);
  const double critical = stats::critical_r(threshold, edges.n_rows - 2.0);
  return arma::conv_to<arma::imat>::from(r > critical) -
         arma::conv_to<arma::imat>::from(r < -critical);
}

PlainCpm plain_cpm(const arma::mat& edges, const arma::mat& scores, const arma::uvec& fold_of,
                   const stats::CpmOptions& options) {
  PlainCpm result;
  result.predicted = {scores, scores, scores};
  result.times_chosen.zeros(edges.n_cols, 2);
  for (const arma::uword fold : arma::uvec(arma::unique(fold_of))) {
    const arma::uvec train = arma::find(fold_of != fold);
    const arma::uvec test = arma::find(fold_of == fold);
    const arma::mat training_edges = edges.rows(train);
    const arma::mat training_scores = scores.rows(train);
    const arma::imat chosen =
        plain_select(training_edges, training_scores, options.select, options.threshold);
    result.times_chosen += arma::join_rows(chosen.col(0) == 1, chosen.col(0) == -1);
    arma::mat values = edges;
    if (options.standardize_edges) {
      values.each_row() -= arma::mean(training_edges);
      values.each_row() /= arma::stddev(training_edges);
    }
    for (arma::uword k = 0; k < scores.n_cols; ++k) {
      const arma::vec positive = arma::sum(values.cols(arma::find(chosen.col(k) == 1)), 1);
      const arma::vec negative = arma::sum(values.cols(arma::find(chosen.col(k) == -1)), 1);
      const std::array<arma::vec, 3> strengths = {positive, negative, positive - negative};
      const arma::vec y = training_scores.col(k);
      for (std::size_t model = 0; model < 3; ++model) {
        const arma::vec strength = strengths[model] - arma::mean(strengths[model](train));
        const arma::vec x = strength(train);
        const bool empty = x.min() == x.max();
        if (empty && k == 0) ++result.empty_folds[model];
        const double slope = empty ? 0 : arma::dot(x, y - arma::mean(y)) / arma::dot(x, x);
        for (const arma::uword subject : test) {
          result.predicted[model](subject, k) = arma::mean(y) + slope * strength[subject];
        }
      }
    }
  }
  return result;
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
