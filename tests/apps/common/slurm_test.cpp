#include <gmock/gmock.h>

#include "cli/slurm.hpp"
#include "numerus/store/options.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

namespace numerus::app {
namespace {

using testing::HasSubstr;

TEST(Slurm, OptionsAreKnownAsSbatchKnowsThem) {
  SlurmPlan plan{.name = "test", .memory_bytes = 700U << 20, .sbatch_args = "--mem-bind=local"};
  plan.folder = "/logs";
  EXPECT_THAT(describe(plan), HasSubstr("#SBATCH --mem=700M\n"));
  for (const char* shortened : {"--ar=1-2", "--wr=true"}) {
    plan.sbatch_args = shortened;
    EXPECT_THROW((void)describe(plan), UsageError) << shortened;
  }
}

TEST(Slurm, TheFinalJobFollowsTheArrayToItsCluster) {
  test::ScratchFolder folder;
  const auto sbatch = folder.write(
      "bin/sbatch", "#!/bin/sh\necho \"$@\" > \"$0.call\"\necho Welcome\necho '41;north'\n");
  std::filesystem::permissions(sbatch, std::filesystem::perms::owner_all);
  ASSERT_EQ(test::run_numerus(
                {"simulate", "cohort", "--nodes", "8", "--subjects", "10", "--out", folder / "in"})
                .status,
            0);

  const test::Outcome outcome =
      test::Process({"env", "PATH=" + sbatch.parent_path().string(), test::program_path(), "cpm",
                     "--connectomes", folder / "in/connectomes", "--behavior",
                     folder / "in/scores.tsv", "--target", "score", "--out", folder / "out",
                     "--slurm", "--sbatch-args=--clusters=all"})
          .wait();

  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(test::file_text(folder / "bin/sbatch.call"),
              HasSubstr("--clusters=all --dependency=afterany:41 --clusters=north "));
}

}  // namespace
}  // namespace numerus::app
