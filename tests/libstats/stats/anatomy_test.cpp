#include "numerus/stats/anatomy.hpp"

#include "support/errors.hpp"

namespace numerus::stats {
namespace {

/// Nodes 0 to 2 are in one region, and 3 and 4 in another. The edge from 3 to 4 was dropped.
struct Anatomy : testing::Test {
  arma::umat edges = {{0, 1}, {0, 2}, {0, 3}, {0, 4}, {1, 2}, {1, 3}, {1, 4}, {2, 3}, {2, 4}};
  arma::uvec regions = {0, 0, 0, 1, 1};
  arma::uvec chosen = {0, 1, 3};
};

TEST_F(Anatomy, CountsEdgesAgainstThoseThatWerePossible) {
  const RegionCounts counts = count_by_region(edges, chosen, regions);
  EXPECT_THAT(counts.chosen, testing::ElementsAre(2, 1, 1, 0));
  EXPECT_THAT(counts.possible, testing::ElementsAre(3, 6, 6, 0));
  EXPECT_THAT(counts.expected, testing::ElementsAre(1, 2, 2, 0));
  EXPECT_THAT(counts.ends, testing::ElementsAre(5, 1));
  EXPECT_THAT(counts.expected_ends, testing::ElementsAre(4, 2));
}

TEST_F(Anatomy, FindsDegreesAndTheEdgesOfARegion) {
  EXPECT_THAT(node_degrees(edges, chosen, 5), testing::ElementsAre(3, 1, 1, 0, 1));
  EXPECT_THAT(edges_touching(edges, regions, 1), testing::ElementsAre(2, 3, 5, 6, 7, 8));
  EXPECT_REFUSED(node_degrees(edges, chosen, 4), "two of the 4 nodes");
  EXPECT_REFUSED(count_by_region(edges, {9}, regions), "does not exist");
}

TEST(Hubs, LieTwoSdsAboveTheMean) {
  arma::uvec degrees(30, arma::fill::ones);
  degrees(arma::uvec{3, 8, 20}) = arma::uvec{9, 5, 12};
  // The mean is 1.77 and the SD 2.50.
  EXPECT_THAT(find_hubs(degrees), testing::ElementsAre(20, 3));
  degrees.zeros();
  degrees.head(2).fill(1);
  EXPECT_TRUE(find_hubs(degrees).is_empty()) << "one edge makes no hub";
}

}  // namespace
}  // namespace numerus::stats
