#pragma once

#include <cstdint>
#include <vector>

#include <armadillo>

#include "numerus/stats/cpm.hpp"

// CPM straight from its definition, for the engine to be checked against.

namespace numerus::test {

/// Less the least-squares fit of an intercept and the confounds.
arma::mat plain_residuals(const arma::mat& values, const arma::mat& confounds);
arma::mat plain_widened(const arma::mat& confounds);
/// Given the widened confounds; 0 for a constant prediction.
double plain_r(const arma::vec& predicted, const arma::vec& scores,
               const arma::mat& confounds = {});

/// Edges x score vectors: 1 or -1 for an edge chosen in that tail, else 0.
arma::imat plain_select(const arma::mat& edges, const arma::mat& scores, stats::Correlation method,
                        double threshold, const arma::mat& confounds = {});

/// Some rows of a matrix, which may have no columns or no rows.
template <class Matrix>
Matrix rows_of(const Matrix& values, const arma::uvec& rows) {
  return values.is_empty() ? values : Matrix(values.rows(rows));
}

struct PlainCpm {
  arma::mat predicted;  ///< Subjects x models.
  /// On the confounds alone, then with the strengths of each model but ridge.
  arma::mat with_confounds;
  arma::vec baseline;
  arma::uvec empty_folds;
  arma::umat times_chosen;
  std::vector<double> thresholds;  ///< In the order of each fold's first subject.
};

PlainCpm plain_cpm(const arma::mat& edges, const arma::vec& scores, const arma::uvec& fold_of,
                   const stats::CpmOptions& options);

/// Subjects x models: the fitted values of the whole procedure, trained on everyone.
arma::mat plain_final_fit(const arma::mat& edges, const arma::vec& scores,
                          const stats::CpmOptions& options);

struct CohortShape {
  arma::uword subjects;
  arma::uword edges;
  double critical;       ///< A third of the edges have an r close to this, where folds disagree.
  int score_levels = 0;  ///< Zero for no ties.
  int edge_levels = 0;
};

struct Cohort {
  arma::mat edges;
  arma::vec scores;
};

/// Its first edges are awkward: one constant, one constant but for a subject, one with an outlier,
/// and the score itself under each sign.
Cohort random_cohort(const CohortShape& shape, std::uint64_t seed);

/// Subjects x `count`, at most 6. In turn: a skewed one that follows the score, two levels, a few
/// tied values, a level that one subject has, a copy of the first, and one that follows an edge.
arma::mat random_confounds(const Cohort& cohort, arma::uword count, std::uint64_t seed);

/// A label for each subject, in scattered groups of 1 to `largest`.
arma::uvec random_groups(arma::uword subjects, arma::uword largest, std::uint64_t seed);

/// Subjects x `count`.
arma::umat random_permutations(arma::uword subjects, arma::uword count, std::uint64_t seed);

/// Subjects x (1 + permutations): the observed scores, then the permuted ones.
arma::mat with_permuted(const arma::vec& scores, const arma::umat& permutations);

}  // namespace numerus::test
