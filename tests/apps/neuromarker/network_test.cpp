#include <gmock/gmock.h>

#include "neuromarker/network.hpp"
#include "neuromarker/scores.hpp"
#include "support/files.hpp"

namespace numerus::neuromarker {
namespace {

using testing::ElementsAre;

NetworkAnatomy network_on_six_nodes(const arma::umat& edges) {
  test::ScratchFolder folder;
  const std::vector<std::string> labels = {"1", "2", "3", "4", "5", "6"};
  const std::string file = folder.write("nodes.csv",
                                        "node,hemisphere,lobe,x,y,z\n"
                                        "1,R,Motor,30,0,50\n2,R,Motor,40,-10,40\n"
                                        "3,R,Temporal,50,-20,-10\n4,L,Temporal,-50,-20,-10\n"
                                        "5,L,Insula,-40,0,0\n6,midline,Temporal,0,0,0\n");
  return describe_network(labels, analysis::read_node_table(file, labels), edges);
}

TEST(NeuromarkerNetwork, CountsAsByHand) {
  const NetworkAnatomy network = network_on_six_nodes({{0, 1}, {0, 2}, {1, 2}, {2, 3}, {2, 5}});

  EXPECT_EQ(network.nodes, 5);
  EXPECT_EQ(network.right_nodes, 3);
  EXPECT_EQ(network.left_nodes, 1);
  // The edge to the midline is on neither side. 1 against 3 is (1 + 1) / 2, and 3 against 0 is 3.
  EXPECT_EQ(network.across_and_within.first, 1);
  EXPECT_EQ(network.across_and_within.second, 3);
  EXPECT_DOUBLE_EQ(network.across_and_within.chi_square, 1);
  EXPECT_NEAR(network.across_and_within.p, 0.3173105, 1e-7);
  EXPECT_DOUBLE_EQ(network.right_and_left.chi_square, 3);
  EXPECT_EQ(network.lobes[0].region, "Temporal");
  EXPECT_EQ(network.lobes[0].nodes, 3);
  EXPECT_EQ(network.lobes[2].nodes, 0);
  EXPECT_THAT(network.hubs, ElementsAre(2, 0, 1));
  EXPECT_THAT(hub_table(network).rows[0],
              ElementsAre("1", "4", "3", "right", "Temporal", "50.0", "-20.0", "-10.0"));
}

TEST(NeuromarkerNetwork, HubsShowTheBrodmannAreaOfTheirLabel) {
  test::ScratchFolder folder;
  const std::vector<std::string> labels = {"2", "5", "7"};
  NetworkAnatomy network = describe_network(labels, {}, {{0, 1}, {1, 2}});
  network.brodmann_areas =
      read_brodmann_areas(folder.write("a.csv", "node,brodmann\n5,17\n7,6\n1,4\n2,20\n"), labels);

  EXPECT_EQ(hub_table(network).header.back(), "Brodmann area");
  EXPECT_THAT(hub_table(network).rows[0], ElementsAre("1", "2", "5", "17"));
  EXPECT_TRUE(read_brodmann_areas(folder.write("b.csv", "node,lobe\n2,a\n"), labels).empty());
}

TEST(NeuromarkerNetwork, ReportsWhatLittleIsKnown) {
  app::Report report("");
  add_network_anatomy(network_on_six_nodes(arma::umat(0, 2)), report);
  add_network_anatomy(describe_network({"a", "b", "c"}, {}, {{0, 1}, {1, 2}}), report);

  EXPECT_THAT(report.html(), testing::HasSubstr("0 edges on 0 nodes."));
  EXPECT_THAT(report.html(), testing::HasSubstr("2 edges on 3 nodes."));
}

TEST(NeuromarkerScores, AnOutlierOnAnyScoreLeavesAll) {
  // One value apart from 19 equal ones lies 19 / sqrt(20) = 4.2 SDs out.
  arma::mat scores(20, 2);
  scores(3, 0) = 1;
  scores(7, 1) = -1;

  EXPECT_EQ(rows_within_sd(scores).n_elem, 18);
  EXPECT_FALSE(arma::any(rows_within_sd(scores) == 7));
  EXPECT_EQ(rows_within_sd(scores.col(0)).n_elem, 19);
  EXPECT_EQ(rows_within_sd(scores, 4.3).n_elem, 20);
  EXPECT_DOUBLE_EQ(inverse_efficiencies({4000, 3000}, {80, 100})[0], 50);
}

}  // namespace
}  // namespace numerus::neuromarker
