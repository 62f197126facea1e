#include "numerus/stats/quest.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "numerus/stats/weber.hpp"
#include "support/errors.hpp"

namespace numerus::stats {
namespace {

const arma::vec eight_intensities = {-0.5, -0.8, -1.1, -0.9, -1, -1.2, -1, -0.85};
const arma::vec eight_responses = {1, 1, 0, 1, 1, 0, 0, 1};

// Psychtoolbox's values, given to ten decimals.
TEST(Quest, AgreesWithPsychtoolbox) {
  Quest quest;
  EXPECT_NEAR(quest.quantile_order(), 0.5897924672, 1e-10);
  EXPECT_NEAR(quest.next(), -0.6476611472, 1e-10);
  for (arma::uword i = 0; i < 8; ++i) quest.update(eight_intensities[i], eight_responses[i] == 1);
  const QuestEstimate batch =
      fit_quest(eight_intensities, eight_responses, {{0, 1, 2, 3, 4, 5, 6, 7}})[0];

  for (const QuestEstimate& estimate : {quest.estimate(), batch}) {
    EXPECT_NEAR(estimate.mean, -0.3781293075, 1e-10);
    EXPECT_NEAR(estimate.sd, 0.6751623740, 1e-10);
    EXPECT_NEAR(estimate.mode, -0.9, 1e-10);
    EXPECT_NEAR(estimate.median, -0.6827950641, 1e-10);
    EXPECT_NEAR(estimate.next, -0.5477500846, 1e-10);
    EXPECT_EQ(estimate.trials, 8);
    EXPECT_EQ(estimate.correct, 5);
    EXPECT_EQ(estimate.flag, FitFlag::not_converged);
  }
}

TEST(Quest, AccuracyAtTheThresholdIsTheCriterion) {
  for (const double criterion : {0.6, 0.75, 0.82, 0.95}) {
    const Quest quest({.p_threshold = criterion});
    // The shift is interpolated between points 0.01 apart.
    EXPECT_NEAR(quest.p_correct(0.3, 0.3), criterion, 2e-4);
    EXPECT_NEAR(quest.p_correct(-9, 0.3), 0.5, 1e-12);
    EXPECT_NEAR(quest.p_correct(9, 0.3), 0.995, 1e-12);
  }
}

TEST(Quest, MatchesAPlainProductOfProbabilities) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    RandomStream random(seed, "plain quest");
    const QuestOptions options{.guess = random.normal(),
                               .guess_sd = 0.3 + random.uniform(),
                               .p_threshold = 0.7,
                               .beta = 1 + 2 * random.uniform(),
                               .delta = 0.03,
                               .gamma = 0.25 * (seed % 3),
                               .grain = 0.02,
                               .range = 3};
    Quest quest(options);
    const arma::vec candidates = options.guess + 0.02 * arma::linspace(-75, 75, 151);
    arma::vec density =
        arma::exp(-arma::square((candidates - options.guess) / options.guess_sd) / 2);
    for (int trial = 0; trial < 30; ++trial) {
      const double offset = random.normal();
      const bool correct = random.uniform() < 0.7;
      quest.update(options.guess + offset, correct);
      const double counted =
          options.guess + std::clamp(0.02 * std::round(offset / 0.02), -1.5, 1.5);
      for (arma::uword j = 0; j < density.n_elem; ++j) {
        const double p = quest.p_correct(counted, candidates[j]);
        density[j] *= correct ? p : 1 - p;
      }
    }
    EXPECT_NEAR(quest.estimate().mean, arma::dot(density, candidates) / arma::accu(density), 1e-11);
  }
}

TEST(Quest, RecoversAKnownObserverAndCoversIt) {
  const QuestSimulationResult result =
      simulate_quest({.threshold = -0.623, .trials = 60, .runs = 400});
  EXPECT_NEAR(result.bias, 0, 0.02);
  EXPECT_LT(result.rmse, 0.08);
  EXPECT_NEAR(result.coverage, 0.95, 0.033);  // Three standard errors.
  EXPECT_LT(result.flagged, 20);
}

TEST(Quest, ShowsOnlyTheGivenLevels) {
  QuestOptions options = weber_quest_options();
  for (const auto [larger, smaller] : neuromarker_ratios) {
    options.levels.push_back(to_log10(number_ratio(larger, smaller), IntensityScale::ratio));
  }
  const QuestSimulationResult result = simulate_quest({.threshold = -0.55, .runs = 100}, options);
  EXPECT_THAT(arma::vec(arma::unique(result.intensity)),
              testing::Each(testing::AnyOfArray(options.levels)));
  EXPECT_NEAR(result.bias, 0, 0.05);
  // An observer who cannot tell the easiest level apart has no threshold to find.
  EXPECT_GE(simulate_quest({.threshold = 1, .runs = 100}, options).flagged, 90);
}

TEST(Quest, FlagsARunThatLeavesTheGrid) {
  for (const bool correct : {true, false}) {
    Quest quest;
    for (int trial = 0; trial < 60; ++trial) quest.update(quest.next(), correct);
    EXPECT_EQ(quest.estimate().flag, FitFlag::grid_end);
  }
  EXPECT_EQ(Quest().estimate().flag, FitFlag::no_trials);
}

TEST(Quest, ANarrowPriorAloneIsNoEstimate) {
  Quest flawless({.guess_sd = 0.1});
  Quest guesser = flawless;
  for (int trial = 0; trial < 20; ++trial) {
    flawless.update(0, true);
    guesser.update(-2, trial % 2 == 0);
  }
  EXPECT_EQ(flawless.estimate().flag, FitFlag::perfect);
  EXPECT_EQ(guesser.estimate().flag, FitFlag::chance);
}

TEST(Quest, SurvivesImpossibleResponsesAndLongRuns) {
  Quest strict({.beta = 100, .delta = 0, .gamma = 0});
  strict.update(50, false);
  strict.update(-arma::datum::inf, true);
  EXPECT_TRUE(std::isfinite(strict.estimate().mean));
  EXPECT_EQ(strict.estimate().outside_grid, 2);

  // A product of probabilities would underflow long before this.
  arma::vec correct(100'000, arma::fill::ones);
  correct.head(18'000).zeros();
  Quest quest;
  quest.update(arma::vec(100'000, arma::fill::value(-0.4)), correct);
  EXPECT_NEAR(quest.estimate().mean, -0.4, 1e-3);
  EXPECT_LT(quest.estimate().low, -0.4);
  EXPECT_GT(quest.estimate().high, -0.4);
}

TEST(Quest, SimulationIsTheSameForAnyThreadCount) {
  const auto run = [](unsigned threads) { return simulate_quest({.runs = 6, .threads = threads}); };
  EXPECT_TRUE(arma::approx_equal(run(1).intensity, run(3).intensity, "absdiff", 0));
}

TEST(Quest, ConvertsScales) {
  EXPECT_DOUBLE_EQ(to_log10(100, IntensityScale::linear), 2);
  EXPECT_DOUBLE_EQ(to_log10(11, IntensityScale::ratio), 1);
  EXPECT_DOUBLE_EQ(from_log10(-1, IntensityScale::ratio), 1.1);
  EXPECT_REFUSED(to_log10(0, IntensityScale::linear), "above 0");
  EXPECT_REFUSED(to_log10(1, IntensityScale::ratio), "above 1");
}

TEST(Quest, RefusesBadInput) {
  EXPECT_REFUSED(Quest({.guess_sd = 0}), "SD");
  EXPECT_REFUSED(Quest({.p_threshold = 0.5}), "never crosses");
  EXPECT_REFUSED(Quest({.p_threshold = 0.999}), "never crosses");
  EXPECT_REFUSED(Quest({.grain = 1e-9}), "100,000 grains");
  EXPECT_REFUSED(Quest().update(arma::datum::nan, true), "NaN");
  EXPECT_REFUSED(fit_quest({0, 1}, {1, 2}, {}), "trial 2: the response is not 0 or 1");
  EXPECT_REFUSED(fit_quest({0, 1}, {1, 0}, {{0, 2}}), "does not exist");
  EXPECT_REFUSED(simulate_quest({.trials = 1'000'000, .runs = 1000}), "100 million");
}

}  // namespace
}  // namespace numerus::stats
