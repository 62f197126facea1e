#include <gmock/gmock.h>

#include "libimaging/phantom.hpp"
#include "numerus/tables/array.hpp"
#include "report/fmri/illustrator.hpp"
#include "support/program.hpp"

namespace numerus::test {
namespace {

TEST(AtlasNames, ResultsAreNamedForTheAtlasThatMadeThem) {
  Phantom phantom;
  const std::string run = "sub-1/func/sub-1_task-rest_space-A";
  phantom.folder.write("in/" + run + "_desc-preproc_bold.nii.gz", file_text(phantom.files.scan));
  phantom.folder.write("in/sub-1/func/sub-1_task-rest_desc-confounds_timeseries.tsv",
                       file_text(phantom.files.confounds));
  const auto result_of = [&](const std::string& atlas) {
    return phantom.folder / ("out/" + run + "_atlas-" + atlas + "_stat-fisherz_relmat.tsv");
  };
  const auto labels_from = [&](const std::string& atlas, double most) {
    const auto file = write_image(
        phantom.folder / ("space-A_atlas-" + atlas + "_dseg.nii"), Phantom::grid,
        [&](std::size_t voxel, std::size_t) { return std::min(Phantom::label(voxel), most); });
    const Outcome outcome =
        run_numerus({"fmri", "run", phantom.folder / "in", phantom.folder / "out", "participant",
                     "--atlas", file, "--strategy", "none"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return tables::read_array(result_of(atlas)).column_names;
  };
  EXPECT_THAT(labels_from("three", 25), testing::ElementsAre("10", "20", "25"));
  EXPECT_THAT(labels_from("four", 35), testing::ElementsAre("10", "20", "30", "35"));
  EXPECT_FALSE(std::filesystem::exists(result_of("three")));
}

TEST(AtlasNames, OrderTheMatrixByNetwork) {
  const arma::mat connectome = {{0, 1, 2, 3}, {1, 0, 4, 5}, {2, 4, 0, 6}, {3, 5, 6, 0}};
  const auto figure = [](const arma::mat& values, const char* networks) {
    std::vector<std::string> names(4);
    for (std::size_t k = 0; k < 4; ++k)
      names[k] = std::string("7Networks_LH_") + networks[k] + "_" + std::to_string(k);
    return app::connectome_figure(values, names, {}, "");
  };
  const arma::uvec order = {1, 3, 0, 2};
  EXPECT_EQ(figure(connectome, "BABA").svg, figure(connectome(order, order), "AABB").svg);
  EXPECT_NE(figure(connectome, "BABA").svg, figure(connectome, "AABB").svg);
  EXPECT_EQ(figure(connectome, "BABA").caption, " Nodes are ordered by network.");
}

}  // namespace
}  // namespace numerus::test
