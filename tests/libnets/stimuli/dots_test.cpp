#include "numerus/stimuli/dots.hpp"

#include <cmath>
#include <numbers>
#include <vector>

#include <gmock/gmock.h>

#include "numerus/stimuli/comparison.hpp"
#include "numerus/stimuli/cues.hpp"
#include "support/errors.hpp"

namespace numerus::stimuli {
namespace {

using std::numbers::pi;

void expect_clear(const std::vector<Dot>& dots, const Field& field) {
  for (std::size_t a = 0; a < dots.size(); ++a) {
    const Dot& dot = dots[a];
    const double to_border = std::min({dot.x, dot.y, field.width - dot.x, field.height - dot.y});
    EXPECT_GE(to_border - dot.radius, field.gap - 1e-9);
    for (std::size_t b = 0; b < a; ++b) {
      const double between = std::hypot(dot.x - dots[b].x, dot.y - dots[b].y);
      EXPECT_GE(between - dot.radius - dots[b].radius, field.gap - 1e-9);
    }
  }
}

TEST(PlaceDots, KeepsEachRadiusAndEveryGap) {
  const Field field = {227, 150, 2};
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    RandomStream random(seed, "test");
    std::vector<double> radii(seed % 31);
    for (double& radius : radii) radius = 7 + 7 * random.uniform();
    const std::vector<Dot> dots = place_dots(radii, field, random);
    ASSERT_EQ(dots.size(), radii.size());
    for (std::size_t k = 0; k < dots.size(); ++k) EXPECT_EQ(dots[k].radius, radii[k]);
    expect_clear(dots, field);
  }
}

TEST(PlaceDots, RepeatsForTheSameStreamOnly) {
  const auto last_x = [](std::uint64_t index) {
    RandomStream random(1, "test", index);
    return place_dots({5, 6, 7}, {100, 100}, random).back().x;
  };
  EXPECT_EQ(last_x(1), last_x(1));
  EXPECT_NE(last_x(1), last_x(2));
}

TEST(PlaceDots, PutsALoneDotAnywhereWithEqualChance) {
  RandomStream random(1, "test");
  std::vector<int> cells(8);
  for (int k = 0; k < 8000; ++k) {
    const Dot dot = place_dots({8}, {100, 60, 2}, random)[0];
    ++cells.at(static_cast<int>((dot.x - 10) / 20) + 4 * static_cast<int>((dot.y - 10) / 20));
  }
  // Four binomial SDs.
  EXPECT_THAT(cells, testing::Each(testing::AllOf(testing::Gt(880), testing::Lt(1120))));
}

TEST(PlaceDots, RefusesWhatCannotFit) {
  RandomStream random(1, "test");
  EXPECT_REFUSED(place_dots({49}, {200, 100, 2}, random), "wider than the field");
  EXPECT_REFUSED(place_dots(std::vector(40, 10.0), {100, 100}, random), "cover more than");
  // Their area would fit, but a square holds two discs only up to a radius of 0.293 sides.
  EXPECT_REFUSED(place_dots({30, 30}, {100, 100}, random), "no room for all 2");
  EXPECT_REFUSED(place_dots(std::vector(most_dots + 1, 0.1), {100, 100}, random), "at most 1000");
  EXPECT_REFUSED(place_dots({NAN}, {100, 100}, random), "radius");
  EXPECT_REFUSED(place_dots({1}, {100, 100, -1}, random), "negative gap");
}

TEST(MeasureCues, GivesTheAreasOfKnownFigures) {
  EXPECT_EQ(measure_cues({}).hull_area, 0);
  EXPECT_NEAR(measure_cues({{3, 4, 10}}).hull_area / (100 * pi), 1, 5e-4);

  // Steiner's formula, for a 30-40-50 triangle of centers with a dot inside it.
  const Cues triangle = measure_cues({{0, 0, 2}, {10, 10, 3}, {30, 0, 2}, {0, 40, 2}});
  EXPECT_NEAR(triangle.hull_area / (600 + 120 * 2 + 4 * pi), 1, 5e-4);
  EXPECT_DOUBLE_EQ(triangle.total_area, 21 * pi);
  EXPECT_DOUBLE_EQ(triangle.total_perimeter, 18 * pi);

  // A belt around two pulleys, whose straight parts slope at 30 degrees.
  const double belt = (1 + 11) * std::sqrt(300) + pi / 3 + 121 * 2 * pi / 3;
  EXPECT_NEAR(measure_cues({{0, 0, 1}, {12, 16, 11}}).hull_area / belt, 1, 5e-4);
}

TEST(IntermixedSets, EquatesDotSizeOrTotalArea) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    RandomStream random(seed, "test");
    auto [many, few] = intermixed_sets({12, 6}, {}, random);
    ASSERT_EQ(many.size(), 12U);
    ASSERT_EQ(few.size(), 6U);
    EXPECT_NEAR(measure_cues(many).total_area / 12, 400 * pi, 1e-9);
    EXPECT_NEAR(measure_cues(few).total_area / 6, 400 * pi, 1e-9);
    EXPECT_NE(many[0].radius, many[1].radius);
    many.insert(many.end(), few.begin(), few.end());
    expect_clear(many, ComparisonOptions().field);

    for (const auto& set : intermixed_sets({12, 6}, {.equated = Equated::total_area}, random)) {
      EXPECT_NEAR(measure_cues(set).total_area, 9 * 400 * pi, 1e-9);
    }
  }
}

TEST(IntermixedSets, SpreadsBothSetsAlike) {
  // In a crowded field, dots that are placed later land nearer the border.
  const ComparisonOptions crowded = {.field = {270, 270, 2}, .radius_spread = 0};
  RandomStream random(1, "test");
  int first_is_wider = 0;
  for (int k = 0; k < 1000; ++k) {
    const auto [first, second] = intermixed_sets({10, 10}, crowded, random);
    first_is_wider += measure_cues(first).hull_area > measure_cues(second).hull_area ? 1 : 0;
  }
  EXPECT_NEAR(first_is_wider, 500, 55);  // 3.5 binomial SDs.
}

TEST(IntermixedSets, RefusesBadRequests) {
  RandomStream random(1, "test");
  EXPECT_REFUSED(intermixed_sets({0, 5}, {}, random), "from 1 to");
  EXPECT_REFUSED(intermixed_sets({5, 6}, {.radius_spread = 1}, random), "spread");
  EXPECT_REFUSED(intermixed_sets({200, 100}, {}, random), "do not fit");
}

}  // namespace
}  // namespace numerus::stimuli
