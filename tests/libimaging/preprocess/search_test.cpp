#include <gmock/gmock.h>

#include <random>

#include <armadillo>

#include "preprocess/components.hpp"
#include "preprocess/powell.hpp"

namespace numerus::test {
namespace {

using Shape = std::array<std::size_t, 3>;

/// Each voxel takes the least label of its neighbors until nothing changes.
std::vector<std::uint8_t> plain_largest(const Shape& shape, std::vector<std::uint8_t> mask) {
  arma::uvec labels = arma::regspace<arma::uvec>(0, mask.size() - 1);
  const Shape steps = {1, shape[0], shape[0] * shape[1]};
  for (arma::uvec before; before.is_empty() || arma::any(before != labels);) {
    before = labels;
    for (std::size_t voxel = 0; voxel < mask.size(); ++voxel) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::size_t other = voxel - steps[axis];
        if (voxel / steps[axis] % shape[axis] > 0 && mask[voxel] != 0 && mask[other] != 0)
          labels[voxel] = labels[other] = std::min(labels[voxel], labels[other]);
      }
    }
  }
  arma::uvec sizes(mask.size());
  for (std::size_t voxel = 0; voxel < mask.size(); ++voxel) sizes[labels[voxel]] += mask[voxel];
  const arma::uword largest = std::ranges::max_element(sizes) - sizes.begin();
  for (std::size_t voxel = 0; voxel < mask.size(); ++voxel) mask[voxel] &= labels[voxel] == largest;
  return mask;
}

TEST(LargestComponent, MatchesPlainLabelingOnRandomMasks) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const Shape shape = {1 + random() % 9, 1 + random() % 8, 1 + random() % 7};
    std::vector<std::uint8_t> mask(shape[0] * shape[1] * shape[2]);
    for (std::uint8_t& voxel : mask) voxel = random() % 60 < seed;
    EXPECT_EQ(preprocess::largest_component(shape, mask), plain_largest(shape, mask)) << seed;
  }
}

TEST(Powell, FindsTheBottomOfATiltedValleyThatIsNoParabola) {
  const arma::vec bottom = {7, -3, 0.2, 12};
  const arma::mat tilt = {{3, 2, 0, 1}, {0, 1, 1, 0}, {1, 0, 2, -1}, {0, 0.5, 0, 1}};
  const auto cost = [&](const preprocess::Parameters& at) {
    return std::hypot(1.0, arma::norm(tilt * (arma::vec(at) - bottom)));
  };
  EXPECT_LT(arma::norm(arma::vec(preprocess::minimize(cost, 4, 1, 0.002)) - bottom), 0.02);
}

TEST(Powell, StaysPutWhereTheCostIsFlat) {
  EXPECT_THAT(preprocess::minimize([](auto&) { return 1.0; }, 3, 1, 0.01), testing::Each(0));
}

}  // namespace
}  // namespace numerus::test
