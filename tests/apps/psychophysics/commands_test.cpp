#include <cmath>
#include <sstream>

#include "apps/psychophysics/outcome.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

const Words weber_fit = {"weber", "fit", "--n1", "a", "--n2", "b", "--correct", "hit"};
const Words quest_fit = {"quest", "fit", "-", "--intensity", "x", "--correct", "hit"};

// With one ratio, w has a closed form: 0.2 / qnorm(0.75) for 8 against 6 at 75% correct.
constexpr double w_at_75_percent = 0.2 / 0.6744897502;

std::string rows(const std::string& start, int right, int wrong) {
  std::string text;
  for (int i = 0; i < right + wrong; ++i) text += start + (i < right ? ",1\n" : ",0\n");
  return text;
}

std::vector<json> json_lines(const std::string& text) {
  std::vector<json> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(json::parse(line));
  return lines;
}

TEST(WeberCommand, AgreesWithSciPyOnRealTrials) {
  SKIP_WITHOUT_REAL_DATA();
  const Words command = {"weber",   "fit",       real_data() / "dot-comparison/trials.csv",
                         "--n1",    "Image1N",   "--n2",
                         "Image2N", "--correct", "Accuracy",
                         "--id",    "Subject"};
  const json result = numerus_json(command);
  ASSERT_EQ(result["subjects"].size(), 109);
  const std::vector<double> expected = {0.202453, 0.476198, 0.121317, 0.179638};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(result["subjects"][i]["subject"], std::to_string(i + 1));
    EXPECT_NEAR(result["subjects"][i]["w"], expected[i], 1e-6);
  }
  EXPECT_NEAR(result["median_w"], 0.179638, 1e-6);
  EXPECT_NEAR(numerus_json(command + Words{"--method", "quest"})["median_w"], 0.30, 0.02);
}

TEST(WeberCommand, WritesFlagsAndCountsWhatItLeftOut) {
  ScratchFolder folder;
  const std::string trials = "who,task,a,b,hit\n" + rows("007,<script>,8,6", 30, 10) +
                             rows("007,=1+1,6,8", 40, 0) + rows("../x,=1+1,8,6", 20, 20) +
                             "007,<script>,8,,1\n007,<script>,8,8,1\n";
  const json result = numerus_json(
      weber_fit + Words{"-", "--id", "who", "--by", "task", "--out", folder / "out"}, trials);
  EXPECT_EQ(result["rows_left_out"], 1);
  EXPECT_EQ(result["equal_pairs"], 1);
  EXPECT_EQ(result["flagged"], 2);

  const auto fits = [&](const std::string& where) {
    return tables::read_table(folder / "out/subjects.tsv", {.where = {where}});
  };
  const tables::Table fitted = fits("flag = n/a");
  ASSERT_EQ(fitted.row_count(), 1);
  for (const char* id : {"subject", "participant_id", "who"})
    EXPECT_EQ(fitted.text(0, fitted.column(id)), "007");
  EXPECT_NEAR(fitted.numbers(fitted.column("w"))[0], w_at_75_percent, 1e-7);
  EXPECT_EQ(fitted.text(0, fitted.column("trials")), "40");
  for (const char* where : {"flag = perfect", "flag = chance"}) {
    const tables::Table flagged = fits(where);
    EXPECT_EQ(flagged.text(0, flagged.column("w")), "n/a");
  }
  const std::string report = file_text(folder / "out/report.html");
  EXPECT_THAT(report, HasSubstr("&#60;script&#62;"));
  EXPECT_THAT(report, HasSubstr("maximum likelihood"));
  EXPECT_THAT(file_text(folder / "out/figures/psychometric-002.svg"), HasSubstr("<svg"));
  EXPECT_TRUE(json::parse(file_text(folder / "out/summary.json")).contains("provenance"));
}

TEST(WeberCommand, NeverPoolsPeopleForLackOfAnIdOption) {
  ScratchFolder folder;
  const std::string one = "a,b,hit\n" + rows("8,6", 30, 10);
  const auto subjects = [&](const Words& files, const std::string& input = "") {
    Words names;
    const json result = numerus_json(weber_fit + files, input);
    for (const json& fit : result["subjects"]) names.push_back(fit["subject"]);
    return names;
  };
  EXPECT_EQ(subjects({folder.write("p10.csv", one), folder.write("p2.csv", one)}),
            (Words{"p2", "p10"}));
  EXPECT_EQ(
      subjects({folder.write("sub-01_run-1.csv", one), folder.write("sub-01_run-2.csv", one)}),
      Words{"sub-01"});
  EXPECT_EQ(subjects({folder.write("x/trials.csv", one), folder.write("y/trials.csv", one)}).size(),
            2);
  EXPECT_EQ(subjects({"-"}, "Participant,a,b,hit\n" + rows("x,8,6", 3, 1) + rows("y,8,6", 3, 1)),
            (Words{"x", "y"}));
}

TEST(WeberCommand, NeitherPoolsNorSplitsPeopleOverTheirIds) {
  const Words command = weber_fit + Words{"-", "--where", "a = 8"};
  const std::string trials = rows(",8,6", 3, 1);
  const std::string header = "participant,a,b,hit\n";
  EXPECT_EQ(numerus_json(command, header + trials + ",9,6,1\n")["subjects"].size(), 1);
  // Each ID is typed once, on a row that the condition drops.
  expect_failure(run_numerus(command, header + "x,9,6,1\n" + trials + "y,9,6,1\n" + trials), 1,
                 "'participant' is empty");
  expect_failure(run_numerus(command, header + rows("sub-03,8,6", 3, 1) + rows("sub-3,8,6", 3, 1)),
                 1, "may be one person");
  expect_failure(run_numerus(command, header + rows("P 01,8,6", 3, 1) + rows("P01,8,6", 3, 1)), 1,
                 "may be one person");
  EXPECT_EQ(numerus_json(command, "participant,subject,a,b,hit\n" + rows(",x,8,6", 3, 1) +
                                      rows(",y,8,6", 3, 1))["subjects"]
                .size(),
            2);

  ScratchFolder folder;
  const auto two_files = [&](const std::string& text) {
    return weber_fit + Words{folder.write("sub-01.csv", text), folder.write("sub-02.csv", text)};
  };
  expect_failure(run_numerus(two_files(header + rows("1,8,6", 3, 1))), 1, "have the same ID");
  const Words join = {"--join",
                      folder.write("ages.csv", "participant_id,age\nsub-01,9\nsub-02,30\n"),
                      "--where", "age > 18"};
  for (const std::string& head : {header, std::string("participant_id,a,b,hit\n")})
    EXPECT_EQ(numerus_json(two_files(head + trials) + join)["subjects"][0]["subject"], "sub-02");
}

TEST(WeberCommand, SuspectsReversedAnswers) {
  EXPECT_THAT(run_numerus(weber_fit + Words{"-"}, "a,b,hit\n" + rows("8,6", 10, 30)).out,
              HasSubstr("other way around"));
  EXPECT_THAT(run_numerus(weber_fit + Words{"-"}, "a,b,hit\n" + rows("8,6", 30, 10)).out,
              Not(HasSubstr("other way around")));
}

TEST(WeberCommand, ReadsResponsesInWords) {
  std::string trials = "a,b,hit\n8,6,\n";
  for (int i = 0; i < 10; ++i) trials += "8,6,Correct\n8,6,yes\n8,6,TRUE\n8,6,incorrect\n";
  EXPECT_NEAR(numerus_json(weber_fit + Words{"-"}, trials)["subjects"][0]["w"], w_at_75_percent,
              1e-7);
}

TEST(WeberCommand, LapseReachesEveryMethod) {
  const std::string trials = "a,b,hit\n" + rows("8,6", 150, 50) + rows("12,6", 180, 20);
  for (const char* method : {"ml", "bayes", "quest"}) {
    const Words command = weber_fit + Words{"-", "--method", method};
    const json lapsing = numerus_json(command + Words{"--lapse", "0.2"}, trials);
    EXPECT_EQ(lapsing["lapse"], 0.2);
    EXPECT_LT(lapsing["median_w"].get<double>(),
              numerus_json(command, trials)["median_w"].get<double>());
  }
}

TEST(WeberCommand, FitsALapseRateThatAnEasyRatioShows) {
  // One answer in ten is blind: the easy pair gets 95%, and the hard one 72.5% in place of 75%.
  const json fit =
      numerus_json(weber_fit + Words{"-", "--fit", "lapse"},
                   "a,b,hit\n" + rows("100,1", 190, 10) + rows("11,10", 290, 110))["subjects"][0];
  EXPECT_NEAR(fit["lapse"], 0.1, 1e-4);
  EXPECT_NEAR(fit["w"], 1 / std::hypot(11, 10) / 0.6744897502, 1e-4);
}

TEST(PsychometricCommand, PassesThroughTheSharesOfTwoLevels) {
  const std::string trials = "x,answer\n" + rows("1", 10, 30) + rows("3", 36, 4);
  const Words command = {"psychometric", "fit", "-", "--level", "x", "--lapse", "0"};
  // The log odds are -log 3 at 1, and log 9 at 3.
  const json choice = numerus_json(command + Words{"--response", "answer"}, trials)["subjects"][0];
  EXPECT_NEAR(choice["slope"], 1.5 * std::log(3), 1e-5);
  EXPECT_NEAR(choice["bias"], 5.0 / 3, 1e-5);
  EXPECT_NEAR(choice["threshold"], 2.0 / 3, 1e-5);
  // Above a chance of one half, 62.5% and 95% correct are those same shares.
  const json accuracy =
      numerus_json(command + Words{"--correct", "answer"},
                   "x,answer\n" + rows("1", 50, 30) + rows("3", 76, 4))["subjects"][0];
  EXPECT_NEAR(accuracy["threshold"], 5.0 / 3, 1e-5);
}

TEST(WeberCommand, NamesWhatIsWrong) {
  const auto run = [](const std::string& trials, const Words& more = {}) {
    return run_numerus(weber_fit + Words{"-"} + more, trials);
  };
  expect_failure(run("a,b,hit\n8,6,1\n8,6,2\n"), 1, "line 3, column 'hit': '2' does not say");
  expect_failure(run("a,b,hit\n8,6,left\n"), 1, "'left' does not say");
  expect_failure(run("a,b,hit\n8,6,1\n8,-1,1\n"), 1,
                 "line 3, column 'b': a number of items cannot be negative");
  expect_failure(run("a,b,hits\n8,6,1\n"), 1, "hits");
  expect_failure(run("a,b,hit\n8,8,1\n"), 1, "equal on every trial");
  expect_failure(run("a,b,hit\n8,,1\n"), 1, "the column 'b' is empty in every row");
  expect_failure(run("a,b,hit\n8,,1\n,6,1\n"), 1, "no row has");
  expect_failure(run("a,b,hit\n8,6,1\n", {"--beta", "2"}), 2, "--beta needs --method quest");
}

const std::vector<std::pair<double, int>> eight_trials = {
    {-0.5, 1}, {-0.8, 1}, {-1.1, 0}, {-0.9, 1}, {-1, 1}, {-1.2, 0}, {-1, 0}, {-0.85, 1}};

void expect_psychtoolbox(const json& fit) {
  EXPECT_NEAR(fit["mean"], -0.3781293075, 1e-9);
  EXPECT_NEAR(fit["sd"], 0.6751623740, 1e-9);
  EXPECT_NEAR(fit["mode"], -0.9, 1e-9);
  EXPECT_NEAR(fit["median"], -0.6827950641, 1e-9);
  EXPECT_NEAR(fit["next"], -0.5477500846, 1e-9);
  EXPECT_EQ(fit["flag"], "not_converged");
  EXPECT_TRUE(fit["threshold"].is_null());
}

TEST(QuestCommand, FitAgreesWithPsychtoolboxOnEveryScale) {
  for (const std::string scale : {"log10", "linear", "ratio"}) {
    std::string trials = "x,hit\n";
    for (const auto& [x, hit] : eight_trials) {
      const double written = scale == "log10" ? x : std::pow(10, x) + (scale == "ratio" ? 1 : 0);
      trials += rows(std::to_string(written), hit, 1 - hit);
    }
    expect_psychtoolbox(
        numerus_json(quest_fit + Words{"--scale", scale, "--guess", "-1", "--guess-sd", "2"},
                     trials)["subjects"][0]);
  }
}

TEST(QuestCommand, FitMindsTheScale) {
  expect_failure(run_numerus(quest_fit, "x,hit\n1,1\n"), 2, "--scale");
  expect_failure(run_numerus(quest_fit + Words{"--scale", "linear"}, "x,hit\n1,1\n-0.5,0\n"), 1,
                 "line 3, column 'x': a linear intensity must be above 0");
  EXPECT_THAT(run_numerus(quest_fit + Words{"--scale", "log10"}, "x,hit\n20,1\n30,0\n").out,
              HasSubstr("2 trials were outside the grid"));
}

TEST(QuestCommand, NextAgreesWithPsychtoolboxAndSurvivesBadLines) {
  std::string input = "oops\n{\"intensty\": 1, \"correct\": 1}\n{\"correct\": 2}\n\r\n";
  for (const auto& [x, hit] : eight_trials)
    input += json{{"intensity", x}, {"correct", hit}, {"rt", 0.4}}.dump() + "\r\n";
  const Outcome outcome = run_numerus({"quest", "next"}, input);
  const std::vector<json> lines = json_lines(outcome.out);
  ASSERT_EQ(lines.size(), 12);
  EXPECT_NEAR(lines[0]["intensity"], -0.6476611472, 1e-9);
  EXPECT_THAT(lines[2]["error"].get<std::string>(), HasSubstr("line 2: unknown key"));
  EXPECT_EQ(lines.back()["trial"], 9);
  expect_psychtoolbox(lines.back());
  expect_failure(outcome, 1, "3 lines could not be used");
}

TEST(QuestCommand, NextAnswersEachLineWhileItsInputIsOpen) {
  const std::string experiment = R"(
    coproc "$0" quest next --scale ratio --levels neuromarker
    for answer in true false true; do
      read -rt 20 line <&"${COPROC[0]}" || exit 1
      echo "$line"
      echo "{\"correct\": $answer}" >&"${COPROC[1]}"
    done)";
  const Outcome outcome = Process({"bash", "-c", experiment, program_path()}).wait();
  const std::vector<json> lines = json_lines(outcome.out);
  ASSERT_EQ(lines.size(), 3) << outcome.err;
  // The first intensity, -0.648, is a ratio of 1.225, and lies nearer to 1.25 than to 1.2.
  EXPECT_EQ(lines[0]["level"], "10:8");
  EXPECT_EQ(lines[0]["intensity"], 1.25);
  EXPECT_LT(lines[1]["intensity"], lines[0]["intensity"]);
  EXPECT_GT(lines[2]["intensity"], lines[1]["intensity"]);
}

TEST(QuestCommand, SimulatedTrialsGiveTheSameFitsAgain) {
  ScratchFolder folder;
  const json simulated =
      numerus_json({"quest", "simulate", "--scale", "linear", "--true-threshold", "0.2", "--trials",
                    "80", "--runs", "20", "--out", folder / "runs"});
  EXPECT_NEAR(simulated["median_threshold"], 0.2, 0.02);
  const json fitted = numerus_json({"quest", "fit", folder / "runs/trials.tsv", "--intensity",
                                    "intensity", "--scale", "linear", "--correct", "correct"});
  ASSERT_EQ(fitted["subjects"].size(), 20);
  for (std::size_t run = 0; run < 20; ++run) {
    EXPECT_NEAR(fitted["subjects"][run]["mean"], simulated["subjects"][run]["mean"], 1e-12);
  }
  EXPECT_THAT(file_text(folder / "runs/figures/track-001.svg"), Not(HasSubstr("nan")));
}

TEST(QuestCommand, TakesNegativeLevelsAndRefusesImpossibleOnes) {
  EXPECT_EQ(numerus_json({"quest", "next", "--levels", "-1,-0.7,0"})["intensity"], -0.7);
  expect_failure(run_numerus({"quest", "next", "--levels", "6:6"}), 2, "a ratio must be above 1");
  expect_failure(run_numerus({"quest", "next", "--levels", "easy"}), 2, "'easy' is not a number");
}

}  // namespace
}  // namespace numerus::test
