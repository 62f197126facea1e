#include "numerus/imaging/bids.hpp"

#include <gmock/gmock.h>

#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::imaging {
namespace {

using testing::ElementsAre;

TEST(BidsName, SplitsAndJoins) {
  const std::string text = "sub-01_task-rest_space-fsLR_den-91k_bold.dtseries.nii";
  BidsName name = *parse_bids_name("some_folder/" + text);
  EXPECT_EQ(name.value("den"), "91k");
  EXPECT_EQ(name.value("ses"), "");
  EXPECT_EQ(name.suffix, "bold");
  EXPECT_EQ(name.extension, ".dtseries.nii");
  EXPECT_EQ(name.text(), text);
  EXPECT_EQ(name.without({"space", "den"}).set("task", "x").set("run", "2").stem(),
            "sub-01_task-x_run-2");
  for (const char* other : {"rfMRI_REST1_LR.nii.gz", "sub-_bold.nii", "sub-01.html", "a-b_.nii"}) {
    EXPECT_FALSE(parse_bids_name(other)) << other;
  }
}

class SidecarTest : public testing::Test {
 protected:
  test::ScratchFolder root;
  std::filesystem::path scan = root / "data/sub-01/ses-a/func/sub-01_ses-a_task-rest_bold.nii.gz";
};

TEST_F(SidecarTest, DeeperKeysWinAndOtherScansSidecarsDoNotApply) {
  root.write("bold.json", R"({"Outside": 1})");
  const auto top =
      root.write("data/task-rest_bold.json", R"({"RepetitionTime": 3, "TaskName": "x"})");
  root.write("data/task-motor_bold.json", R"({"Other": 1})");
  root.write("data/task-rest_acq-fast_bold.json", R"({"Other": 1})");
  root.write("data/task-rest_sbref.json", R"({"Other": 1})");
  const auto deep = root.write("data/sub-01/ses-a/sub-01_ses-a_bold.json",
                               "\xEF\xBB\xBF{\"RepetitionTime\": 0.8, \"SliceTiming\": [0, 0.4]}");
  const Sidecar sidecar(scan);
  EXPECT_THAT(sidecar.files(), ElementsAre(top, deep));
  EXPECT_EQ(sidecar.number("RepetitionTime"), 0.8);
  EXPECT_EQ(sidecar.source("RepetitionTime"), deep);
  EXPECT_EQ(sidecar.text("TaskName"), "x");
  EXPECT_THAT(*sidecar.numbers("SliceTiming"), ElementsAre(0, 0.4));
  EXPECT_FALSE(sidecar.number("Other"));
  EXPECT_FALSE(sidecar.number("Outside"));
}

TEST_F(SidecarTest, TwoAtOneLevelAreRefusedUnlessOneIsTheScansOwn) {
  root.write("data/sub-01/ses-a/func/sub-01_bold.json", R"({"RepetitionTime": 1})");
  root.write("data/sub-01/ses-a/func/sub-01_ses-a_bold.json", R"({"RepetitionTime": 2})");
  EXPECT_REFUSED(Sidecar(scan), "both sub-01_bold.json and sub-01_ses-a_bold.json");
  root.write("data/sub-01/ses-a/func/sub-01_ses-a_task-rest_bold.json", R"({"RepetitionTime": 3})");
  EXPECT_EQ(Sidecar(scan).number("RepetitionTime"), 3);
}

TEST_F(SidecarTest, AFileOutsideBidsHasOnlyItsOwn) {
  root.write("bold.json", R"({"RepetitionTime": 9})");
  root.write("my_scan.v2.json", R"({"RepetitionTime": 2})");
  EXPECT_EQ(Sidecar(root / "my_scan.v2.nii.gz").number("RepetitionTime"), 2);
  EXPECT_EQ(Sidecar(root / "my_scan.v2.dtseries.nii").number("RepetitionTime"), 2);
  EXPECT_TRUE(Sidecar(root / "other.nii").files().empty());
}

TEST_F(SidecarTest, BadSidecarsNameTheCause) {
  root.write("data/task-rest_bold.json", "{\"RepetitionTime\": 2,\n}");
  EXPECT_REFUSED(Sidecar(scan), "line 2");
  root.write("data/task-rest_bold.json", "[2]");
  EXPECT_REFUSED(Sidecar(scan), "not a JSON object");
  root.write("data/task-rest_bold.json", R"({"RepetitionTime": "2 s", "EchoTime": true})");
  EXPECT_REFUSED(Sidecar(scan).number("RepetitionTime"), "\"2 s\" is not a number");
  EXPECT_REFUSED(Sidecar(scan).number("EchoTime"), "true is not a number");
}

}  // namespace
}  // namespace numerus::imaging
