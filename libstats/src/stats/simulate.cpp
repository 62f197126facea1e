#include "numerus/stats/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"

namespace numerus::stats {
namespace {

// Resting connectomes have modules, and vary between people by about this much.
constexpr arma::uword modules = 6;
constexpr double z_within_module = 0.3;
constexpr double z_between_modules = 0.08;
constexpr double edge_sd = 0.15;

arma::uword edge_count(const CohortDesign& design) { return design.nodes * (design.nodes - 1) / 2; }

arma::uword planted_count(const CohortDesign& design) {
  return design.planted_edges.value_or(design.nodes);
}

void check(const CohortDesign& design) {
  if (design.subjects < 1 || design.nodes < 3) {
    throw InputError({.cause = "a simulated cohort needs a subject and at least 3 nodes"});
  }
  if (planted_count(design) > edge_count(design)) {
    throw InputError({.cause = std::to_string(design.nodes) + " nodes have only " +
                               std::to_string(edge_count(design)) + " edges",
                      .remedy = "Plant fewer edges, or add nodes."});
  }
  if (!(design.effect >= 0 && design.effect < 1 && design.shared_noise >= 0 &&
        design.shared_noise < 1)) {
    throw InputError({.cause = "the effect and the shared noise must be at least 0 and below 1"});
  }
}

}  // namespace

SimulatedCohort::SimulatedCohort(const CohortDesign& design) : design_(design) {
  check(design);
  const double noise = 1 - design.effect * design.effect;
  own_noise_ = std::sqrt(noise * (1 - design.shared_noise));
  scores_.set_size(design.subjects);
  network_level_.set_size(design.subjects);
  for (arma::uword subject = 0; subject < design.subjects; ++subject) {
    RandomStream random(design.seed, "simulated score", subject);
    const double score = random.normal();
    scores_[subject] = 100 + 15 * score;
    network_level_[subject] =
        design.effect * score + std::sqrt(noise * design.shared_noise) * random.normal();
  }

  mean_z_.set_size(edge_count(design));
  for (arma::uword a = 0, edge = 0; a < design.nodes; ++a) {
    for (arma::uword b = a + 1; b < design.nodes; ++b) {
      const bool together = a * modules / design.nodes == b * modules / design.nodes;
      mean_z_[edge++] = together ? z_within_module : z_between_modules;
    }
  }
  tails_.zeros(edge_count(design));
  for (arma::uword k = 0; k < planted_count(design); ++k) tails_[k] = k % 2 == 0 ? 1 : -1;
  RandomStream(design.seed, "planted edges").shuffle(tails_);
}

double SimulatedCohort::network_r() const {
  const auto planted = static_cast<double>(planted_count(design_));
  if (planted == 0) return 0;
  // Averaging k edges removes all but 1 / k of their own noise from a variance of 1.
  return design_.effect / std::sqrt(1 - own_noise_ * own_noise_ * (1 - 1 / planted));
}

arma::vec SimulatedCohort::subject_edges(arma::uword subject) const {
  RandomStream random(design_.seed, "simulated edges", subject);
  const double level = network_level_(subject);
  arma::vec edges = mean_z_;
  for (arma::uword edge = 0; edge < edges.n_elem; ++edge) {
    const double own = random.normal();
    edges[edge] += edge_sd * (tails_[edge] == 0 ? own : tails_[edge] * level + own_noise_ * own);
  }
  return edges;
}

arma::mat SimulatedCohort::as_matrix(const arma::vec& edges) const {
  arma::mat matrix(design_.nodes, design_.nodes, arma::fill::zeros);
  for (arma::uword a = 0, edge = 0; a < design_.nodes; ++a) {
    for (arma::uword b = a + 1; b < design_.nodes; ++b) matrix(a, b) = matrix(b, a) = edges[edge++];
  }
  return matrix;
}

arma::mat SimulatedCohort::edges(unsigned threads, const Progress& progress) const {
  // A subject is a row, so subjects go in blocks that fill whole cache lines.
  constexpr arma::uword block = 16;
  arma::mat all(design_.subjects, mean_z_.n_elem, arma::fill::none);
  const auto fill = [&](std::size_t index, unsigned) {
    const arma::uword first = index * block;
    arma::mat some(all.n_cols, std::min(block, all.n_rows - first), arma::fill::none);
    for (arma::uword k = 0; k < some.n_cols; ++k) some.col(k) = subject_edges(first + k);
    all.rows(first, first + some.n_cols - 1) = some.t();
  };
  parallel_for((all.n_rows + block - 1) / block, threads, fill, progress);
  return all;
}

arma::mat SimulatedCohort::connectome(arma::uword subject) const {
  return as_matrix(subject_edges(subject));
}

arma::mat SimulatedCohort::time_series(arma::uword subject, arma::uword frames) const {
  if (frames < 4) throw InputError({.cause = "a simulated time series needs at least 4 frames"});
  const double shift = network_level_(subject) / (own_noise_ * std::sqrt(frames - 3.0));
  arma::mat r = as_matrix(arma::tanh(mean_z_ + shift * arma::conv_to<arma::vec>::from(tails_)));
  r.diag().ones();
  arma::mat mixing;
  if (!arma::chol(mixing, r)) {
    throw InputError({.cause = "no time series of " + std::to_string(frames) +
                               " frames can carry a planted network this large or strong",
                      .remedy = "Use more frames, fewer planted edges or a smaller effect."});
  }
  RandomStream random(design_.seed, "simulated frames", subject);
  arma::mat independent(frames, design_.nodes, arma::fill::none);
  for (double& value : independent) value = random.normal();
  return independent * mixing;
}

}  // namespace numerus::stats
