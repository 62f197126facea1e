// Cohorts in which something other than the brain ties score to edges.
#pragma once

#include <cstdlib>
#include <ostream>
#include "libstats/stats/cpm/plain_cpm.hpp"
#include "numerus/stats/cpm.hpp"
#include "support/samples.hpp"

namespace numerus::stats {

inline constexpr arma::uword simulated_subjects = 100;
inline constexpr arma::uword simulated_edges = 150;

struct Scenario {
  const char* name;
  /// How motion moves the score and a third of the edges, given the z-score of its logarithm.
  double (*curve)(double) = nullptr;
  arma::uword further_confounds = 0;  ///< Each moves the score and the same edges a little.
  bool families = false;
  bool retests = false;  ///< Each subject has 1 to 3 scans, and one score.
  bool sites = false;
  bool skewed = false;
  int levels = 0;         ///< Of a rating scale.
  arma::uword cases = 0;  ///< Makes two classes, with this many in the higher.
  arma::uword folds = 0;
  arma::uword repeats = 1;
  bool balanced_folds = false;  ///< By the score's quantiles.
  bool tuned = false;
  bool pearson = false;
  double effect = 1.2;     ///< Of the network that is planted to show power.
  bool applied = false;    ///< Tests a fixed model.
  double case_spread = 1;  ///< The SD of edges in the higher class, over that in the lower.
  bool whole = false;
  double (*shape)(double) = nullptr;  ///< Turns each edge into another measure.

  [[nodiscard]] bool has_nuisance() const {
    return curve != nullptr || families || retests || sites;
  }
};

// The strong ones give about half of the score's variance.
inline double straight_line(double z) { return 1.5 * std::exp(z / 2); }
/// Here the confound is z itself.
inline double unskewed(double z) { return z; }
inline double strong_u(double z) { return 0.75 * z * z; }
inline double weak_u(double z) { return 0.4 * z * z; }
inline double parabola(double z) { return 0.4 * std::exp(z); }
inline double sharp_v(double z) { return 1.5 * std::abs(z); }
inline double plateau(double z) { return 1.4 * std::tanh(1.5 * z); }

inline double streamlines(double z) { return std::round(20 * std::exp(0.6 * z)); }
inline double thresholded(double z) { return z > 1.2 ? z : 0; }

inline std::ostream& operator<<(std::ostream& out, const Scenario& scenario) {
  return out << scenario.name;
}

struct SimulatedStudy {
  arma::mat edges;
  arma::vec scores;
  CpmOptions options;
};

/// `push_on_network` is how far motion or site moves the planted edges, which rise with the score.
inline SimulatedStudy simulate_study(const Scenario& scenario, std::uint64_t seed, double effect,
                                     double push_on_network) {
  RandomStream random(seed, scenario.name);
  const arma::uvec person = scenario.retests
                                ? test::random_groups(simulated_subjects, 3, seed)
                                : arma::regspace<arma::uvec>(0, simulated_subjects - 1);
  const auto noise = [&](arma::uword columns) -> arma::mat {
    return test::normal_values(random, simulated_subjects, columns).rows(person);
  };
  const arma::vec ability = noise(1);
  // Edges share a factor, as real ones do.
  SimulatedStudy study = {noise(simulated_edges).each_col() + 0.4 * noise(1).col(0), ability};
  study.edges.tail_cols(20).each_col() += effect * ability;
  CpmOptions& options =
      study.options = {.thresholds = {0.05}, .permutations = 99, .seed = seed, .threads = 1};
  if (scenario.pearson) options.select = Correlation::pearson;
  FoldRules rules;
  if (scenario.skewed) study.scores = arma::exp(0.8 * ability);
  if (scenario.retests) {
    options.groups = rules.groups = person;
    study.edges += 0.7 * test::normal_values(random, simulated_subjects, simulated_edges);
  }
  if (scenario.curve != nullptr) {
    arma::vec push = noise(1);
    const arma::vec motion = scenario.curve == unskewed ? push : arma::vec(arma::exp(0.5 * push));
    push.transform(scenario.curve);
    study.scores += push;
    study.edges.head_cols(50).each_col() += 0.6 * push;
    study.edges.tail_cols(20).each_col() += push_on_network * push;
    options.confounds = motion;
  }
  for (arma::uword k = 0; k < scenario.further_confounds; ++k) {
    options.confounds = arma::join_rows(options.confounds, noise(1));
    study.scores += 0.2 * options.confounds.tail_cols(1);
    study.edges.head_cols(50).each_col() += 0.2 * options.confounds.tail_cols(1);
  }
  if (scenario.families) {
    options.groups = rules.groups = test::random_groups(simulated_subjects, 4, seed);
    study.scores += 1.3 * noise(1).eval().elem(rules.groups);
    study.edges += 1.5 * noise(simulated_edges).eval().rows(rules.groups);
  }
  if (scenario.sites) {
    // Four sites of unequal size, which differ in their means and in their spread.
    rules.strata = arma::conv_to<arma::uvec>::from(
        4 * arma::square(arma::linspace(0, 0.999, simulated_subjects)));
    const arma::vec push = 1.5 * noise(1).eval().elem(rules.strata);
    study.scores = study.scores % (1 + 0.3 * arma::conv_to<arma::vec>::from(rules.strata)) + push;
    study.edges.tail_cols(20).each_col() += push_on_network * push;
    study.edges += 0.7 * noise(simulated_edges).eval().rows(rules.strata);
    options.confounds =
        arma::join_rows(options.confounds, arma::eye(4, 4).eval().rows(rules.strata));
  }
  const arma::uvec place = arma::sort_index(arma::stable_sort_index(study.scores));
  if (scenario.levels > 0)
    study.scores =
        arma::clamp(arma::round(study.scores - arma::median(study.scores)), 0, scenario.levels - 1);
  if (scenario.cases > 0) {
    const arma::uvec higher =
        study.scores >= arma::sort(study.scores).eval()[simulated_subjects - scenario.cases];
    study.scores = arma::conv_to<arma::vec>::from(higher);
    study.edges.rows(arma::find(higher)) *= scenario.case_spread;
    rules.strata = rules.strata.is_empty() ? higher : arma::uvec(rules.strata + 4 * higher);
  }
  if (scenario.shape != nullptr)
    study.edges =
        arma::mat(study.edges.each_row() / arma::stddev(study.edges)).transform(scenario.shape);
  if (scenario.balanced_folds) {
    rules.strata = place / scenario.folds;
    options.folds_balance_scores = true;
  }
  if (scenario.folds > 0)
    options.folds = random_folds(simulated_subjects, scenario.folds, scenario.repeats, seed, rules);
  if (scenario.tuned) {
    options.thresholds = {0.02, 0.1};
    options.ridge = true;
    options.permutations = 19;
  }
  if (scenario.whole) options.whole = whole_kernel(study.edges, WholeEdges::z, {}, 1);
  return study;
}

inline std::size_t simulated_cohorts() {
  const char* asked = std::getenv("NUMERUS_SIMULATED_COHORTS");
  return asked != nullptr ? std::stoul(asked) : 200;
}

}  // namespace numerus::stats
