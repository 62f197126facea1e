// Where something other than the brain ties score to edges, the test must still reject 5% of
// cohorts, and must find a planted network. tests/long/cpm_levels.sh runs 4,000 cohorts of each.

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
  double effect = 1.2;   ///< Of the network that is planted to show power.
  bool applied = false;  ///< Tests a fixed model.

  [[nodiscard]] bool has_nuisance() const {
    return curve != nullptr || families || retests || sites;
  }
};

// The strong ones give about half of the score's variance.
double straight_line(double z) { return 1.5 * std::exp(z / 2); }
/// Here the confound is z itself.
double unskewed(double z) { return z; }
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

/// `push_on_network` is how far motion or site moves the planted edges, which rise with the score.
SimulatedStudy simulate_study(const Scenario& scenario, std::uint64_t seed, double effect,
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
    rules.strata = rules.strata.is_empty() ? higher : arma::uvec(rules.strata + 4 * higher);
  }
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
  return study;
}

/// The share of cohorts in which the main model has p of at most 0.05.
double rejected_share(const Scenario& scenario, std::size_t cohorts, double effect, bool adjusted,
                      double push_on_network = 0) {
  arma::vec rejected(cohorts);
  parallel_for(cohorts, 0, [&](std::size_t seed, unsigned) {
    auto [edges, scores, options] = simulate_study(scenario, seed, effect, push_on_network);
    if (!adjusted) options = {.thresholds = {0.05}, .permutations = 39, .threads = 1};
    const CpmResult result = scenario.applied
                                 ? test_predictions(arma::sum(edges, 1), scores, options)
                                 : cpm(edges, scores, options);
    rejected[seed] = result.models.back().p <= 0.05 ? 1 : 0;
  });
  return arma::mean(rejected);
}

std::size_t simulated_cohorts() {
  const char* asked = std::getenv("NUMERUS_SIMULATED_COHORTS");
  return asked != nullptr ? std::stoul(asked) : 200;
}

class CpmFalsePositives : public testing::TestWithParam<Scenario> {};

TEST_P(CpmFalsePositives, StayNearFivePercent) {
  const std::size_t cohorts = simulated_cohorts();
  const double level = rejected_share(GetParam(), cohorts, 0, true);
  const double power = rejected_share(GetParam(), cohorts / 10, GetParam().effect, true);
  const double naive = rejected_share(GetParam(), cohorts / 5, 0, false);
  std::printf("%-32s false positives %4.1f%%, unadjusted %3.0f%%, planted network found %3.0f%%\n",
              GetParam().name, 100 * level, 100 * naive, 100 * power);
  // Three standard errors, and never over 6% of 4,000.
  const double margin = 3 * std::sqrt(0.05 * 0.95 / cohorts);
  EXPECT_LE(level, cohorts >= 4000 ? 0.06 : 0.05 + margin);
  EXPECT_GE(level, 0.04 - margin);
  EXPECT_GT(power, 0.6);
  if (GetParam().has_nuisance()) {
    EXPECT_GT(naive, 0.15) << "the nuisance must be strong enough to mislead";
  }
}

TEST(CpmPower, IsTheSameWhetherTheConfoundOpposesTheNetworkOrAgrees) {
  const std::size_t cohorts = simulated_cohorts() / 2;
  for (const Scenario& scenario :
       {Scenario{.name = "Pearson",
                 .curve = straight_line,
                 .folds = 10,
                 .pearson = true,
                 .effect = 0.25},
        Scenario{.name = "Clear", .curve = straight_line, .folds = 10, .effect = 0.5},
        Scenario{.name = "Score", .curve = unskewed, .folds = 10, .effect = 0.25},
        Scenario{.name = "Sites", .sites = true, .folds = 10, .effect = 0.3},
        Scenario{.name = "Skewed", .curve = straight_line, .folds = 10, .effect = 0.25},
        Scenario{.name = "Classes", .curve = unskewed, .cases = 50, .folds = 10, .effect = 0.4}}) {
    const double agrees = rejected_share(scenario, cohorts, scenario.effect, true, 0.8);
    const double opposes = rejected_share(scenario, cohorts, scenario.effect, true, -0.8);
    std::printf("%-8s found in %.1f%% where the confound agrees, and %.1f%% where it opposes\n",
                scenario.name, 100 * agrees, 100 * opposes);
    EXPECT_GT(opposes, 0.5);
    // Ranks bend a confound's line, and what they leave of it helps or hinders the selection of
    // edges at the margin. docs/cpm-confounds.md has the figures.
    if (!scenario.pearson && scenario.effect == 0.25) continue;
    EXPECT_NEAR(opposes, agrees, 3 * std::sqrt(0.5 / cohorts));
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
        Scenario{.name = "FourConfounds", .curve = straight_line, .further_confounds = 3},
        Scenario{.name = "FifteenConfounds",
                 .curve = straight_line,
                 .further_confounds = 14,
                 .folds = 10},
        Scenario{.name = "SkewedScore", .curve = straight_line, .skewed = true},
        Scenario{.name = "RatingScale", .curve = straight_line, .levels = 4},
        Scenario{.name = "Retests", .curve = straight_line, .retests = true},
        Scenario{.name = "BalancedFolds", .folds = 10, .balanced_folds = true},
        Scenario{.name = "BalancedFoldsWithConfound",
                 .curve = straight_line,
                 .folds = 10,
                 .balanced_folds = true},
        Scenario{.name = "TwoClassesStratified", .cases = 33, .folds = 10},
        Scenario{
            .name = "TwoClassesWithConfound", .curve = straight_line, .cases = 33, .folds = 10},
        Scenario{.name = "TwoClassesWithStrongU", .curve = strong_u, .cases = 33},
        Scenario{.name = "TwoClassesWithSixConfounds",
                 .curve = straight_line,
                 .further_confounds = 5,
                 .cases = 50,
                 .folds = 10},
        Scenario{.name = "TwoClassesAtSites", .sites = true, .cases = 33, .folds = 10},
        Scenario{.name = "TwoClassesInFamilies", .families = true, .cases = 33, .folds = 10},
        Scenario{.name = "TwoClassesRetested",
                 .curve = straight_line,
                 .retests = true,
                 .cases = 40,
                 .folds = 5},
        Scenario{.name = "TwoClassesAllThree",
                 .curve = straight_line,
                 .families = true,
                 .sites = true,
                 .cases = 50,
                 .folds = 10},
        Scenario{.name = "RareCases", .cases = 10, .folds = 10},
        Scenario{.name = "RareCasesRepeated", .cases = 10, .folds = 5, .repeats = 5},
        Scenario{.name = "RareCasesWithConfound", .curve = straight_line, .cases = 12, .folds = 10},
        Scenario{
            .name = "RareCasesInFamilies", .families = true, .cases = 10, .folds = 10, .effect = 3},
        Scenario{.name = "AppliedWithConfound", .curve = strong_u, .applied = true},
        Scenario{
            .name = "AppliedToTwoClasses", .curve = straight_line, .cases = 33, .applied = true},
        Scenario{
            .name = "TunedRidgeWithConfound", .curve = straight_line, .folds = 3, .tuned = true}),
    [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace numerus::stats
