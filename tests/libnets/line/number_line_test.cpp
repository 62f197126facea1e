#include "numerus/probes/number_line.hpp"

#include <set>

#include <gmock/gmock.h>

#include "numerus/stimuli/walks.hpp"
#include "support/errors.hpp"

namespace numerus::probes {
namespace {

stimuli::Walk long_walk(std::size_t fewest, std::size_t most) {
  RandomStream random(1, "walk");
  return stimuli::random_walk({.fewest = fewest, .most = most, .actions = 20000}, random);
}

TEST(Walk, PicksEvenlyAmongTheActionsThatStayInRange) {
  const stimuli::Walk walk = long_walk(10, 13);
  arma::mat pairs(4, 4);
  for (std::size_t k = 0; k < walk.actions.size(); ++k) {
    const std::size_t before = walk.numbers[k];
    const std::size_t after = walk.numbers[k + 1];
    EXPECT_EQ(walk.actions[k] == stimuli::Action::put, after > before);
    EXPECT_EQ(walk.actions[k] == stimuli::Action::take, after < before);
    pairs(before - 10, after - 10) += 1.0 / 20000;
  }
  const arma::mat allowed = {{1, 1, 0, 0}, {1, 1, 1, 0}, {0, 1, 1, 1}, {0, 0, 1, 1}};
  EXPECT_TRUE(arma::approx_equal(pairs, allowed / 10, "absdiff", 0.015)) << pairs;
  EXPECT_REFUSED(long_walk(3, 3), "two numbers");
  EXPECT_REFUSED(long_walk(0, 31), "30");
}

TEST(Walk, SharesOnlyTheEmptyImage) {
  const stimuli::Walk walk = long_walk(0, 3);
  for (std::size_t k = 0; k < walk.numbers.size(); ++k) {
    ASSERT_EQ(walk.images.at(walk.scenes.at(k)).number, walk.numbers[k]);
  }
  const auto empty = static_cast<std::size_t>(std::ranges::count(walk.numbers, 0U));
  EXPECT_EQ(walk.images.size(), walk.numbers.size() - empty + 1);
  EXPECT_EQ(std::set(walk.scenes.begin(), walk.scenes.end()).size(), walk.images.size());
}

TEST(NumberLine, FindsAPlantedLineWhicheverWayItPoints) {
  // Numbers 0 to 3 lie at 0, 2, 3 and 2.5, with their two images 0.1 to either side.
  const arma::vec places = {0, 2, 3, 2.5, 0, 2, 3, 2.5};
  const arma::vec sides = {0.1, 0.1, 0.1, 0.1, -0.1, -0.1, -0.1, -0.1};
  for (const double sign : {1, -1}) {
    const arma::mat embeddings =
        sign * places * arma::rowvec{0.6, 0.8, 0} + sides * arma::rowvec{0, 0, 1} + 7;
    const NumberLine line = number_line(embeddings, 4);
    EXPECT_NEAR(line.along(2, 1) - line.along(0, 0), 3, 1e-12);
    EXPECT_NEAR(line.explained, 1.296875 / (1.296875 + 0.01), 1e-12);
    EXPECT_NEAR(line.perceived(1, 0), std::hypot(2, 0.1), 1e-12);
    EXPECT_EQ(ordered_steps(line.along), 2U);
    EXPECT_NEAR(number_correlation(line.along), 1.0625 / std::sqrt(1.25 * 1.296875), 1e-12);
    EXPECT_TRUE(
        arma::approx_equal(center_gaps(line.centers), arma::vec{2, 1, 0.5}, "absdiff", 1e-12));
    EXPECT_THAT(read_numbers(embeddings, line.centers),
                testing::ElementsAre(0, 1, 2, 3, 0, 1, 2, 3));
  }
  EXPECT_NEAR(bend_degrees({{0, 0}, {1, 0}, {2, 1}}, 1), 45, 1e-12);
  EXPECT_REFUSED(number_line(arma::mat(7, 2), 4), "same count");
}

TEST(NumberLine, CountsEveryPairInAComparison) {
  // Of the six pairs, the test wins four and ties one.
  EXPECT_NEAR(share_more({2, 3, 5}, {1, 3}), 4.5 / 6, 1e-15);
}

TEST(NumberLine, IdealObserverErrsAsTheoryPredicts) {
  const stimuli::Walk walk = long_walk(0, 1);
  const arma::vec numbers = arma::conv_to<arma::vec>::from(walk.numbers);
  RandomStream random(1, "noise");
  const auto noisy = [&](arma::mat values) {
    values.transform([&](double value) { return value + 0.25 * random.normal(); });
    return values;
  };
  const arma::ivec changes =
      ideal_changes(noisy(numbers), noisy(arma::repmat(arma::vec{0, 1}, 1, 5000)));
  // Each scene is misread with p = Phi(-2) = 0.02275, and the action if either is: about 2 p.
  EXPECT_NEAR(arma::accu(changes != arma::diff(numbers)) / 20000.0, 0.045, 0.007);
}

}  // namespace
}  // namespace numerus::probes
