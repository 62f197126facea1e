#include <filesystem>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "support/program.hpp"

namespace numerus::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Outcome run_tiny_line(const std::filesystem::path& out, const std::vector<std::string>& more) {
  std::vector<std::string> arguments = {"number-line", "run",     "--out",    out,        "--side",
                                        "40",          "--width", "0.1",      "--epochs", "2",
                                        "--steps",     "2",       "--images", "2"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return run_numerus(arguments);
}

std::string line_weights(const char* name) {
  return source_folder() / "tests/libnets/nets/line/fixtures" / name;
}

TEST(NumberLineCommand, CoversEveryFigureWhateverTheThreadsAndTheOrderOfWork) {
  const ScratchFolder folder;
  const Outcome whole = run_tiny_line(folder / "whole", {"--threads", "1"});
  ASSERT_EQ(whole.status, 0) << whole.err;
  const std::string results = file_text(folder / "whole/results.tsv");
  const std::string report = file_text(folder / "whole/report.html");
  for (const int figure : {18, 19, 20, 21, 22, 23, 24, 25, 29, 30, 31}) {
    EXPECT_THAT(results, HasSubstr("\nfig" + std::to_string(figure)));
  }
  EXPECT_THAT(results, ContainsRegex("fig25a_pc1[^\n]*\tnot comparable\n"));
  // Four steps can show nothing, either way.
  EXPECT_THAT(results, Not(HasSubstr("reproduced")));
  EXPECT_THAT(whole.out, HasSubstr("too small to test"));
  EXPECT_THAT(report, HasSubstr("clearly better than guessing"));
  EXPECT_THAT(report, HasSubstr("The encoder starts at random"));

  ASSERT_EQ(run_tiny_line(folder / "pieces", {"--parts", "extrapolation"}).status, 0);
  const std::string part = file_text(folder / "pieces/results.tsv");
  EXPECT_THAT(part, HasSubstr("control_untrained_r"));
  EXPECT_THAT(part, HasSubstr("control_intensity_r"));
  EXPECT_THAT(part, Not(HasSubstr("fig21")));
  const auto model = folder / "pieces/models/quick/standard_10-12_d2_all_w0.1-seed-1.pt";
  const auto trained_at = std::filesystem::last_write_time(model);

  ASSERT_EQ(run_tiny_line(folder / "pieces", {"--threads", "3"}).status, 0);
  EXPECT_EQ(std::filesystem::last_write_time(model), trained_at);
  EXPECT_EQ(file_text(folder / "pieces/results.tsv"), results);
  EXPECT_EQ(file_text(folder / "pieces/lines.tsv"), file_text(folder / "whole/lines.tsv"));
}

TEST(NumberLineCommand, KnowsAModelThatHasLearned) {
  const ScratchFolder folder;
  const Outcome outcome = run_numerus({"number-line", "run", "--out", folder / "out", "--parts",
                                       "ascent", "--side", "48", "--width", "0.25", "--epochs", "3",
                                       "--steps", "100", "--rate", "0.001", "--images", "10"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(file_text(folder / "out/report.html"), Not(HasSubstr("better than guessing")));
}

TEST(NumberLineCommand, TrainsAgainWithWeightsAndRefusesWrongOnes) {
  const ScratchFolder folder;
  ASSERT_EQ(run_tiny_line(folder / "out", {"--parts", "untrained"}).status, 0);
  const std::string random = file_text(folder / "out/models.tsv");
  const auto first_model = folder / "out/models/quick/standard_0-3_d2_all_w0.1-seed-1.pt";
  const std::string first_weights = file_text(first_model);

  const Outcome wrong =
      run_tiny_line(folder / "out", {"--weights", line_weights("wrong_shape.pt")});
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.err, HasSubstr("wrong_shape.pt: 'features.3.weight': its shape is 128 x 64"));
  EXPECT_EQ(file_text(folder / "out/models.tsv"), random);

  const Outcome loaded = run_tiny_line(
      folder / "out", {"--parts", "untrained", "--weights", line_weights("front.pt")});
  ASSERT_EQ(loaded.status, 0) << loaded.err;
  EXPECT_NE(file_text(folder / "out/models.tsv"), random);
  EXPECT_THAT(file_text(folder / "out/summary.json"), HasSubstr("pretrained"));
  EXPECT_THAT(file_text(folder / "out/report.html"), Not(HasSubstr("starts at random")));
  EXPECT_FALSE(first_weights.empty());
  EXPECT_TRUE(file_text(first_model) == first_weights);
}

}  // namespace
}  // namespace numerus::test
