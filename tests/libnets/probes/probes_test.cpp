#include <cmath>
#include <vector>

#include "numerus/probes/answers.hpp"
#include "numerus/probes/similarity.hpp"
#include "numerus/probes/thermometer.hpp"
#include "numerus/probes/tuning.hpp"
#include "support/errors.hpp"

namespace numerus::probes {
namespace {

using testing::ElementsAre;

arma::mat seeded_noise(arma::uword rows, arma::uword columns, std::uint64_t seed) {
  RandomStream random(seed, "probes test");
  return arma::mat(rows, columns).imbue([&] { return random.normal(); });
}

arma::fmat as_floats(const arma::mat& values) { return arma::conv_to<arma::fmat>::from(values); }

/// 0, 1, ... `classes` - 1, 0, 1, ...
arma::uvec classes_in_turn(arma::uword classes, arma::uword repeats) {
  return arma::repmat(arma::regspace<arma::uvec>(0, classes - 1), repeats, 1);
}

arma::vec numbers_from_one(const arma::uvec& classes) {
  return arma::conv_to<arma::vec>::from(classes) + 1;
}

void expect_near(const arma::mat& actual, const arma::mat& expected, double tolerance) {
  EXPECT_TRUE(arma::approx_equal(actual, expected, "absdiff", tolerance)) << actual << expected;
}

TEST(Tuning, StreamedCurvesMatchTheDefinitionForAnyBatchesAndThreads) {
  const arma::vec numbers = numbers_from_one(classes_in_turn(5, 21));
  // 700 units span two chunks, and the offset exposes one-pass variance formulas.
  arma::fmat responses = as_floats(seeded_noise(700, 105, 1) + 1000);
  responses.row(3).fill(0.1F);
  TuningRecorder recorder(numbers, 700, {.threads = 2});
  recorder.add(responses.head_cols(38));
  EXPECT_REFUSED(recorder.curves(), "38 images, but 105");
  recorder.add(responses.tail_cols(67));
  const TuningCurves curves = recorder.curves();

  EXPECT_THAT(curves.levels, ElementsAre(1, 2, 3, 4, 5));
  const arma::mat all = arma::conv_to<arma::mat>::from(responses);
  arma::vec within(700, arma::fill::zeros);
  for (arma::uword k = 0; k < 5; ++k) {
    const arma::mat shown = all.cols(arma::find(numbers == k + 1));
    expect_near(curves.mean.col(k), arma::mean(shown, 1), 1e-10);
    expect_near(curves.sd.col(k), arma::stddev(shown, 0, 1), 1e-10);
    within += 20 * arma::var(shown, 0, 1);
  }
  const arma::vec explained = 1 - within / (104 * arma::var(all, 0, 1));
  expect_near(curves.explained.tail(696), explained.tail(696), 1e-10);
  EXPECT_TRUE(std::isnan(curves.explained[3]));
  expect_near(curves.sd, tuning_curves(responses, numbers, {.threads = 1}).sd, 0);
  EXPECT_REFUSED(recorder.add(responses), "210 images");
}

TEST(Tuning, PoolsManyValuesIntoEqualBinsAndKeepsTiesTogether) {
  const arma::vec area = {8, 1, 2, 3, 4, 5, 6, 7};
  const TuningCurves even = tuning_curves(as_floats(2 * area.t()), area, {.most_levels = 2});
  EXPECT_THAT(even.levels, ElementsAre(2.5, 6.5));
  EXPECT_THAT(even.mean, ElementsAre(5, 13));

  const arma::vec tied = {1, 1, 1, 1, 1, 2, 3, 4};
  EXPECT_THAT(tuning_curves(as_floats(tied.t()), tied, {.most_levels = 2}).counts,
              ElementsAre(5, 3));
}

TEST(Tuning, TellsStepsRampsAndPeaksApart) {
  const arma::mat curves = {{0, 0, 1, 1, 1}, {4, 3, 2, 1, 0}, {0, 1, 4, 2, 1}, {2, 2, 2, 2, 2}};
  EXPECT_THAT(steepness(curves), ElementsAre(1, 0.25, 0.75, testing::IsNan()));
  EXPECT_THAT(peak_height(curves), ElementsAre(0, 0, 0.75, testing::IsNan()));
  EXPECT_NEAR(trend(curves)[1], -1, 1e-15);
  EXPECT_THAT(total_activity(as_floats(curves)), ElementsAre(6, 6, 9, 6, 4));
}

TEST(Thermometer, LabelsPlantedUnitsAndOrdersTheirWeights) {
  const std::vector<UnitLabel> labels = label_units(
      {{0, 0.5, 0.9, 1}, {1, 1, 1, 0}, {0, 1, 1, 0}, {1, 1, 1, 1}, {0.6, 0.4, 0, 0}, {0, 0, 0, 0}});
  EXPECT_THAT(units_of_kind(labels, UnitKind::at_most), ElementsAre(1, 4));
  EXPECT_THAT(units_of_kind(labels, UnitKind::unselective), ElementsAre(3, 5));
  EXPECT_THAT(units_coding(labels, 2), ElementsAre(0, 1));
  EXPECT_THAT(units_coding(labels, 0), ElementsAre(4));

  arma::fmat weights(4, 6, arma::fill::zeros);
  weights.col(0) = {-1, -1, 1, -1};
  weights.col(1) = {1, 1, -1, -1};
  weights.col(4) = {2, -1, -1, -1};
  const HintonDiagram diagram = hinton_diagram(weights, labels);
  EXPECT_THAT(diagram.order, ElementsAre(4, 1, 0, 2, 3, 5));
  EXPECT_EQ(diagram.weights(0, 0), 2);
  EXPECT_EQ(diagram.at_most_excites, 0.75);
  EXPECT_EQ(diagram.at_most_inhibits, 1);
  EXPECT_EQ(diagram.at_least_excites, 0.5);
  EXPECT_EQ(diagram.at_least_inhibits, 1);
}

TEST(Thermometer, SilencingMatchesZeroingTheResponses) {
  const arma::fmat responses = as_floats(seeded_noise(12, 400, 2));
  const arma::fmat weights = as_floats(seeded_noise(4, 12, 3));
  const arma::fvec bias = {0.5, -0.5, 0, 0.2};
  const auto answers = [&](const arma::fmat& input) -> arma::uvec {
    return arma::index_max(weights * input + arma::repmat(bias, 1, 400), 0).t();
  };
  const arma::uvec truth = answers(responses);
  const std::vector<arma::uvec> lesions = {{}, {3}, {0, 5, 5, 11}};

  const arma::mat accuracy = silence(responses, truth, weights, bias, lesions);
  for (arma::uword k = 0; k < lesions.size(); ++k) {
    arma::fmat silenced = responses;
    silenced.rows(lesions[k]).zeros();
    for (arma::uword n = 0; n < 4; ++n) {
      EXPECT_DOUBLE_EQ(accuracy(k, n), 1.0 * arma::accu(answers(silenced) == n && truth == n) /
                                           arma::accu(truth == n));
    }
  }
  EXPECT_LT(accuracy.row(2).max(), 1);
  EXPECT_REFUSED(silence(responses, truth, weights, bias, {arma::uvec{12}}), "below 12");
}

TEST(Similarity, MatchesPearsonAndLeavesOutEachImageAgainstItself) {
  const arma::fmat responses = as_floats(seeded_noise(30, 6, 4));
  const Similarity similarity = representational_similarity(responses, classes_in_turn(3, 2));
  const arma::mat r = arma::cor(arma::conv_to<arma::mat>::from(responses));
  expect_near(similarity.images, r, 1e-12);
  EXPECT_NEAR(similarity.by_distance[0], (r(0, 3) + r(1, 4) + r(2, 5)) / 3, 1e-12);
  EXPECT_NEAR(similarity.by_distance[2], (r(0, 2) + r(0, 5) + r(3, 2) + r(3, 5)) / 4, 1e-12);
}

TEST(Answers, DistributionsAndBaselinesMatchHandCounts) {
  const arma::uvec truth = {0, 0, 0, 0, 1, 1};
  expect_near(response_distribution(truth, {0, 0, 0, 1, 1, 1}, 2), {{0.75, 0.25}, {0, 1}}, 0);
  EXPECT_REFUSED(response_distribution(truth, {0, 0, 0, 1, 1, 2}, 2), "below 2");

  // At 4 the classes are 0, 0, 0; at 9 they are 0, 1, 1.
  const arma::vec area = {4, 4, 4, 9, 9, 9};
  expect_near(matching_baseline(area, truth, 2), arma::vec{0.75 + 0.25 / 3, 2.0 / 3}, 1e-15);
  EXPECT_THAT(best_guesses(area, truth, {0, 4, 6.5, 7, 9, 50}), ElementsAre(0, 0, 0, 1, 1, 1));
}

TEST(Answers, RecoversThePlantedWeberFraction) {
  const arma::vec numbers = numbers_from_one(classes_in_turn(10, 4000));
  for (const double w : {0.08, 0.25}) {
    const stats::WeberFit fit =
        weber_fraction(numbers, numbers % (1 + w * seeded_noise(40000, 1, 5)));
    // Three standard errors.
    EXPECT_NEAR(fit.w, w, 0.05 * w);
    EXPECT_THAT(fit.trials, testing::AllOf(testing::Gt(18000), testing::Le(20000)));
  }
  EXPECT_EQ(weber_fraction(numbers, numbers).flag, stats::FitFlag::perfect);
  const ComparisonTrials ties = comparison_trials(numbers, 0 * numbers);
  EXPECT_NEAR(arma::mean(ties.correct), 0.5, 0.015);
  EXPECT_EQ(arma::vec(arma::max(ties.n1 / ties.n2, ties.n2 / ties.n1)).max(), 2);
}

TEST(Answers, FindsTheCueThatSwaysThem) {
  const arma::vec numbers = numbers_from_one(classes_in_turn(10, 500));
  const arma::mat noise = seeded_noise(5000, 3, 6);
  arma::mat cues(5000, 3, arma::fill::value(64));
  cues.col(0) = numbers + noise.col(0);
  cues.col(1) = numbers + noise.col(1);
  // Given the number, half of what is left is the first cue's. Errors are about 0.014.
  const CueEffects effects = cue_effects(cues.col(0) + noise.col(2), numbers, cues);
  EXPECT_NEAR(effects.cues[0].partial_r, std::sqrt(0.5), 0.03);
  EXPECT_NEAR(effects.cues[0].r2, 9.25 / 10.25, 0.01);
  EXPECT_NEAR(effects.cues[1].partial_r, 0, 0.045);
  EXPECT_NEAR(effects.number.partial_r, 0, 0.045);
  EXPECT_TRUE(std::isnan(effects.cues[2].r2));

  // A cue that is the number in disguise, and answers with no errors, leave nothing to correlate.
  cues.col(2) = 9 * numbers;
  EXPECT_TRUE(std::isnan(cue_effects(cues.col(0), numbers, cues).cues[2].partial_r));
  EXPECT_TRUE(std::isnan(cue_effects(numbers, numbers, cues).cues[0].partial_r));
}

}  // namespace
}  // namespace numerus::probes
