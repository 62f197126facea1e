#pragma once

#include <cstdint>
#include <optional>

#include <armadillo>

#include "numerus/core/progress.hpp"
#include "numerus/core/random.hpp"

namespace numerus::stats {

struct CohortDesign {
  arma::uword subjects = 150;
  arma::uword nodes = 100;
  /// Half rise with the score and half fall. Unset plants as many edges as there are nodes.
  std::optional<arma::uword> planted_edges;
  /// The population correlation of each planted edge with the score. Zero gives a true null.
  double effect = 0.3;
  /// The share of their noise that planted edges have in common. Without any, their sum would
  /// predict the score almost perfectly, which no real network does.
  double shared_noise = 0.2;
  std::uint64_t seed = default_seed;
};

/// A cohort in which a known network carries a score. With s the standardized score, e the effect
/// and c the shared noise, a planted edge is its mean plus or minus a multiple of
///
///     e s + sqrt(1 - e^2) (sqrt(c) u + sqrt(1 - c) v)
///
/// where u is drawn for each subject and v for each subject and edge. Other edges hold only v.
/// Edges run along the rows of the upper triangle.
class SimulatedCohort {
 public:
  /// Throws InputError if a size or a share is out of range.
  explicit SimulatedCohort(const CohortDesign& design);

  /// Normal, with mean 100 and SD 15 in the population.
  [[nodiscard]] const arma::vec& scores() const { return scores_; }
  /// One per edge: 1 if it rises with the score, -1 if it falls, and otherwise 0.
  [[nodiscard]] const arma::ivec& tails() const { return tails_; }
  /// The population correlation of the score with the planted network's strength: the most that
  /// a model can reach on average.
  [[nodiscard]] double network_r() const;

  /// Subjects x edges, as Fisher z.
  [[nodiscard]] arma::mat edges(unsigned threads = 0, const Progress& progress = {}) const;
  /// Nodes x nodes: one row of edges() as a matrix, with a diagonal of zeros.
  [[nodiscard]] arma::mat connectome(arma::uword subject) const;
  /// Frames x nodes. Here v is the sampling error of the series' own correlations, so the effect
  /// holds as closely as that error has Fisher's variance of 1 / (frames - 3).
  ///
  /// Throws InputError if no correlation matrix can hold so large a network in so few frames.
  [[nodiscard]] arma::mat time_series(arma::uword subject, arma::uword frames) const;

 private:
  [[nodiscard]] arma::vec subject_edges(arma::uword subject) const;
  [[nodiscard]] arma::mat as_matrix(const arma::vec& edges) const;

  CohortDesign design_;
  arma::vec scores_;
  arma::vec network_level_;  ///< Per subject: the terms in s and u.
  arma::vec mean_z_;         ///< Per edge.
  arma::ivec tails_;
  double own_noise_ = 1;  ///< The weight of v in a planted edge.
};

}  // namespace numerus::stats
