#include "numerus/probes/number_units.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "numerus/probes/unit_observer.hpp"
#include "numerus/stats/anova.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"

namespace numerus::probes {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

/// 8 numbers in three main sets and a control, with 30 repeats to select on and 30 fresh ones.
struct PlantedWorld {
  static constexpr arma::uword cells = 32;
  static constexpr arma::uword repeats = 30;
  static constexpr arma::uword images = 2 * cells * repeats;

  PlantedWorld() {
    RandomStream random(1, "planted");
    for (arma::uword image = 0; image < images; ++image) {
      const double n = number[image] = 1 + image % 8;
      const arma::vec4 by_set = {150 * n, 600, 90 * n, 1500 / n};
      area[image] = by_set[image / 8 % 4] * (0.95 + 0.1 * random.uniform());
      is_control[image] = image / 8 % 4 == 3;
    }
  }

  [[nodiscard]] static UnitDesign design(bool fresh = false) {
    UnitDesign result = {arma::regspace(1, 8), arma::ucube(8, 4, repeats), true};
    for (arma::uword k = 0; k < images / 2; ++k) result.images[k] = k + (fresh ? images / 2 : 0);
    return result;
  }

  [[nodiscard]] static arma::mat noise(arma::uword units, double sd) {
    RandomStream random(units, "noise");
    return sd * test::normal_values(random, units, images);
  }

  /// Unit k prefers the number k % 8 + 1.
  [[nodiscard]] arma::mat number_tuned(arma::uword units) const {
    arma::mat responses = noise(units, 0.1);
    for (arma::uword k = 0; k < units; ++k) {
      responses.row(k) += arma::exp(-0.5 * arma::square(number - (k % 8 + 1.0))).t();
    }
    return responses;
  }

  [[nodiscard]] arma::mat area_tuned(arma::uword units) const {
    arma::mat responses = noise(units, 0.1);
    responses.each_row() += arma::log(area).t();
    return responses;
  }

  arma::vec number = arma::vec(images);
  arma::vec area = arma::vec(images);
  arma::vec is_control = arma::vec(images);
};

UnitSource source_of(const arma::mat& responses, std::vector<arma::uword> layers) {
  return {std::move(layers),
          [all = arma::conv_to<arma::fmat>::from(responses)](
              const arma::uvec& images, arma::uword first, arma::uword count, arma::fmat& piece) {
            piece = all(arma::regspace<arma::uvec>(first, first + count - 1), images);
          }};
}

TEST(NumberUnits, FindPlantedOnesAndNeitherAreaTunedNorDeadOnes) {
  const PlantedWorld world;
  arma::mat fooled = world.number_tuned(40);
  fooled.each_row() += world.is_control.t();
  const arma::mat dead(30, PlantedWorld::images, arma::fill::value(0.1));
  const UnitSource source =
      source_of(arma::join_cols(world.number_tuned(200), world.area_tuned(50), dead, fooled),
                {200, 50, 30, 40});
  const std::vector<LayerUnits> found = find_number_units(source, PlantedWorld::design());

  // Each of two tests wrongly rejects 1% of the true units.
  const UnitGroup& planted = found[0].selective;
  EXPECT_GE(planted.units.n_elem, 190U);
  EXPECT_GE(found[0].controlled.units.n_elem, 190U);
  EXPECT_TRUE(arma::all(planted.preferred == planted.units - planted.units / 8 * 8));
  EXPECT_NEAR(planted.curves(2, 3), std::exp(-0.5), 0.01);
  EXPECT_THAT(found[0].sizes, ElementsAre(2, 5, 10, 20, 30));
  EXPECT_EQ(found[0].selective_by_size.back(), planted.units.n_elem);
  EXPECT_LE(found[0].shuffled, 100U);
  EXPECT_EQ(found[1].with_number_effect, 50U);
  EXPECT_TRUE(found[1].selective.units.is_empty());
  EXPECT_EQ(found[2].constant, 30U);
  EXPECT_TRUE(found[2].selective.units.is_empty());
  EXPECT_GE(found[3].selective.units.n_elem, 36U);
  EXPECT_TRUE(found[3].controlled.units.is_empty());

  const std::vector<Retest> again = retest_units(source, PlantedWorld::design(true), found);
  EXPECT_GE(again[0].still_selective, 180U);
  EXPECT_EQ(again[0].same_preference, again[0].still_selective);
  EXPECT_NEAR(again[0].curves(2, 3), std::exp(-0.5), 0.01);
  EXPECT_EQ(again[1].sample.selective.n_rows, 0U);
  EXPECT_EQ(again[1].sample.any(3, 7), static_cast<float>(world.area_tuned(50)(3, 960 + 7)));

  const std::vector<arma::mat> scaled = responses_by_preference(
      source, {arma::find(world.number == 3), arma::find(world.number == 8)}, found);
  EXPECT_THAT(arma::rowvec(scaled[0].row(2)),
              ElementsAre(DoubleNear(1, 0.02), DoubleNear(0, 0.02)));
}

TEST(NumberUnits, PassByChanceAtTheRateOfTheTestAndNotTwice) {
  const UnitSource source = source_of(PlantedWorld::noise(5000, 1), {5000});
  const std::vector<LayerUnits> found = find_number_units(source, PlantedWorld::design());
  // 0.98% of 5,000 is 49, with an SD of 7.
  EXPECT_NEAR(found[0].selective.units.n_elem, 49, 25);
  EXPECT_NEAR(found[0].shuffled, 49, 25);
  EXPECT_LE(retest_units(source, PlantedWorld::design(true), found)[0].still_selective, 4U);
}

TEST(NumberUnits, MatchAnAnovaOfEachUnitAtEachSampleSize) {
  const PlantedWorld world;
  const arma::mat responses = arma::conv_to<arma::mat>::from(arma::conv_to<arma::fmat>::from(
      0.8 * world.number_tuned(60) + 0.12 * world.area_tuned(60) + PlantedWorld::noise(60, 1)));
  const LayerUnits found = find_number_units(source_of(responses, {60}), PlantedWorld::design())[0];
  for (const arma::uword sets : {3, 4}) {
    for (const arma::uword step : {3, 4}) {
      const auto all = arma::regspace<arma::uvec>(0, found.sizes[step] * PlantedWorld::cells - 1);
      const arma::uvec images = all(arma::find(all / 8 - all / 32 * 4 < sets));
      const auto levels = arma::conv_to<arma::mat>::from(
          arma::umat(arma::join_rows(images - images / 8 * 8, images / 8 - images / 32 * 4)));
      const auto model = stats::full_factorial({test::factor("n", 8), test::factor("set", sets)});
      arma::uword count = 0;
      for (arma::uword unit = 0; unit < 60; ++unit) {
        const arma::vec values = responses.row(unit).t();
        const auto terms = stats::anova(values(images), levels, model).terms;
        count += terms[0].p < 0.01 && terms[1].p >= 0.01 && terms[2].p >= 0.01;
      }
      EXPECT_THAT(count, testing::AllOf(testing::Gt(5), testing::Lt(60)));
      EXPECT_EQ((sets == 3 ? found.selective_by_size : found.controlled_by_size)[step], count);
    }
  }
}

TEST(NumberUnits, AreTheSameForAnyThreadsAndPieces) {
  const PlantedWorld world;
  UnitSource source =
      source_of(world.number_tuned(2300) + PlantedWorld::noise(2300, 2), {2100, 200});
  const auto whole = find_number_units(source, PlantedWorld::design(), {.threads = 1});
  const auto whole_again = retest_units(source, PlantedWorld::design(true), whole, {.threads = 1});
  source.images_at_once = 37;
  source.units_at_once = 1;
  const auto cut = find_number_units(source, PlantedWorld::design(), {.threads = 3});
  const auto cut_again = retest_units(source, PlantedWorld::design(true), cut, {.threads = 3});
  for (const std::size_t k : {0, 1}) {
    EXPECT_THAT(cut[k].selective.units, testing::ElementsAreArray(whole[k].selective.units));
    EXPECT_THAT(cut[k].controlled.curves, testing::ElementsAreArray(whole[k].controlled.curves));
    EXPECT_EQ(cut[k].shuffled, whole[k].shuffled);
    EXPECT_EQ(cut_again[k].still_selective, whole_again[k].still_selective);
    EXPECT_TRUE(
        arma::approx_equal(cut_again[k].sample.any, whole_again[k].sample.any, "absdiff", 0));
  }
}

TEST(NumberUnits, RefuseWhatCannotBeTested) {
  arma::mat responses = PlantedWorld::noise(3, 1);
  UnitDesign design = PlantedWorld::design();
  const auto found = find_number_units(source_of(responses, {3}), design);
  EXPECT_REFUSED(retest_units(source_of(responses, {2}), design, found), "another network");
  EXPECT_REFUSED(find_number_units(source_of(responses, {3}), design, {.alpha = 0}), "alpha");
  responses(1, 5) = arma::datum::inf;
  EXPECT_REFUSED(find_number_units(source_of(responses, {3}), design), "not finite");
  design.images.shed_cols(0, 1);
  EXPECT_REFUSED(find_number_units(source_of(responses, {3}), design), "two or more");
}

TEST(TuningWidths, RecoverGaussiansOnTheAxisThatMadeThem) {
  const arma::vec numbers = arma::regspace(1, 30);
  const arma::vec octaves = arma::log2(numbers);
  arma::mat curves(30, 30);
  for (arma::uword k = 0; k < 30; ++k) {
    curves.row(k) = 3 + 2 * arma::exp(-0.5 * arma::square((octaves - octaves[k]) / 0.4)).t();
  }
  curves.row(29).fill(arma::datum::nan);
  const TuningWidths on_log = tuning_widths(curves, octaves);
  const TuningWidths on_linear = tuning_widths(curves, numbers);
  EXPECT_THAT(arma::vec(on_log.sd.head(29)), Each(DoubleNear(0.4, 1e-5)));
  EXPECT_THAT(arma::vec(on_log.r2.head(29)), Each(DoubleNear(1, 1e-8)));
  EXPECT_TRUE(std::isnan(on_log.sd[29]));
  // Near its peak, such a curve has the SD n ln(2) 0.4 on the linear axis.
  EXPECT_NEAR(on_linear.sd[11], 12 * std::log(2) * 0.4, 0.15);
  EXPECT_LT(on_linear.r2[11], 0.99);
  EXPECT_REFUSED(tuning_widths(curves, arma::reverse(numbers)), "rising");
}

TEST(UnitObserver, TellsNumberFromArea) {
  const PlantedWorld world;
  const UnitDesign design = PlantedWorld::design();
  const arma::vec areas = world.area.head(960);
  const auto sample = [](const arma::mat& responses) {
    return arma::conv_to<arma::fmat>::from(responses.head_cols(960));
  };
  const UnitObserver by_area = observe_with_units(sample(world.area_tuned(100)), design, areas);
  EXPECT_GT(by_area.accuracy.area_agrees, 0.9);
  EXPECT_LT(by_area.accuracy.area_opposes, 0.1);
  EXPECT_LT(by_area.control_accuracy, 0.1);
  EXPECT_GT(by_area.cues_given_number[0], 0.9);
  EXPECT_LT(std::abs(by_area.number_given_area), 0.2);
  EXPECT_THAT(strongest_tuning(sample(world.area_tuned(20)), design, areas), ElementsAre(0, 1));
  EXPECT_THAT(strongest_tuning(sample(world.number_tuned(20)), design, areas), ElementsAre(1, 0));

  // One unit that reports n with the SD 0.2 n is the observer of Weber's model with w = 0.2.
  const arma::mat scalar = arma::log(world.number.t() % (1 + PlantedWorld::noise(1, 0.2)));
  const UnitObserver by_number = observe_with_units(sample(scalar), design, areas);
  EXPECT_LT(by_number.weber.low, 0.2);
  EXPECT_GT(by_number.weber.high, 0.2);
  EXPECT_GT(by_number.accuracy.area_opposes, 0.7);
  // In 400 such worlds, NumPy gave a partial rank correlation of 0.882 with an SD of 0.012.
  EXPECT_NEAR(by_number.number_given_area, 0.882, 0.036);
  EXPECT_NEAR(by_number.estimates(3, 3), 4, 0.6);

  // A unit that is all but silent in training does not take over when it wakes.
  arma::mat waking = arma::join_cols(scalar, arma::zeros(1, PlantedWorld::images));
  waking(1, 7) = 1e-6;
  waking(1, 896) = 1;
  EXPECT_NEAR(observe_with_units(sample(waking), design, areas).estimates(0, 0), 1, 0.3);

  EXPECT_TRUE(std::isnan(observe_with_units(arma::fmat(5, 960), design, areas).weber.w));
  EXPECT_TRUE(std::isnan(observe_with_units(arma::fmat(0, 960), design, areas).accuracy.overall));
}

TEST(UnitObserver, CountsEachPairOnce) {
  // 2 and 5 are too far apart. Area agrees for 2 against 3 (right) and against 4 (a tie), is equal
  // for 3 against 4 (wrong), and opposes 5 against 3 and 4 (both right).
  const PairAccuracy found = pair_accuracy({5, 2, 3, 4}, {10, 10, 20, 21}, {9, 1, 2, 1});
  EXPECT_THAT((std::vector{found.area_agrees, found.area_equal, found.area_opposes, found.overall}),
              ElementsAre(0.75, 0, 1, 0.7));
}

}  // namespace
}  // namespace numerus::probes
