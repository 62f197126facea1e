#pragma once

#include <array>
#include <cstdint>

#include <armadillo>

#include "numerus/stats/cpm.hpp"

// CPM straight from its definition, for the engine to be checked against.

namespace numerus::test {

/// Edges x score vectors: 1 or -1 for an edge chosen in that tail, else 0.
arma::imat plain_select(const arma::mat& edges, const arma::mat& scores, stats::Correlation method,
                        double threshold);

struct PlainCpm {
  std::array<arma::mat, 3> predicted;        ///< By model: subjects x score vectors.
  std::array<arma::uword, 3> empty_folds{};  ///< For the first score vector, as is the next.
  arma::umat times_chosen;
};

PlainCpm plain_cpm(const arma::mat& edges, const arma::mat& scores, const arma::uvec& fold_of,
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

/// Subjects x `count`.
arma::umat random_permutations(arma::uword subjects, arma::uword count, std::uint64_t seed);

/// Subjects x (1 + permutations): the observed scores, then the permuted ones.
arma::mat with_permuted(const arma::vec& scores, const arma::umat& permutations);

}  // namespace numerus::test
