// What release 0.1.0 (commit 663557b) stored, and the predictions that it gave.
//
// Its scans came from `fmri simulate --subjects 7 --nodes 20 --volumes 30 --voxel-size 20`, and are
// now links to nothing. The cohort was made with `--strategy none --nodes 1-8`, and the model with
// the options below.

#include <gmock/gmock.h>

#include "neuromarker/task/session.hpp"
#include "numerus/tables/table.hpp"
#include "support/program.hpp"

namespace numerus::test {
namespace {

struct FormatOne : testing::Test {
  void SetUp() override {
    const auto archive = source_folder() / "tests/apps/neuromarker/fixtures/format_1.tar.gz";
    ASSERT_EQ(Process({"tar", "-xzf", archive, "-C", stored.path()}).wait().status, 0);
  }

  void expect_predictions(const std::string& then) const {
    const tables::Table before = tables::read_table(stored / then);
    const tables::Table now = tables::read_table(stored / "out/predictions.tsv");
    for (const char* model : {"positive", "negative", "combined", "joint", "ridge"}) {
      EXPECT_TRUE(approx_equal(now.numbers(now.column(model)), before.numbers(before.column(model)),
                               "absdiff", 1e-9))
          << model;
    }
  }

  ScratchFolder stored;
};

TEST_F(FormatOne, AModelGivesTheSamePredictions) {
  const Outcome outcome =
      run_numerus({"cpm", "apply", "--model", stored / "model.json", "--connectomes",
                   stored / "cohort", "--out", stored / "out"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_predictions("applied.tsv");
}

TEST_F(FormatOne, ACohortIsUpToDateAndGivesTheSamePredictions) {
  const Outcome again =
      run_numerus({"fmri", "run", stored / "scans", stored / "cohort", "participant", "--atlas",
                   stored / "scans/atlas.nii.gz", "--strategy", "none", "--nodes", "1-8"});
  EXPECT_THAT(again.out, testing::HasSubstr("0 processed, 7 up to date, 0 failed")) << again.err;
  const Outcome outcome =
      run_numerus({"cpm", "--connectomes", stored / "cohort", "--target", "score", "--threshold",
                   "0.8", "--models", "joint,ridge", "--standardize-edges", "--folds", "loo",
                   "--permutations", "0", "--out", stored / "out"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_predictions("validated.tsv");
}

TEST_F(FormatOne, ASessionOfTheDotTaskGoesOn) {
  const std::string before = file_text(stored / "trials/sub-01_dots.tsv");
  neuromarker::TaskSession session(
      {.participant = "sub-01", .practice_trials = 1, .test_trials = 4}, stored / "trials", true);
  EXPECT_EQ(session.show().number, 4U);
  EXPECT_EQ(session.shown()->showing, 2U) << "the first layout may have been seen";
  session.record({true, 500, 750});
  EXPECT_THAT(file_text(session.file()), testing::StartsWith(before));
  EXPECT_EQ(tables::read_table(session.file()).row_count(), 4U);
}

}  // namespace
}  // namespace numerus::test
