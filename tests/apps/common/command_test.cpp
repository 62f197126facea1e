#include <gmock/gmock.h>

#include "cli/command.hpp"
#include "numerus/core/error.hpp"
#include "support/program.hpp"

namespace numerus::app {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

enum class Shade { light, dark };

struct CommandLineTest : testing::Test {
  test::Outcome run(std::vector<const char*> words) {
    Command root("numerus", "Root");
    Command& command = root.subcommand("paint", "Paint walls");
    command.option("WALLS", walls, "The walls").required();
    command.option("coats", coats, "Coats of paint").range(1, 5);
    command.option("share", share, "Share to cover").above(0).below(1);
    command.option("offset", offset, "Offset").excludes("share");
    command.option("band", band, "Band").commas().needs("coats");
    command.option("where", filters, "Filter").repeated();
    command.choice("shade", shade, {{"light", Shade::light}, {"dark", Shade::dark}}, "Shade");
    command.flag("fail", fail, "Fail");
    command.example("numerus paint north");
    command.on_run([this](const Invocation& given) {
      invocation = given;
      if (fail) throw InputError({.cause = "no paint"});
    });
    words.insert(words.begin(), {"numerus", "paint"});
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const int status = run_program(root, static_cast<int>(words.size()), words.data());
    return {status, testing::internal::GetCapturedStdout(), testing::internal::GetCapturedStderr()};
  }

  std::vector<std::string> walls;
  std::vector<std::string> filters;
  std::vector<double> band;
  unsigned coats = 2;
  double share = 0.5;
  std::optional<double> offset;
  Shade shade = Shade::light;
  bool fail = false;
  Invocation invocation;
};

TEST_F(CommandLineTest, StoresTypedValuesAndRecordsThem) {
  const auto outcome = run({"--where", "[a,b]", "north", "-", "--coats=3", "--offset", "-1.5",
                            "--band", "0.01,0.08", "--shade", "DARK", "--where", "it's"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(walls, ElementsAre("north", "-"));
  EXPECT_THAT(filters, ElementsAre("[a,b]", "it's"));
  EXPECT_THAT(band, ElementsAre(0.01, 0.08));
  EXPECT_EQ(coats, 3U);
  EXPECT_EQ(offset, -1.5);
  EXPECT_EQ(shade, Shade::dark);
  EXPECT_EQ(invocation.command, "numerus paint");
  EXPECT_TRUE(invocation.given("coats"));
  EXPECT_FALSE(invocation.given("share"));
  EXPECT_THAT(invocation.command_line(), testing::EndsWith("--where 'it'\\''s'"));
}

TEST_F(CommandLineTest, WrongUsageEndsWithTwoAndNamesTheOption) {
  const std::vector<std::pair<std::vector<const char*>, const char*>> cases = {
      {{}, "WALLS... is required"},
      {{"a", "--coats", "9"}, "--coats must be at least 1 and at most 5, not '9'"},
      {{"a", "--coats", "-1"}, "at least 1"},
      {{"a", "--coats", "1.5"}, "a whole number"},
      {{"a", "--coats", "1", "--coats", "2"}, "--coats"},
      {{"a", "--share", "1"}, "above 0 and below 1"},
      {{"a", "--share", "nan"}, "a number"},
      {{"a", "--shade", "pink"}, "one of light, dark"},
      {{"a", "--share", "0.1", "--offset", "1"}, "cannot be used together"},
      {{"a", "--band", "1"}, "--band needs --coats"},
      {{"a", "--cots", "1"}, "'--cots' is not an option"}};
  for (const auto& [words, message] : cases) {
    const auto outcome = run(words);
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(CommandLineTest, BadInputEndsWithOne) {
  const auto outcome = run({"a", "--fail"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "numerus paint: no paint.\n");
}

TEST_F(CommandLineTest, HelpShowsDefaultsAndExamples) {
  const auto outcome = run({"--help"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("Coats of paint (default: 2)"));
  EXPECT_THAT(outcome.out, HasSubstr("--shade light|dark"));
  EXPECT_THAT(outcome.out, HasSubstr("numerus paint north"));
}

TEST_F(CommandLineTest, ParseOnlyChecksTheOptionsAndRunsNothing) {
  EXPECT_EQ(run({"a", "--fail", "--parse-only"}).status, 0);
  EXPECT_EQ(invocation.command, "");
  EXPECT_EQ(run({"a", "--coats", "9", "--parse-only"}).status, 2);
  EXPECT_EQ(run({"--parse-only"}).status, 2);
}

TEST(FrontDoor, HandsAPartToItsProgramOrSaysHowToBuildIt) {
  namespace fs = std::filesystem;
  test::ScratchFolder folder;
  fs::copy_file(test::program_path(), folder / "numerus");
  const auto missing = test::Process({folder / "numerus", "fmri"}).wait();
  EXPECT_EQ(missing.status, 1);
  EXPECT_THAT(missing.err, HasSubstr("./run build fmri"));

  fs::permissions(folder.write("numerus-fmri", "#!/bin/sh\necho \"$2\"; exit 7\n"),
                  fs::perms::owner_all);
  const auto handed = test::Process({folder / "numerus", "fmri", "run", "a b"}).wait();
  EXPECT_EQ(handed.status, 7);
  EXPECT_EQ(handed.out, "a b\n");
}

TEST(FrontDoor, ListsCommandsWhenNoneIsNamed) {
  const auto outcome = test::run_numerus({});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("Commands:"));
  EXPECT_THAT(test::run_numerus({"--version"}).out, testing::StartsWith("numerus 0."));
}

}  // namespace
}  // namespace numerus::app
