#include <cmath>
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include "apps/numerus/cpm_support.hpp"
#include "neuromarker/study/cohort.hpp"
#include "neuromarker/task/session.hpp"
#include "numerus/tables/table.hpp"
#include "report/findings.hpp"
#include "support/errors.hpp"

namespace numerus::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::EndsWith;
using testing::HasSubstr;

/// A simulated study, whose files a test may edit.
class Study : public testing::Test {
 protected:
  void simulate(const Arguments& options) {
    run_json(Arguments{"neuromarker", "simulate", "--out", folder / "in"} + options);
  }
  void simulate_connectomes(const Arguments& options = {}) {
    simulate(Arguments{"--format", "connectomes", "--nodes", "30"} + options);
  }
  void edit(const fs::path& file, const std::string& old_text, const std::string& new_text) {
    std::string text = file_text(folder / "in" / file);
    ASSERT_THAT(text, HasSubstr(old_text));
    folder.write("in" / file, text.replace(text.find(old_text), old_text.size(), new_text));
  }
  [[nodiscard]] Arguments command() const {
    return {"neuromarker", "run",  folder / "in/study.toml", "--out", folder / "out",
            "--preset",    "quick"};
  }
  json run() {
    summary = run_json(command());
    return summary;
  }
  [[nodiscard]] std::string refusal() const {
    const Outcome outcome = run_numerus(command());
    EXPECT_EQ(outcome.status, 1);
    return outcome.err;
  }
  [[nodiscard]] std::string early_refusal() const {
    std::string message = refusal();
    EXPECT_FALSE(fs::exists(folder / "out/.numerus-permutations"));
    return message;
  }
  void copy(const fs::path& from, const fs::path& to) const {
    fs::copy(folder / "in" / from, folder / "in" / to, fs::copy_options::overwrite_existing);
  }
  /// Replaces a person's trials with the task's own file. Every fifth answer is wrong.
  void sit_task(const std::string& id, int answers) const {
    fs::remove(folder / "in/discovery/trials" / (id + "_dots.tsv"));
    neuromarker::TaskSession session({.participant = id}, folder / "in/discovery/trials", false);
    for (int k = 1; k <= answers; ++k) {
      const bool more_blue = session.show().more_blue();
      session.record({more_blue == (k % 5 != 0), 600, 750});
    }
  }
  [[nodiscard]] double measured(const char* finding) const {
    return summary.at("findings").at(finding).at("measured");
  }
  [[nodiscard]] std::string verdict(const char* finding) const {
    return summary.at("findings").at(finding).at("verdict");
  }
  [[nodiscard]] tables::Table table(const fs::path& file, const Arguments& where = {}) const {
    return tables::read_table(folder / file, {.where = where});
  }
  [[nodiscard]] arma::vec column(const fs::path& file, const char* name,
                                 const Arguments& where = {}) const {
    const tables::Table rows = table(file, where);
    return rows.numbers(rows.column(name));
  }
  [[nodiscard]] std::set<std::string> positive_edges(const fs::path& file) const {
    const tables::Table rows = table(file, {"tail = positive"});
    std::set<std::string> edges;
    for (std::size_t row = 0; row < rows.row_count(); ++row) {
      edges.insert(fmt::format("{} {}", rows.text(row, 0), rows.text(row, 1)));
    }
    return edges;
  }
  void expect_the_planted_result() const {
    EXPECT_EQ(verdict("positive_r"), "reproduced: above chance");
    EXPECT_EQ(verdict("validation_weber_r"), "reproduced: above chance");
    EXPECT_EQ(verdict("hcp_math_r"), "reproduced: above chance");
    EXPECT_EQ(verdict("hcp_story_r"), "not comparable: not above chance") << "the paper has 120";
    EXPECT_EQ(verdict("hcp_math_against_story_p"), "differs");
    for (const char* words : {"a higher Weber fraction, which is a worse sense of number",
                              "a lower Weber fraction, which is a better",
                              "In the cohorts discovery and validation, participants judged",
                              "hcp, math against story: p of the difference",
                              "score in math, which is worse performance"}) {
      EXPECT_THAT(file_text(folder / "out/report.html"), testing::HasSubstr(words));
    }
    EXPECT_THAT(file_text(folder / "out/report.html"), Not(HasSubstr("hcp_math_against")));
    const std::set<std::string> planted = positive_edges("in/planted_edges.tsv");
    const std::set<std::string> found = positive_edges("out/network.tsv");
    const auto hits =
        std::ranges::count_if(found, [&](auto& edge) { return planted.contains(edge); });
    EXPECT_GT(2 * hits, std::ssize(found));
    EXPECT_GT(3 * hits, std::ssize(planted));
  }

  ScratchFolder folder;
  json summary;
};

TEST_F(Study, FindsThePlantedNetworkInScansAndResumes) {
  simulate({"--nodes", "30"});
  run();
  expect_the_planted_result();

  const arma::vec motion = column("out/connectomes/discovery/runs.tsv", "mean_relative_rms");
  EXPECT_TRUE(arma::approx_equal(column("out/participants/discovery.tsv", "mean_relative_rms"),
                                 motion, "absdiff", 0));
  EXPECT_LE(
      column("out/participants/discovery.tsv", "mean_relative_rms", {"status = analyzed"}).max(),
      0.15);

  const fs::path permutations = folder / "out/.numerus-permutations/shards/1-of-1.json";
  const fs::file_time_type written = fs::last_write_time(permutations);
  const std::string results = file_text(folder / "out/results.tsv");
  EXPECT_THAT(run_numerus(command()).out, HasSubstr("0 processed, 80 up to date"));
  EXPECT_EQ(fs::last_write_time(permutations), written);
  EXPECT_EQ(file_text(folder / "out/results.tsv"), results);
}

TEST_F(Study, TheMethodsTellOnlyWhatTheTrialsShowOfTheTask) {
  namespace study = neuromarker::study;
  const OutputFolder out(folder / "out", {});
  const auto task = [&](const fs::path& trials, const study::TrialColumns& columns = {}) {
    return study::read_scores({.name = "a", .trials = {trials}, .trial_columns = columns}, {}, out)
        .task;
  };
  sit_task("sub-01", 45);
  EXPECT_THAT(task(folder / "in/discovery/trials"),
              AllOf(HasSubstr("Each had 40 scored trials (and 5 for practice)"),
                    HasSubstr("cross of 500 ms, the sets were shown intermixed for 750 ms"),
                    HasSubstr("the same mean dot size. QUEST chose")));

  folder.write("in/discovery/trials/other.csv",
               "participant_id,trial,practice,n_blue,n_yellow,correct\nb,1,false,8,6,1\n");
  EXPECT_THAT(task(folder / "in/discovery/trials"),
              AllOf(HasSubstr("one blue and one yellow"), HasSubstr("1 to 40 scored trials"),
                    Not(HasSubstr(" ms")), Not(HasSubstr("QUEST"))));

  EXPECT_EQ(
      task(folder.write("plain.csv", "participant_id,a,b,correct\nb,30,20,1\nb,20,22,0\n"),
           {.n1 = "a", .n2 = "b"}),
      "participants judged which of two sets of dots was the more numerous. Each had 2 scored "
      "trials, with 20 to 30 dots in a set and a ratio of 1.1 to 1.5 between the sets.");
}

TEST_F(Study, FindsThePlantedNetworkInConnectomes) {
  simulate_connectomes();
  run();
  expect_the_planted_result();
}

TEST_F(Study, FindsNothingWhereNothingIsPlanted) {
  simulate({"--format", "connectomes", "--effect-scale", "0"});
  run();
  EXPECT_THAT(verdict("positive_r"), testing::StartsWith("not comparable"));
  for (const char* finding : {"validation_weber_r", "hcp_math_r", "hcp_story_r"}) {
    EXPECT_THAT(verdict(finding), EndsWith("not above chance"));
  }
  EXPECT_THAT(summary["cautions"][0].get<std::string>(), HasSubstr("did not pass"));

  edit("study.toml", "threshold = 0.01", "threshold = 1e-9");
  run();
  EXPECT_EQ(measured("network_edges"), 0);
  EXPECT_THAT(file_text(folder / "out/report.html"), HasSubstr("no network to validate"));
}

TEST_F(Study, AgreesWithTheCommandsThatItCombines) {
  simulate_connectomes();
  run();
  const fs::path in = folder / "in";
  const json weber = run_json({"weber", "fit", in / "discovery/trials/sub-01_dots.tsv", "--n1",
                               "n_blue", "--n2", "n_yellow", "--correct", "correct", "--where",
                               "practice = false", "--method", "quest"});
  EXPECT_EQ(weber["subjects"][0]["trials"], 40);
  EXPECT_EQ(column("out/participants/discovery.tsv", "weber")[0], weber["subjects"][0]["w"]);

  const json cpm =
      run_json({"cpm", "--connectomes", in / "discovery/connectomes", "--behavior",
                folder / "out/participants/discovery.tsv", "--where", "status = analyzed",
                "--target", "weber", "--standardize-edges", "--permutations", "1000"});
  EXPECT_EQ(measured("positive_r"), cpm["models"]["positive"]["r"]);
  EXPECT_EQ(measured("negative_p"), cpm["models"]["negative"]["p"]);
  EXPECT_EQ(measured("positive_against_negative_z"), cpm["comparisons"][0]["z"]);

  const json story =
      run_json({"cpm", "apply", "--model", folder / "out/network.tsv", "--connectomes",
                in / "hcp/connectomes", "--behavior", folder / "out/participants/hcp.tsv",
                "--where", "status = analyzed", "--target", "story", "--permutations", "1000"});
  EXPECT_NEAR(measured("hcp_story_r"), story["models"]["positive"]["r"], 1e-12);
  EXPECT_EQ(measured("hcp_story_p"), story["models"]["positive"]["p"]);
}

TEST_F(Study, CountsEachExclusionOnce) {
  simulate_connectomes();
  std::string scores = "id,w,fd\n";
  for (int k = 1; k <= 80; ++k) {
    const double w = k == 1 ? 0.51 : k == 2 ? 0.5 : 0.1 + 0.001 * k;
    if (k != 6)
      scores += fmt::format("{},{},{}\n", k, k == 3 ? "NA" : std::to_string(w),
                            k == 1 || k == 4 ? 0.16 : 0.15);
  }
  folder.write("in/scores.csv", scores + "999,0.2,0.1\n");
  edit("study.toml", "trials = \"discovery/trials\"",
       "behavior = 'scores.csv'\nid = 'id'\nweber = 'w'\nmotion = 'fd'\nexclude = ['sub-05']");

  const json expected = {{"listed", 81},   {"named", 1},         {"no_connectome", 1},
                         {"no_score", 2},  {"not_converged", 0}, {"weber_too_large", 1},
                         {"motion", 1},    {"outlier", 1},       {"undefined_edges", 0},
                         {"analyzed", 74}, {"unfinished", 0}};
  EXPECT_EQ(run()["participants"]["discovery"], expected);
  EXPECT_THAT(file_text(folder / "out/participants/discovery.tsv"),
              HasSubstr("\n2\t0.5\t0.15\toutlier\tbeyond 3 SD on weber\n"));
}

TEST_F(Study, AnOutlierLeavesEveryScoreOrOnlyItsOwn) {
  simulate_connectomes();
  std::string scores =
      "Subject,Language_Task_Math_Median_RT,Language_Task_Math_Acc,Language_Task_Story_Median_RT,"
      "Language_Task_Story_Acc\n";
  for (int k = 141; k <= 200; ++k) {
    scores += fmt::format("{},{},80,{},100\n", k, k == 141 ? 6000 : 4000 + k % 7, 3000 + k % 11);
  }
  folder.write("in/hcp/behavior.tsv", scores);
  run();
  EXPECT_EQ(column("out/participants/hcp.tsv", "math")[0], 75);
  EXPECT_EQ(measured("hcp_math_n"), 59);
  EXPECT_EQ(measured("hcp_story_n"), 59);

  edit("study.toml", "outliers = \"any\"", "outliers = \"each\"");
  run();
  EXPECT_EQ(measured("hcp_math_n"), 59);
  EXPECT_EQ(measured("hcp_story_n"), 60);
}

TEST_F(Study, KeepsOnlyTheNamedNodesOfReadyConnectomes) {
  simulate_connectomes();
  edit("study.toml", "[model]", "[model]\nnodes = '1-10,16-30'");
  EXPECT_EQ(run()["nodes"], 25);
  EXPECT_EQ(json::parse(file_text(folder / "out/cpm/summary.json"))["edges"], 300);

  // The labels are the atlas's own, and find the same edges in a cohort that has all 30 nodes.
  const tables::Table last = table("in/hcp/connectomes/sub-200.tsv");
  const arma::vec first = column("out/network.tsv", "node_1");
  const arma::vec second = column("out/network.tsv", "node_2");
  double strength = 0;
  for (arma::uword edge = 0; edge < first.n_elem; ++edge) {
    EXPECT_TRUE(second[edge] <= 10 || second[edge] >= 16);
    // The row of labels reads as data here.
    strength +=
        last.numbers(std::lround(first[edge]) - 1).tail(30).eval()[std::lround(second[edge]) - 1];
  }
  EXPECT_NEAR(column("out/strengths/hcp.tsv", "strength", {"participant_id = sub-200"})[0],
              strength, 1e-12);
}

TEST_F(Study, RefusesToValidateOnTheDiscoveryCohort) {
  simulate_connectomes();
  edit("study.toml", "validation/connectomes", "discovery/connectomes");
  edit("study.toml", "validation/trials", "discovery/trials");
  EXPECT_THAT(early_refusal(), HasSubstr("with the discovery cohort"));
  EXPECT_EQ(run_numerus(command() + Arguments{"--dry-run"}).status, 1);
}

TEST_F(Study, RefusesOnePersonOnBothSides) {
  simulate_connectomes();
  // Scanned again, with the same trials.
  copy("hcp/connectomes/sub-150.tsv", "validation/connectomes/sub-05.tsv");
  copy("discovery/trials/sub-05_dots.tsv", "validation/trials");
  EXPECT_THAT(early_refusal(), HasSubstr("1 participant with the discovery cohort: sub-05"));

  // With other trials too, only the ID agrees.
  edit("validation/trials/sub-05_dots.tsv", "\t750\n", "\t751\n");
  EXPECT_THAT(run_numerus(command()).out, HasSubstr("1 of these IDs too (sub-05)"));

  fs::remove_all(folder / "out");
  copy("discovery/connectomes/sub-05.tsv", "hcp/connectomes/sub-150.tsv");
  EXPECT_THAT(early_refusal(), HasSubstr("'hcp': it shares 1 participant"));
}

TEST_F(Study, RefusesTheSameRowsWithOtherScansAndAnotherScore) {
  simulate_connectomes();
  fs::create_directory(folder / "in/again");
  for (int k = 81; k <= 140; ++k) {
    copy(fmt::format("validation/connectomes/sub-{:03}.tsv", k),
         fmt::format("again/sub-{}.tsv", k + 60));
  }
  const std::string table = "behavior = 'hcp/behavior.tsv'\nid = 'Subject'\n";
  folder.write("in/study.toml",
               "[discovery]\nconnectomes = 'hcp/connectomes'\nscores = 'Language_Task_Math_Acc'\n" +
                   table + "[[validation]]\nconnectomes = 'again'\n" + table +
                   "scores = 'Language_Task_Story_Acc'");
  EXPECT_THAT(early_refusal(), HasSubstr("with the discovery cohort"));
}

TEST_F(Study, NamesBadValidationConnectomesBeforeThePermutations) {
  simulate_connectomes();
  edit("study.toml", "threshold = 0.01", "threshold = 0.4");
  copy("hcp/connectomes/sub-151.tsv", "hcp/connectomes/sub-150.tsv");
  EXPECT_THAT(early_refusal(), HasSubstr("'sub-150' and 'sub-151' have the same connectome"));

  fs::resize_file(folder / "in/hcp/connectomes/sub-150.tsv", 500);
  EXPECT_THAT(early_refusal(), HasSubstr("sub-150.tsv"));

  run_json({"neuromarker", "simulate", "--format", "connectomes", "--nodes", "20", "--out",
            folder / "in/small"});
  edit("study.toml", "hcp/connectomes", "small/hcp/connectomes");
  EXPECT_THAT(early_refusal(), HasSubstr("'hcp': the cohort is of another atlas"));
}

TEST_F(Study, ADryRunNamesAMissingNetworkColumn) {
  simulate_connectomes();
  edit("study.toml", "[model]", "[model]\nnetwork_column = 'yeo'");
  EXPECT_THAT(run_numerus(command() + Arguments{"--dry-run"}).err, HasSubstr("no column 'yeo'"));
}

TEST_F(Study, TakesOnlyWholeSessionsOfTheTaskAndEachOnce) {
  simulate_connectomes();
  sit_task("sub-01", 45);
  sit_task("sub-02", 44);
  EXPECT_EQ(run()["participants"]["discovery"]["unfinished"], 1);
  EXPECT_EQ(column("out/scores/discovery/subjects.tsv", "trials")[0], 40);
  EXPECT_THAT(file_text(folder / "out/participants/discovery.tsv"),
              HasSubstr("sub-02\tn/a\tunfinished\tthe session stopped after 44 of 45 trials"));

  copy("discovery/trials/sub-01_dots.tsv", "discovery/trials/sub-01_dots copy.tsv");
  EXPECT_THAT(refusal(), HasSubstr("would count twice"));
  edit("discovery/trials/sub-01_dots copy.tsv", "\n", "\n\n");
  EXPECT_THAT(refusal(), HasSubstr("'sub-01' has this trial in"));
}

TEST_F(Study, NamesWhatTheLastCohortLacksBeforeAnyScanIsRead) {
  simulate({"--subjects", "10", "--nodes", "20"});
  const auto expect_refusal = [&](const char* text) {
    EXPECT_THAT(refusal(), testing::AllOf(HasSubstr("cohort 'hcp'"), HasSubstr(text)));
    EXPECT_FALSE(fs::exists(folder / "out"));
  };
  const fs::path confounds = "hcp/scans/sub-30/func/sub-30_task-rest_desc-confounds_timeseries.tsv";
  edit(confounds, "\trot_x\t", "\tpitch\t");
  expect_refusal("rot_x");
  fs::remove(folder / "in" / confounds);
  expect_refusal("sub-30");
  edit("hcp/behavior.tsv", "Story_Acc", "Story_Accuracy");
  expect_refusal("Language_Task_Story_Acc");
  edit("hcp/behavior.tsv", "Story_Accuracy", "Story_Acc");

  edit("study.toml", "id = \"Subject\"", "id = \"Subject\"\nexclude = [30]");
  EXPECT_EQ(run()["participants"]["hcp"]["named"], 1);
}

TEST_F(Study, OneRestlessRunExcludesAnHcpSubject) {
  simulate({"--subjects", "10", "--nodes", "20"});
  for (int subject = 21; subject <= 30; ++subject) {
    for (const std::string run : {"rfMRI_REST1_LR", "rfMRI_REST1_RL"}) {
      const fs::path to = fmt::format("in/hcp1200/1000{}/MNINonLinear/Results/{}", subject, run);
      // The mean of the two runs is under the limit.
      const bool restless = subject == 25 && run.ends_with("RL");
      std::string rms;
      for (int volume = 0; volume < 180; ++volume) rms += restless ? "0.16\n" : "0.05\n";
      folder.write(to / "Movement_RelativeRMS.txt", rms);
      fs::copy_file(folder / fmt::format("in/hcp/scans/sub-{0}/func/sub-{0}_task-rest_space-"
                                         "MNI152NLin6Asym_desc-preproc_bold.nii.gz",
                                         subject),
                    folder / to / (run + ".nii.gz"));
    }
    edit("hcp/behavior.tsv", fmt::format("sub-{}", subject), fmt::format("1000{}", subject));
  }
  edit("study.toml", "scans = \"hcp/scans\"",
       "scans = 'hcp1200'\nsession = 'REST1'\nfmri.strategy = 'none'");

  EXPECT_EQ(run()["participants"]["hcp"]["motion"], 1);
  EXPECT_THAT(column("out/participants/hcp.tsv", "participant_id", {"status = motion"}),
              testing::ElementsAre(100025));
}

TEST_F(Study, TakesAStackInTheOrderOfItsTable) {
  // 120 subjects are also the edges of 16 nodes, so the table must settle the shape.
  run_json({"simulate", "cohort", "--subjects", "120", "--nodes", "30", "--format", "stack",
            "--out", folder / "in"});
  folder.write("in/study.toml",
               "[discovery]\nconnectomes = 'edges.npy'\nbehavior = 'scores.tsv'\nscores = 'score'\n"
               "[exclusions]\noutliers = 'none'\n[model]\nstandardize_edges = false");
  run();
  const json cpm = run_json({"cpm", "--connectomes", folder / "in/edges.npy", "--behavior",
                             folder / "in/scores.tsv", "--target", "score", "--permutations", "0"});
  EXPECT_EQ(measured("positive_r"), cpm["models"]["positive"]["r"]);
}

TEST_F(Study, AStageRunsAlone) {
  simulate_connectomes();
  fs::remove_all(folder / "in/validation/connectomes");
  EXPECT_THAT(refusal(), HasSubstr("validation/connectomes"));

  run_json(command() + Arguments{"--stage", "scores"});
  EXPECT_EQ(table("out/scores/validation/scores.tsv").row_count(), 60);
  EXPECT_FALSE(fs::exists(folder / "out/cpm"));
}

TEST_F(Study, RunsOnTwoSitesOfAbide) {
  SKIP_WITHOUT_REAL_DATA();
  const auto cohort = [](const char* site) {
    return fmt::format(
        "timeseries = '{0}/{1}'\nbehavior = '{0}/phenotypes.csv'\nid = 'FILE_ID'\nscores = "
        "'AGE_AT_SCAN'\n",
        fs::absolute(real_data() / "abide").string(), site);
  };
  folder.write(
      "in/study.toml",
      fmt::format("exclusions.outliers = 'none'\n[discovery]\n{}[[validation]]\nname = 'usm'\n{}",
                  cohort("nyu"), cohort("usm")));
  run();

  // From the NumPy definition of CPM, with standardized edges.
  EXPECT_NEAR(measured("positive_r"), 0.26630276, 1e-7);
  EXPECT_NEAR(measured("negative_r"), 0.18734947, 1e-7);
  EXPECT_EQ(measured("network_edges"), 911);
  EXPECT_EQ(measured("usm_AGE_AT_SCAN_n"), 71);
  EXPECT_EQ(verdict("positive_p_shuffle"), "too liberal");
}

TEST(StudyFile, InitWritesThePapersSettingsAndReplacesNothing) {
  const ScratchFolder folder;
  ASSERT_EQ(run_numerus({"neuromarker", "init", folder / "study.toml"}).status, 0);
  const neuromarker::study::Plan plan = neuromarker::study::read_plan(folder / "study.toml");

  ASSERT_EQ(plan.cohorts.size(), 3);
  EXPECT_EQ(plan.nodes, "1-99,134-235");
  EXPECT_EQ(plan.max_weber, 0.5);
  EXPECT_EQ(plan.cohorts[0].scans.bids_dir, folder / "batch-a/bids");
  EXPECT_EQ(plan.cohorts[1].scans.fmri.connectome.drop_volumes, 4);
  EXPECT_EQ(plan.cohorts[2].scans.fmri.connectome.strategy, "hcp");
  EXPECT_EQ(plan.cohorts[2].efficiency[1].accuracy, "Language_Task_Story_Acc");
  EXPECT_EQ(run_numerus({"neuromarker", "init", folder / "study.toml"}).status, 1);
}

TEST(StudyFile, NamesTheLineOfEachMistake) {
  ScratchFolder folder;
  const auto read = [&](const std::string& more) {
    return neuromarker::study::read_plan(
        folder.write("study.toml", "[discovery]\nconnectomes = 'c'\ntrials = 't'\n" + more));
  };
  EXPECT_EQ(read("max_motion = inf").cohorts[0].max_motion_mm, INFINITY);
  EXPECT_REFUSED(read("[model]\ntreshold = 0.05"),
                 "line 5: unknown key 'treshold'.\nDid you mean 'threshold'?");
  EXPECT_REFUSED(read("fmri.stratgy = 'hcp'"), "line 4: unknown key 'stratgy'");
  EXPECT_REFUSED(read("[modle]"), "unknown key 'modle'");
  EXPECT_REFUSED(read("[model]\nthreshold = '0.05'"), "line 5: threshold must be a number");
  EXPECT_REFUSED(read("[model]\npermutations = -1"), "whole number");
  EXPECT_REFUSED(read("[model]\nselect = 'kendall'"), "one of spearman");
  EXPECT_REFUSED(read("id = FILE_ID"), "line 4: this is not TOML");
  EXPECT_REFUSED(read(std::string(200'000, '.')), "over 5000 periods");
  EXPECT_REFUSED(read("scans = 's'"), "exactly one of");
  EXPECT_REFUSED(read("scores = 'age'"), "only one score");
  EXPECT_REFUSED(read("name = '../up'"), "needs a name");
  EXPECT_REFUSED(read("[validation]"), "[[ validation ]]");
  EXPECT_REFUSED(read("[[validation]]\nname = 'Discovery'"), "name of an earlier one");
}

}  // namespace
}  // namespace numerus::test
