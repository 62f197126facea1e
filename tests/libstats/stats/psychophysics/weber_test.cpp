#include "numerus/stats/weber.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "support/errors.hpp"

namespace numerus::stats {
namespace {

struct Trials {
  arma::vec n1;
  arma::vec n2;
  arma::vec correct;

  void add(double a, double b, arma::uword right, arma::uword wrong) {
    n1 = arma::join_cols(n1, arma::vec(right + wrong, arma::fill::value(a)));
    n2 = arma::join_cols(n2, arma::vec(right + wrong, arma::fill::value(b)));
    correct = arma::join_cols(correct, arma::ones(right), arma::zeros(wrong));
  }
  [[nodiscard]] WeberFit fit(const WeberOptions& options = {}) const {
    return fit_weber(n1, n2, correct, options);
  }
};

Trials seven_ratios() {
  Trials trials;
  trials.add(12, 11, 11, 9);
  trials.add(9, 10, 13, 7);
  trials.add(7, 6, 13, 7);
  trials.add(10, 8, 15, 5);
  trials.add(6, 8, 17, 3);
  trials.add(9, 6, 19, 1);
  trials.add(12, 6, 19, 1);
  return trials;
}

// Draws the two noisy magnitudes that the model is derived from, and never calls its formula.
Trials observer(double w, double lapse, arma::uword count, unsigned seed) {
  RandomStream random(seed, "observer");
  Trials trials{arma::vec(count), arma::vec(count), arma::vec(count)};
  for (arma::uword i = 0; i < count; ++i) {
    const double larger = trials.n1[i] = 10 * (1 + 1.2 * random.uniform() * random.uniform());
    const double smaller = trials.n2[i] = 10;
    const bool seen = larger * (1 + w * random.normal()) > smaller * (1 + w * random.normal());
    trials.correct[i] = random.uniform() < lapse ? random.uniform() < 0.5 : seen;
  }
  return trials;
}

TrialGroups equal_groups(arma::uword count, arma::uword size) {
  TrialGroups groups;
  for (arma::uword g = 0; g < count; ++g) {
    groups.push_back(arma::regspace<arma::uvec>(g * size, (g + 1) * size - 1));
  }
  return groups;
}

double plain_log_likelihood(const Trials& trials, double w, double lapse) {
  double sum = 0;
  for (arma::uword i = 0; i < trials.correct.n_elem; ++i) {
    const double z =
        std::abs(trials.n1[i] - trials.n2[i]) / (w * std::hypot(trials.n1[i], trials.n2[i]));
    const double signed_z = trials.correct[i] == 1 ? z : -z;
    sum += std::log(lapse / 2 + (1 - lapse) * std::erfc(-signed_z / std::sqrt(2)) / 2);
  }
  return sum;
}

void expect_fit(const WeberFit& fit, double w, double low, double high, double limit_tolerance) {
  EXPECT_EQ(fit.flag, FitFlag::none);
  EXPECT_NEAR(fit.w, w, 1e-7);
  EXPECT_NEAR(fit.low, low, limit_tolerance);
  EXPECT_NEAR(fit.high, high, limit_tolerance);
}

TEST(Weber, ModelGivesThePublishedAccuracy) {
  EXPECT_NEAR(weber_p_correct(10, 8, 0.2), 0.78256, 5e-6);
  EXPECT_NEAR(weber_p_correct(8, 10, 0.2, 0.1), 0.9 * 0.78256 + 0.05, 5e-6);
}

// SciPy's minimize_scalar and brentq.
TEST(Weber, MaximumLikelihoodAgreesWithSciPy) {
  expect_fit(seven_ratios().fit(), 0.22268700, 0.16776124, 0.31517979, 1e-7);
  expect_fit(seven_ratios().fit({.lapse = 0.06}), 0.18943439, 0.13408871, 0.28150854, 1e-7);
}

// SciPy's quad. Our limits are interpolated within one of 200 cells.
TEST(Weber, PosteriorMeanAgreesWithSciPy) {
  expect_fit(seven_ratios().fit({.method = WeberMethod::bayes}), 0.23163823, 0.169845, 0.323453,
             2e-4);
  expect_fit(seven_ratios().fit({.method = WeberMethod::bayes, .lapse = 0.06}), 0.19689887,
             0.135486, 0.286754, 2e-4);
}

TEST(Weber, InterpolatedLikelihoodMatchesThePlainOne) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const double lapse = 0.02 * (seed % 3);
    const Trials trials = observer(0.03 + 0.015 * seed, lapse, 200 + 20 * seed, seed);
    const WeberFit fit = trials.fit({.lapse = lapse});
    const auto plain = [&](double w) { return plain_log_likelihood(trials, w, lapse); };
    ASSERT_EQ(fit.flag, FitFlag::none);
    EXPECT_GT(plain(fit.w), plain(fit.w * (1 + 1e-5)));
    EXPECT_GT(plain(fit.w), plain(fit.w * (1 - 1e-5)));
    EXPECT_NEAR(2 * (plain(fit.w) - plain(fit.low)), 3.841459, 1e-4);
    EXPECT_NEAR(2 * (plain(fit.w) - plain(fit.high)), 3.841459, 1e-4);
  }
}

TEST(Weber, RecoversAKnownObserverAndCoversIt) {
  constexpr arma::uword people = 600;
  for (const double lapse : {0.0, 0.05}) {
    const Trials trials = observer(0.2, lapse, people * 200, 7);
    for (const WeberMethod method : {WeberMethod::ml, WeberMethod::bayes}) {
      const WeberOptions options{.method = method, .lapse = lapse};
      double mean = 0;
      double coverage = 0;
      for (const WeberFit& fit :
           fit_weber(trials.n1, trials.n2, trials.correct, equal_groups(people, 200), options)) {
        mean += fit.w / people;
        coverage += fit.low < 0.2 && 0.2 < fit.high ? 1.0 / people : 0;
      }
      EXPECT_NEAR(mean, 0.2, 0.012);
      EXPECT_NEAR(coverage, 0.95, 0.027);  // Three standard errors.

      // All trials as one observer: the interval is far narrower than the table's grain.
      const WeberFit pooled = trials.fit(options);
      EXPECT_NEAR(pooled.w, 0.2, 0.005);
      EXPECT_LT(pooled.high - pooled.low, 0.007);
      EXPECT_NEAR(pooled.w, (pooled.low + pooled.high) / 2, 1e-4);
    }
  }
}

TEST(Weber, QuestMethodIsQuestOnTheLogOfRatioMinusOne) {
  const Trials trials = seven_ratios();
  Quest quest(weber_quest_options());
  quest.update(arma::log10(arma::max(trials.n1, trials.n2) / arma::min(trials.n1, trials.n2) - 1),
               trials.correct);
  const QuestEstimate expected = quest.estimate();
  expect_fit(trials.fit({.method = WeberMethod::quest}), std::pow(10, expected.mean),
             std::pow(10, expected.low), std::pow(10, expected.high), 1e-12);
}

TEST(Weber, PerfectAndChancePerformersGetAFlagAndNoNumber) {
  const auto flag_of = [](arma::uword right, arma::uword wrong, const WeberOptions& options) {
    Trials trials;
    trials.add(12, 9, right, wrong);
    trials.add(10, 10, 1, 2);
    const WeberFit fit = trials.fit(options);
    EXPECT_TRUE(std::isnan(fit.w) && std::isnan(fit.low) && std::isnan(fit.high));
    EXPECT_EQ(fit.trials, right + wrong);
    EXPECT_EQ(fit.equal_pairs, 3);
    return flag_name(fit.flag);
  };
  for (const WeberMethod method : {WeberMethod::ml, WeberMethod::bayes, WeberMethod::quest}) {
    EXPECT_EQ(flag_of(40, 0, {.method = method}), "perfect");
    EXPECT_EQ(flag_of(22, 18, {.method = method}), "chance");
    EXPECT_EQ(flag_of(0, 40, {.method = method}), "chance");
    EXPECT_EQ(flag_of(0, 0, {.method = method}), "no_trials");
  }
  EXPECT_EQ(flag_of(39, 1, {.lapse = 0.1}), "perfect");
  EXPECT_EQ(flag_of(32, 8, {.method = WeberMethod::bayes, .prior_high = 0.1}), "grid_end");
}

TEST(Weber, NearlyAllGuessersAreFlagged) {
  const Trials trials = observer(0.2, 1, 400 * 100, 3);
  int missed = 0;
  for (const WeberFit& fit :
       fit_weber(trials.n1, trials.n2, trials.correct, equal_groups(400, 100))) {
    missed += fit.flag != FitFlag::chance;
  }
  EXPECT_LE(missed, 20);  // The test is one-sided, so 10 are expected.
}

TEST(Weber, AnIntervalThatTheTrialsLeaveOpenStartsAtZero) {
  Trials trials;
  trials.add(12, 9, 37, 3);
  const WeberFit fit = trials.fit({.lapse = 0.1});
  EXPECT_NEAR(weber_p_correct(12, 9, fit.w, 0.1), 37.0 / 40, 1e-7);
  EXPECT_EQ(fit.low, 0);
}

TEST(Weber, TakesZeroAndHugeNumbers) {
  Trials trials;
  trials.add(0, 1e300, 30, 10);
  for (const WeberMethod method : {WeberMethod::ml, WeberMethod::quest}) {
    EXPECT_NO_THROW((void)trials.fit({.method = method}));
  }
  EXPECT_NEAR(trials.fit().w, 1 / 0.6744897502, 1e-6);
}

TEST(Weber, RefusesBadInput) {
  EXPECT_REFUSED(fit_weber({1, 2}, {2, 3}, {1, 1, 0}), "2 stimuli but 3 responses");
  EXPECT_REFUSED(fit_weber({1, -2}, {2, 3}, {1, 1}), "trial 2: a number of items is negative");
  EXPECT_REFUSED(seven_ratios().fit({.lapse = 1}), "lapse");
  EXPECT_REFUSED(seven_ratios().fit({.confidence = 95}), "confidence");
  EXPECT_REFUSED(seven_ratios().fit({.method = WeberMethod::quest, .lapse = 0.1}), "delta");
}

TEST(TrialBins, KeepLevelsApartAndPoolOnlyWhenThereAreMany) {
  const auto bins = bin_trials({2, 1, 2, 2, 2}, {1, 0, 0, 1, 1});
  ASSERT_EQ(bins.size(), 2);
  EXPECT_EQ(bins[1].stimulus, 2);
  EXPECT_EQ(bins[1].accuracy, 0.75);
  EXPECT_NEAR(bins[1].low, 0.30064184, 1e-8);  // SciPy's proportion_ci.
  EXPECT_NEAR(bins[1].high, 0.95441274, 1e-8);

  const auto pooled = bin_trials(arma::linspace(1, 100, 100), arma::ones(100), 4);
  ASSERT_EQ(pooled.size(), 4);
  EXPECT_EQ(pooled[3].trials, 25);
  EXPECT_DOUBLE_EQ(pooled[3].stimulus, 88);
}

}  // namespace
}  // namespace numerus::stats
