#include <atomic>
#include <chrono>
#include <thread>

#include <gmock/gmock.h>

#include "numerus/store/stage.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class StageTest : public testing::Test {
 protected:
  bool run(const std::string& options) {
    return stage.run({.inputs = {input}, .options = options}, [&](StageOutput& output) {
      output.write("a/b/" + options + ".txt", options);
      output.write("result.txt", "made with " + options);
    });
  }

  void fail(const std::string& options) {
    EXPECT_REFUSED(stage.run({.inputs = {input}, .options = options},
                             [](StageOutput& output) {
                               output.write("result.txt", "half");
                               throw InputError({.cause = "bad scan"});
                             }),
                   "bad scan");
  }

  test::ScratchFolder folder;
  fs::path input = folder.write("input.txt", "data");
  fs::path out = folder / "out";
  Stage stage{out, "first"};
};

TEST_F(StageTest, RunsAgainOnlyWhenSomethingChanged) {
  EXPECT_TRUE(run("x"));
  EXPECT_FALSE(run("x"));
  EXPECT_TRUE(run("y"));

  const fs::file_time_type time = fs::last_write_time(input) + std::chrono::seconds(1);
  fs::last_write_time(input, time);
  EXPECT_TRUE(run("y"));
  folder.write("input.txt", "longer data");
  fs::last_write_time(input, time);
  EXPECT_TRUE(run("y"));

  fs::remove(out / "a/b/y.txt");
  EXPECT_EQ(stage.status().state, StageState::unfinished);
  EXPECT_TRUE(run("y"));
  folder.write("out/result.txt", "cut");
  EXPECT_TRUE(run("y"));
  EXPECT_FALSE(run("y"));
  EXPECT_THAT(stage.status().files, ElementsAre(out / "a/b/y.txt", out / "result.txt"));
}

TEST_F(StageTest, InputsMayMoveToAnotherFolder) {
  run("x");
  fs::create_directory(folder / "mounted");
  fs::rename(input, folder / "mounted/input.txt");
  input = folder / "mounted/input.txt";
  EXPECT_FALSE(run("x"));
}

TEST_F(StageTest, RemovesItsOwnOldFilesAndNoOthers) {
  run("x");
  folder.write("out/a/b/notes.txt", "mine");
  run("y");
  EXPECT_FALSE(fs::exists(out / "a/b/x.txt"));
  EXPECT_EQ(test::file_text(out / "a/b/notes.txt"), "mine");

  folder.write("out/a/b/z.txt", "also mine");
  EXPECT_REFUSED(run("z"), "in the way");
  EXPECT_EQ(test::file_text(out / "a/b/z.txt"), "also mine");
  EXPECT_FALSE(fs::exists(out / "result.txt"));
}

TEST_F(StageTest, AFailureLeavesNoResultAndLosesNone) {
  run("x");
  fail("y");
  EXPECT_FALSE(fs::exists(out / "result.txt"));
  EXPECT_FALSE(fs::exists(out / "a"));
  EXPECT_EQ(stage.status().state, StageState::failed);
  EXPECT_THAT(stage.status().error, testing::HasSubstr("bad scan"));
  fail("y");

  EXPECT_FALSE(run("x")) << "the held results should come back without work";
  EXPECT_EQ(test::file_text(out / "result.txt"), "made with x");
  EXPECT_EQ(stage.status().state, StageState::done);
}

TEST_F(StageTest, OldResultsAreGoneWhileTheWorkRuns) {
  run("x");
  EXPECT_TRUE(stage.run({}, [&](StageOutput&) { EXPECT_FALSE(fs::exists(out / "result.txt")); }));
}

TEST_F(StageTest, RetiredStagesAreNotListedUntilTheyRunAgain) {
  run("x");
  Stage(out, "second").set_aside();
  EXPECT_THAT(stage_names(out), ElementsAre("first", "second"));
  stage.retire();
  EXPECT_THAT(stage_names(out), ElementsAre("second"));
  EXPECT_FALSE(fs::exists(out / "result.txt"));
  run("x");
  EXPECT_THAT(stage_names(out), ElementsAre("first", "second"));
}

TEST_F(StageTest, OfSeveralAtOnceOneDoesTheWork) {
  std::atomic<int> works = 0;
  {
    std::vector<std::jthread> runners(4);
    for (std::jthread& runner : runners) {
      runner = std::jthread([&] { works += run("x") ? 1 : 0; });
    }
  }
  EXPECT_EQ(works, 1);
}

TEST_F(StageTest, OddNamesSurviveTheRecord) {
  EXPECT_TRUE(run("a \"b\"\n\\c"));
  EXPECT_FALSE(run("a \"b\"\n\\c"));
}

TEST_F(StageTest, RefusesARecordThatItCannotTrust) {
  folder.write("out/.numerus/stages/first/record", "2 abc 0\n");
  EXPECT_REFUSED(run("x"), "newer version");
  folder.write("out/.numerus/stages/first/record", "1 abc 1\n4 \"../input.txt\"\n");
  EXPECT_REFUSED(run("x"), "damaged");
  EXPECT_TRUE(fs::exists(input));
}

}  // namespace
}  // namespace numerus
