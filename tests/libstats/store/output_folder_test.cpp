#include <gmock/gmock.h>

#include "numerus/store/output_folder.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus {
namespace {

namespace fs = std::filesystem;
using test::file_text;

struct OutputFolderTest : testing::Test {
  void publish(const std::vector<std::string>& names, std::string_view text) const {
    OutputFolder folder(out, {.command = "numerus a"});
    for (const std::string& name : names) folder.write(name, text);
    folder.commit();
  }

  test::ScratchFolder scratch;
  fs::path out = scratch / "deep/out";
};

TEST_F(OutputFolderTest, ReplacesAndRemovesOnlyItsOwnFiles) {
  publish({"a.tsv", "old/b.svg", "figures/c.svg"}, "first");
  scratch.write(out / "figures/mine.svg", "mine");
  publish({"a.tsv"}, "second");
  EXPECT_EQ(file_text(out / "a.tsv"), "second");
  EXPECT_EQ(file_text(out / "figures/mine.svg"), "mine");
  EXPECT_FALSE(fs::exists(out / "figures/c.svg"));
  EXPECT_FALSE(fs::exists(out / "old"));
}

TEST_F(OutputFolderTest, KeepsAResultThatWasEdited) {
  for (const char* edit : {"mine", "mine again"}) {
    publish({"a.tsv"}, "first");
    scratch.write(out / "a.tsv", edit);
  }
  publish({"a.tsv"}, "second");
  EXPECT_EQ(file_text(out / "a.tsv"), "second");
  EXPECT_EQ(file_text(out / "a.edited-1.tsv"), "mine");
  EXPECT_EQ(file_text(out / "a.edited-2.tsv"), "mine again");
}

TEST_F(OutputFolderTest, ChangesNothingWithoutACommit) {
  OutputFolder(out, {.command = "numerus a"}).write("a.tsv", "lost");
  EXPECT_TRUE(fs::is_empty(scratch.path()));
  publish({"a.tsv"}, "first");
  OutputFolder(out, {.command = "numerus a"}).write("a.tsv", "lost");
  EXPECT_EQ(file_text(out / "a.tsv"), "first");
}

TEST_F(OutputFolderTest, NeverOverwritesAUsersFile) {
  publish({"a.tsv"}, "first");
  scratch.write(out / "b.tsv", "mine");
  EXPECT_REFUSED(OutputFolder(out, {.command = "numerus a", .names = {"b.tsv"}}), "did not write");
  EXPECT_REFUSED(publish({"a.tsv", "b.tsv"}, "second"), "did not write");
  EXPECT_REFUSED(publish({"a.tsv", "b.tsv/c"}, "second"), "need a folder");
  EXPECT_REFUSED(publish({"../x"}, "second"), "inside the output folder");
  EXPECT_REFUSED(OutputFolder(out / "b.tsv", {}), "cannot write results here");
  EXPECT_EQ(file_text(out / "a.tsv"), "first");
  EXPECT_EQ(file_text(out / "b.tsv"), "mine");
}

TEST_F(OutputFolderTest, KeepsItsInputsAndAnotherCommandsResults) {
  publish({"a.tsv"}, "first");
  EXPECT_REFUSED(OutputFolder(out, {.command = "numerus b"}), "results of 'numerus a'");
  EXPECT_REFUSED(OutputFolder(out, {.command = "numerus a"}).protect({out / "../out/a.tsv"}),
                 "this input");
  OutputFolder(out, {.command = "numerus b", .part = "b"}).commit();
  EXPECT_EQ(file_text(out / "a.tsv"), "first");
}

TEST_F(OutputFolderTest, AdmitsOneRunAtATime) {
  OutputFolder first(out, {});
  first.write("a.tsv", "first");
  EXPECT_REFUSED(OutputFolder(out, {}), "another run");
  first.commit();
  EXPECT_EQ(file_text(out / "a.tsv"), "first");
}

TEST_F(OutputFolderTest, CompletesACommitThatWasCutShort) {
  publish({"a.tsv", "stale.tsv"}, "first");
  scratch.write(out / ".numerus/ready/files/a.tsv", "second");
  scratch.write(out / ".numerus/ready/manifest.json",
                R"({"format_version": 1, "command": "numerus a", "files": ["a.tsv"]})");
  const OutputFolder next(out, {.command = "numerus a"});
  EXPECT_EQ(file_text(out / "a.tsv"), "second");
  EXPECT_FALSE(fs::exists(out / "stale.tsv"));
}

TEST_F(OutputFolderTest, RefusesAManifestThatItCannotTrust) {
  const auto open_with = [&](const char* manifest) {
    scratch.write(out / ".numerus/manifest.json", manifest);
    publish({"a.tsv"}, "new");
  };
  EXPECT_REFUSED(open_with("{"), "damaged");
  EXPECT_REFUSED(open_with(R"({"format_version": 2})"), "newer");
  EXPECT_REFUSED(open_with(R"({"format_version": 1, "command": "", "files": ["../x"]})"),
                 "outside");
}

}  // namespace
}  // namespace numerus
