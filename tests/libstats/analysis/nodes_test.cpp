#include "numerus/analysis/nodes.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::tables {
namespace {

using namespace analysis;

struct NodeTables : testing::Test {
  NodeTable read(const std::string& text, const std::vector<std::string>& labels,
                 const std::string& networks = "") {
    return read_node_table(scratch.write("nodes.csv", text), labels, networks);
  }

  static std::vector<std::string> regions(const NodeTable& nodes, const std::string& name) {
    const Categories& regions = nodes.division(name)->regions;
    std::vector<std::string> names;
    names.reserve(regions.codes.size());
    for (const std::uint32_t code : regions.codes) names.push_back(regions.levels[code]);
    return names;
  }

  test::ScratchFolder scratch;
  std::string atlas =
      "Node;Hemisphere;Lobe;X;Y;Z;network8;network_name\n"
      "3;L;Motor;-10,5;2;3;1;Visual\n1;R;motor;20;0;0;2;Default\n2;lh;;-5;1;1;2;Default\n";
};

TEST_F(NodeTables, FollowTheLabelsWhateverTheOrderOfRows) {
  const NodeTable nodes = read(atlas, {"1", "2", "3"});
  EXPECT_THAT(regions(nodes, "hemisphere"), testing::ElementsAre("right", "left", "left"));
  EXPECT_EQ(regions(nodes, "lobe")[0], regions(nodes, "lobe")[2]);
  EXPECT_EQ(regions(nodes, "lobe")[1], "unassigned");
  EXPECT_THAT(regions(nodes, "network"), testing::ElementsAre("Default", "Default", "Visual"));
  EXPECT_EQ(nodes.centroids(2, 0), -10.5);
  EXPECT_THAT(regions(read(atlas, {"3", "2"}, "network8"), "network"),
              testing::ElementsAre("1", "2"));
}

TEST_F(NodeTables, TakeHemispheresFromXAndNetworksFromSchaefersNames) {
  const NodeTable nodes =
      read("label,name,x,y,z\n1,7Networks_LH_Vis_1,-3,0,0\n2,7Networks_RH_Default_PFC_2,4,0,0\n",
           {"7Networks_RH_Default_PFC_2", "7Networks_LH_Vis_1"});
  EXPECT_THAT(regions(nodes, "hemisphere"), testing::ElementsAre("right", "left"));
  EXPECT_THAT(regions(nodes, "network"), testing::ElementsAre("Default", "Vis"));
  EXPECT_EQ(nodes.division("lobe"), nullptr);
}

TEST_F(NodeTables, LeaveOtherNamesAmongSchaefersUnassigned) {
  const NodeTable nodes =
      read("label,name\n1,7Networks_LH_Vis_1\n2,7Networks_RH_Vis_1\n3,HIP-lh\n", {"1", "2", "3"});
  EXPECT_THAT(regions(nodes, "network"), testing::ElementsAre("Vis", "Vis", "unassigned"));
  EXPECT_EQ(read("label,name\n1,7Networks_Control_1\n2,7Networks_Visual_1\n", {"1", "2"})
                .division("network"),
            nullptr);
}

TEST_F(NodeTables, DoNotTakeVoxelIndexesForMni) {
  const NodeTable nodes = read("label,x,y,z\n1,20,50,40\n2,70,50,40\n", {"1", "2"});
  EXPECT_TRUE(nodes.centroids.is_empty());
  EXPECT_EQ(nodes.division("hemisphere"), nullptr);
}

TEST_F(NodeTables, OfAnotherAtlasAreRefused) {
  EXPECT_REFUSED(read(atlas, {"1", "2"}), "the table has 3 nodes, and the connectomes have 2");
  EXPECT_REFUSED(read(atlas, {"1", "4"}), "no column holds each node's label");
  EXPECT_REFUSED(read(atlas + "3;R;Motor;1;1;1;1;Visual\n", {"3", "1"}), "once");
}

}  // namespace
}  // namespace numerus::tables
