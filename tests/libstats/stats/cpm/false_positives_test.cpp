// Where something other than the brain ties score to edges, the test must still reject 5% of
// cohorts, and must find a planted network. tests/long/cpm_levels.sh runs 1,000 cohorts of each.

#include <cstdio>
#include <cstdlib>

#include <gmock/gmock.h>

#include "libstats/stats/cpm/plain_cpm.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/cpm.hpp"
#include "support/samples.hpp"

namespace numerus::stats {
namespace {

constexpr arma::uword simulated_subjects = 100;
constexpr arma::uword simulated_edges = 150;

struct Scenario {
  const char* name;
  /// How motion moves the score and a third of the edges, given the z-score of its logarithm.
  double (*curve)(double) = nullptr;
  bool families = false;
  bool sites = false;
  bool two_class = false;
  arma::uword folds = 0;
  bool tuned = false;

  [[nodiscard]] bool has_nuisance() const { return curve != nullptr || families || sites; }
};

// The strong ones give about half of the score's variance.
double straight_line(double z) { return 1.5 * std::exp(z / 2); }
double strong_u(double z) { return 0.75 * z * z; }
double weak_u(double z) { return 0.4 * z * z; }
double parabola(double z) { return 0.4 * std::exp(z); }
double sharp_v(double z) { return 1.5 * std::abs(z); }
double plateau(double z) { return 1.4 * std::tanh(1.5 * z); }

std::ostream& operator<<(std::ostream& out, const Scenario& scenario) {
  return out << scenario.name;
}

struct SimulatedStudy {
  arma::mat edges;
  arma::vec scores;
  CpmOptions options;
};

SimulatedStudy simulate_study(const Scenario& scenario, std::uint64_t seed, double effect) {
  RandomStream random(seed, scenario.name);
  const auto noise = [&](arma::uword columns) {
    return test::normal_values(random, simulated_subjects, columns);
  };
  const arma::vec ability = noise(1);
  // Edges share a factor, as real ones do.
  SimulatedStudy study = {noise(simulated_edges).each_col() + 0.4 * noise(1).col(0), ability};
  study.edges.tail_cols(20).each_col() += effect * ability;
  CpmOptions& options =
      study.options = {.thresholds = {0.05}, .permutations = 99, .seed = seed, .threads = 1};
  FoldRules rules;
  if (scenario.curve != nullptr) {
    arma::vec push = noise(1);
    const arma::vec motion = arma::exp(0.5 * push);
    push.transform(scenario.curve);
    study.scores += push;
    study.edges.head_cols(50).each_col() += 0.6 * push;
    options.confounds = motion;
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
    study.scores = study.scores % (1 + 0.3 * arma::conv_to<arma::vec>::from(rules.strata)) +
                   1.5 * noise(1).eval().elem(rules.strata);
    study.edges += 0.7 * noise(simulated_edges).eval().rows(rules.strata);
    options.confounds =
        arma::join_rows(options.confounds, arma::eye(4, 4).eval().rows(rules.strata));
  }
  if (scenario.two_class) {
    const arma::uvec higher =
        study.scores > arma::sort(study.scores).eval()[simulated_subjects * 2 / 3];
    study.scores = arma::conv_to<arma::vec>::from(higher);
    rules.strata = rules.strata.is_empty() ? higher : arma::uvec(rules.strata + 4 * higher);
    options.folds_balance_scores = scenario.folds > 0;
  }
  if (scenario.folds > 0)
    options.folds = random_folds(simulated_subjects, scenario.folds, 1, seed, rules);
  if (scenario.tuned) {
    options.thresholds = {0.02, 0.1};
    options.ridge = true;
    options.permutations = 19;
  }
  return study;
}

/// The share of cohorts in which the main model has p of at most 0.05.
double rejected_share(const Scenario& scenario, std::size_t cohorts, double effect, bool adjusted) {
  arma::vec rejected(cohorts);
  parallel_for(cohorts, 0, [&](std::size_t seed, unsigned) {
    auto [edges, scores, options] = simulate_study(scenario, seed, effect);
    if (!adjusted) options = {.thresholds = {0.05}, .permutations = 39, .threads = 1};
    rejected[seed] = cpm(edges, scores, options).models.back().p <= 0.05 ? 1 : 0;
  });
  return arma::mean(rejected);
}

class CpmFalsePositives : public testing::TestWithParam<Scenario> {};

TEST_P(CpmFalsePositives, StayNearFivePercent) {
  const char* asked = std::getenv("NUMERUS_SIMULATED_COHORTS");
  const std::size_t cohorts = asked != nullptr ? std::stoul(asked) : 200;
  const double level = rejected_share(GetParam(), cohorts, 0, true);
  const double power = rejected_share(GetParam(), cohorts / 10, 1.2, true);
  const double naive = rejected_share(GetParam(), cohorts / 5, 0, false);
  std::printf("%-28s false positives %4.1f%%, unadjusted %3.0f%%, planted network found %3.0f%%\n",
              GetParam().name, 100 * level, 100 * naive, 100 * power);
  // Three standard errors.
  EXPECT_NEAR(level, 0.05, 3 * std::sqrt(0.05 * 0.95 / cohorts));
  EXPECT_GT(power, 0.6);
  if (GetParam().has_nuisance()) {
    EXPECT_GT(naive, 0.15) << "the nuisance must be strong enough to mislead";
  }
}

INSTANTIATE_TEST_SUITE_P(
    , CpmFalsePositives,
    testing::Values(
        Scenario{.name = "StraightConfound", .curve = straight_line},
        Scenario{.name = "StrongU", .curve = strong_u}, Scenario{.name = "WeakU", .curve = weak_u},
        Scenario{.name = "Parabola", .curve = parabola},
        Scenario{.name = "SharpV", .curve = sharp_v}, Scenario{.name = "Plateau", .curve = plateau},
        Scenario{.name = "StrongUTenFold", .curve = strong_u, .folds = 10},
        Scenario{.name = "Siblings", .families = true},
        Scenario{.name = "SiblingsTenFold", .families = true, .folds = 10},
        Scenario{.name = "Sites", .sites = true},
        Scenario{.name = "SitesTenFold", .sites = true, .folds = 10},
        Scenario{.name = "AllThree",
                 .curve = straight_line,
                 .families = true,
                 .sites = true,
                 .folds = 10},
        Scenario{.name = "TwoClassesStratified", .two_class = true, .folds = 10},
        Scenario{.name = "TwoClassesWithConfound",
                 .curve = straight_line,
                 .two_class = true,
                 .folds = 10},
        Scenario{
            .name = "TunedRidgeWithConfound", .curve = straight_line, .folds = 3, .tuned = true}),
    [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace numerus::stats
