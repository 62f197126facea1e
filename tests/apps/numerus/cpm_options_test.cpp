// Confounds, families, sessions, classes, several targets, anatomy and shards.

#include <set>

#include "apps/numerus/cpm_lab_support.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

TEST_F(CpmLab, PassesConfoundsSitesAndGroupsToTheLibrary) {
  const json summary =
      run_json(cpm("score", quick + Arguments{"--confounds", "motion,sex", "--site", "site",
                                              "--group", "family", "--folds", "4"}));
  const auto rows = arma::regspace<arma::vec>(0, size - 1);
  const arma::vec site = rows - 3 * arma::floor(rows / 3);
  const arma::uvec folds = arma::conv_to<arma::uvec>::from(numbers("predictions.tsv", "fold"));
  const stats::CpmResult expected =
      stats::cpm(cohort.edges(), cohort.scores(),
                 {.confounds = arma::join_rows(motion, rows - 2 * arma::floor(rows / 2), site,
                                               arma::conv_to<arma::vec>::from(site == 1)),
                  .groups = arma::conv_to<arma::uvec>::from(rows / 2),
                  .folds = folds,
                  .permutations = 49});
  EXPECT_EQ(summary["tested"], "partial_r");
  EXPECT_NEAR(summary["models"]["combined"]["partial_r"].get<double>(),
              expected.models[2].partial_r, 1e-9);
  EXPECT_LT(arma::abs(numbers("null.tsv", "combined") - expected.models[2].null_statistics).max(),
            1e-8);
  EXPECT_NEAR(summary["confounds_only"]["q2"].get<double>(), expected.confounds_only.q2, 1e-9);
  const arma::uvec second = arma::find(site == 1);
  EXPECT_NEAR(summary["sites"]["site1"]["r"]["combined"].get<double>(),
              arma::as_scalar(
                  arma::cor(expected.models[2].predicted.elem(second), cohort.scores()(second))),
              1e-9);
  for (arma::uword fold = 1; fold <= 4; ++fold) EXPECT_EQ(arma::accu(folds(second) == fold), 4U);
}

TEST_F(CpmLab, LeavesOutOneGroupOrOneSite) {
  EXPECT_EQ(run_json(cpm("score", quick + Arguments{"--group", "family"}))["folds"], size / 2);
  const Outcome outcome =
      run_numerus(cpm("score", quick + Arguments{"--site", "site", "--fold-column", "site"}));
  EXPECT_THAT(outcome.out, HasSubstr("leave-one-site-out"));
  expect_failure(cpm("score", {"--group", "family", "--fold-column", "site"}),
                 "the family 'f0' is in this fold and in fold 'site0'");
}

TEST_F(CpmLab, RefusesConfoundsThatCannotServe) {
  expect_failure(cpm("score", {"--confounds", "score"}), "named twice");
  expect_failure(cpm("score", {"--confounds", "moton"}), "motion");
  expect_failure(cpm("score", {"--confounds", "participant_id"}), "use --group");
  std::string text = file_text(table);
  const std::string third = fmt::format("{}", motion[2]);
  table = scratch.write("slip.csv",
                        std::string(text).replace(text.find(third), third.size(), "absent"));
  expect_failure(cpm("score", {"--confounds", "motion"}), "'absent'");
  table = scratch.write("gap.csv", text.replace(text.find(third), third.size(), ""));
  EXPECT_EQ(
      run_json(cpm("score", quick + Arguments{"--confounds", "motion"}))["dropped"]["subjects"],
      json::parse(R"([{"subject": "sub-03", "reason": "no motion"}])"));
}

TEST_F(CpmLab, ShowsTheMotionOfACohortFolderBesideAnotherTable) {
  std::string people = "participant_id\tmean_fd\tkept\treason\n";
  for (arma::uword k = size; k > 0; --k)
    people += fmt::format("sub-{:02}\t{}\ttrue\tn/a\n", k, motion[k - 1]);
  for (const fs::path& file :
       std::vector<fs::path>(fs::directory_iterator(scratch / "scans"), {})) {
    fs::rename(file, file.parent_path() / (file.stem().string() + "_stat-fisherz_relmat.tsv"));
  }
  scratch.write("scans/participants.tsv", people);
  scratch.write("scans/dataset_description.json", R"({"NumerusFormatVersion": 1})");
  EXPECT_NEAR(run_json(cpm("score", quick))["motion"]["score"]["spearman"].get<double>(),
              stats::spearman(motion, cohort.scores()), 1e-12);
  EXPECT_THAT(file_text(out / "report.html"), HasSubstr("Pass --confounds mean_fd"));
  EXPECT_TRUE(fs::exists(out / "figures/motion_prediction.svg"));
  EXPECT_EQ(run_json(cpm("score", quick + Arguments{"--confounds", "mean_fd"}))["models"],
            run_json(cpm("score", quick + Arguments{"--confounds", "motion"}))["models"]);
}

TEST_F(CpmLab, TakesEachSessionAndKeepsItsSubjectTogether) {
  fs::remove_all(scratch / "scans");
  std::string text = "participant_id,session_id,score\n";
  for (arma::uword k = size; k-- > 0;) {
    write_connectome(fmt::format("scans/sub-{:02}_ses-{}_relmat.tsv", k / 2, k % 2),
                     cohort.connectome(k), labels());
    text += fmt::format("sub-{:02},ses-{},{}\n", k / 2, k % 2, cohort.scores()[k]);
  }
  table = scratch.write("sessions.csv", text);
  const json summary = run_json(cpm("score", quick + Arguments{"--session", "each"}));
  const stats::CpmResult expected =
      stats::cpm(cohort.edges(), cohort.scores(),
                 {.groups = arma::regspace<arma::uvec>(0, size - 1) / 2, .permutations = 49});
  EXPECT_EQ(summary["subjects"], size / 2);
  EXPECT_EQ(summary["connectomes"], size);
  EXPECT_LT(arma::abs(numbers("predictions.tsv", "combined") - expected.models[2].predicted).max(),
            1e-9);
  EXPECT_EQ(summary["models"]["combined"]["p"], expected.models[2].p);
  expect_failure(cpm("score", {"--session", "each", "--group", "session_id"}),
                 "are in different groups");
}

TEST_F(CpmLab, TakesTheMotionOfEachSessionAndNotOfTheSubject) {
  fs::remove_all(scratch / "scans");
  std::string people = "participant_id\tscore\tmean_fd\tkept\treason\n";
  std::string scans = "participant_id\tsession_id\ttask\tmean_fd\n";
  for (arma::uword k = 0; k < size; ++k) {
    write_connectome(fmt::format("scans/sub-{}_ses-{}_task-rest_relmat.tsv", k / 2, k % 2),
                     cohort.connectome(k), labels());
    scans += fmt::format("sub-{}\tses-{}\trest\t{}\n", k / 2, k % 2, motion[k]);
    if (k % 2 == 1)
      people += fmt::format("sub-{}\t{}\t{}\ttrue\tn/a\n", k / 2, cohort.scores()[k],
                            (motion[k - 1] + motion[k]) / 2);
  }
  scratch.write("scans/participants.tsv", people);
  scratch.write("scans/connectomes.tsv", scans);
  scratch.write("scans/dataset_description.json", R"({"NumerusFormatVersion": 1})");
  const arma::uvec later = arma::regspace<arma::uvec>(1, 2, size - 1);
  const json summary =
      run_json({"cpm", "--connectomes", scratch / "scans", "--target", "score", "--session", "1",
                "--confounds", "mean_fd", "--permutations", "0"});
  const stats::CpmResult expected = stats::cpm(cohort.edges().rows(later), cohort.scores()(later),
                                               {.confounds = motion(later), .permutations = 0});
  EXPECT_NEAR(summary["models"]["combined"]["partial_r"].get<double>(),
              expected.models[2].partial_r, 1e-9);
  EXPECT_NEAR(summary["motion"]["score"]["spearman"].get<double>(),
              stats::spearman(motion(later), cohort.scores()(later)), 1e-12);
}

TEST_F(CpmLab, RefusesACopiedScanAndACodeAmongLevels) {
  write_connectome("scans/sub-02.tsv", cohort.connectome(0), labels());
  expect_failure(cpm("score"), "'sub-01' and 'sub-02' have the same connectome");
  run_json(cpm("score", quick + Arguments{"--group", "family"}));
  std::string text = file_text(table);
  table = scratch.write("coded.csv", text.replace(text.find(",f7,"), 4, ",-9999,"));
  expect_failure(cpm("score", {"--group", "family"}), "--missing-value -9999");
  EXPECT_EQ(run_json(cpm("score", quick + Arguments{"--group", "family",
                                                    "--missing-value=-9999"}))["subjects"],
            size - 1);
}

TEST_F(CpmLab, TellsTwoClassesApartInStratifiedFolds) {
  const json summary = run_json(cpm("diagnosis", quick + Arguments{"--folds", "4"}));
  EXPECT_EQ(summary["classes"], json({"control", "patient"}));
  EXPECT_EQ(summary["tested"], "auc");
  EXPECT_GT(summary["models"]["combined"]["auc"], 0.8);
  EXPECT_GT(summary["models"]["combined"]["balanced_accuracy"], 0.7);
  const arma::vec folds = numbers("predictions.tsv", "fold")(arma::find(cohort.scores() > 103));
  EXPECT_LE(arma::range(arma::conv_to<arma::vec>::from(arma::hist(folds, arma::vec{1, 2, 3, 4}))),
            1);
  expect_failure(cpm("site"), "not of two classes");
}

TEST_F(CpmLab, RidgeAndTuningDefaultToTenFoldsAndAThousandPermutations) {
  for (const Arguments& costly :
       {Arguments{"--models", "joint,ridge"}, {"--threshold", "0.05,0.001"}}) {
    const json summary = run_json(cpm("score", costly));
    EXPECT_EQ(summary["folds"], 10);
    EXPECT_EQ(summary["permutations"], 1000);
    EXPECT_EQ(summary["provenance"]["options"]["folds"], "10");
    EXPECT_EQ(summary["models"].size(), costly[0] == "--models" ? 5U : 3U);
    EXPECT_EQ(summary.contains("fold_thresholds"), costly[0] == "--threshold");
  }
  expect_failure(cpm("score", {"--ridge-penalty", "2"}), "needs --models ridge", 2);
}

TEST_F(CpmLab, CorrectsSeveralTargetsByTheirLargestStatistic) {
  const json summary = run_json(cpm("score,other", quick));
  const arma::vec maxima = arma::max(numbers("target-1-score/null.tsv", "positive"),
                                     numbers("target-2-other/null.tsv", "positive"));
  for (const auto& [name, target] : summary["targets"].items()) {
    const json& model = target["models"]["positive"];
    EXPECT_DOUBLE_EQ(model["p_family_wise"].get<double>(),
                     (1.0 + arma::accu(maxima >= model["r"].get<double>())) / 50);
    EXPECT_EQ(model["p"], run_json(cpm(name, quick))["models"]["positive"]["p"]);
  }
  EXPECT_FALSE(fs::exists(out / "target-1-score/null.tsv")) << "a later run replaces them";
}

TEST_F(CpmLab, ComparesModelsAsTheSteigerCommandDoes) {
  const json comparison = run_json(cpm("score", quick))["comparisons"][0];
  const json steiger = run_json(
      {"stats", "steiger", "--n", std::to_string(size), "--r12",
       fmt::format("{}", stats::pearson(cohort.scores(), numbers("predictions.tsv", "positive"))),
       "--r13",
       fmt::format("{}", stats::pearson(cohort.scores(), numbers("predictions.tsv", "negative"))),
       "--r23",
       fmt::format("{}", stats::pearson(numbers("predictions.tsv", "positive"),
                                        numbers("predictions.tsv", "negative")))});
  EXPECT_NEAR(comparison["z"].get<double>(), steiger["z"].get<double>(), 1e-9);
  EXPECT_EQ(comparison["descriptive"], true);
}

TEST_F(CpmLab, WritesAnatomyThatAgreesWithTheEdges) {
  std::string text = "label,lobe,network,x,y,z\n";
  for (int node = nodes; node >= 1; --node) {
    text += fmt::format("n{},lobe {},{},{},{},0\n", node, node % 3, node <= 5 ? "<b>" : "rest",
                        node % 2 == 0 ? -30 : 30, 5 * node);
  }
  const json summary =
      run_json(cpm("score", quick + Arguments{"--node-table", scratch.write("nodes.csv", text)}));
  const arma::mat mask = tables::read_array(out / "positive_mask.txt").values;
  EXPECT_TRUE(mask.is_symmetric());
  EXPECT_EQ(arma::accu(mask) / 2, summary["models"]["positive"]["consensus_edges"]);
  EXPECT_EQ(summary["anatomy"]["positive"]["network"]["<b>"]["ends"],
            arma::accu(mask.head_rows(5)));
  EXPECT_TRUE(arma::all(numbers("anatomy/nodes.tsv", "degree_positive") == arma::sum(mask, 1)));
  EXPECT_EQ(
      arma::accu(arma::sign(tables::read_array(out / "anatomy/positive.edge").values) != mask), 0U);
  EXPECT_THAT(file_text(out / "anatomy/positive.node"),
              testing::StartsWith(fmt::format("30\t5\t0\t1\t{}\tn1\n", arma::accu(mask.row(0)))));
  EXPECT_GT(summary["significant_edges"], 5);
  EXPECT_THAT(file_text(out / "report.html"), testing::Not(HasSubstr("<b>rest")));
  for (const char* figure :
       {"circle_positive", "glass_brain_negative", "matrix_positive", "lesions"}) {
    EXPECT_THAT(file_text(out / "figures" / (std::string(figure) + ".svg")),
                testing::Not(testing::AnyOf(HasSubstr("nan"), HasSubstr("<b>"))));
  }
  // Edges run along rows, so those among the last nine nodes come last.
  const double without =
      stats::cpm(cohort.edges().tail_cols(36), cohort.scores(), {.permutations = 0}).models[2].r;
  EXPECT_NEAR(summary["anatomy"]["drop_without"]["<b>"]["combined"].get<double>(),
              summary["models"]["combined"]["r"].get<double>() - without, 1e-9);
}

TEST_F(CpmLab, NoMergeSeeksBillionsOfShards) {
  expect_failure(cpm("score", quick + Arguments{"--shard", "1/9000000000"}), "past the limit");
  run_json(cpm("score", quick + Arguments{"--shard", "1/2"}));
  const fs::path file = out / "shards/1-of-2.json";
  json damaged = json::parse(tables::read_file(file));
  damaged["count"] = 9'000'000'000;
  fs::remove(out / "shards/plan-of-2.json");
  tables::write_file(file, damaged.dump());
  expect_failure({"cpm", "merge", out}, "past the limit");
}

TEST_F(CpmLab, MergedShardsEqualOneRun) {
  const Arguments options = {"--permutations", "50",       "--confounds", "motion",
                             "--test-edges",   "--models", "joint"};
  json whole = run_json(cpm("score,other", options));
  std::map<std::string, std::string> expected = contents(out);
  out = scratch / "parts";
  const auto shard = [&](const char* part) {
    return run_json(cpm("score,other", options + Arguments{"--shard", part}));
  };
  shard("3/3");
  expect_failure({"cpm", "merge", out}, "of 3 shards, these are missing: 1 and 2");
  shard("1/3");
  run_json(cpm("score,other", options + Arguments{"--shard", "2/3", "--seed", "2"}));
  expect_failure({"cpm", "merge", out}, "other options or inputs");
  EXPECT_EQ(shard("2/3")["ran"], true);
  EXPECT_EQ(shard("2/3")["ran"], false);

  json merged = run_json({"cpm", "merge", out});
  whole.erase("provenance");
  merged.erase("provenance");
  EXPECT_EQ(merged, whole);
  std::erase_if(expected, [](const auto& file) {
    return !file.first.starts_with("target") || file.first.ends_with(".html");
  });
  ASSERT_GT(expected.size(), 20U);
  for (const auto& [name, text] : expected) EXPECT_TRUE(file_text(out / name) == text) << name;

  scratch.write("people.csv", file_text(table) + "\n");
  expect_failure({"cpm", "merge", out}, "has changed since the shards ran");
}

TEST_F(CpmLab, NeverMergesOneOfTwoAnalyses) {
  for (const auto& [target, count] : {std::pair("score", 2), {"other", 3}, {"score", 2}}) {
    for (int part = 1; part <= count; ++part)
      run_json(cpm(target, quick + Arguments{"--shard", fmt::format("{}/{}", part, count)}));
  }
  expect_failure({"cpm", "merge", out}, "the shards of two analyses");
  for (int part = 1; part <= 3; ++part)
    std::filesystem::remove(out / fmt::format("shards/{}-of-3.json", part));
  // An analysis that was started, and never ended, is enough.
  expect_failure({"cpm", "merge", out}, "the shards of two analyses");
  std::filesystem::remove(out / "shards/plan-of-3.json");
  EXPECT_EQ(run_json({"cpm", "merge", out})["target"], "score");
}

TEST_F(CpmLab, ASitesOffsetCannotReverseTheEffect) {
  for (arma::uword k = 0; k < size; ++k) {
    const double direction = k % 3 == 0 ? -1 : 0;
    const arma::mat network = arma::sign(cohort.connectome(cohort.scores().index_max()) -
                                         cohort.connectome(cohort.scores().index_min()));
    write_connectome(fmt::format("scans/sub-{:02}.tsv", k + 1),
                     cohort.connectome(k) + direction * network, labels());
  }
  for (const double offset : {-100, 0, 100}) {
    std::string text = "participant_id,score,site\n";
    for (arma::uword k = 0; k < size; ++k)
      text += fmt::format("sub-{:02},{},s{}\n", k + 1,
                          cohort.scores()[k] + (k % 3 == 0 ? offset : 0), k % 3);
    table = scratch.write("offset.csv", text);
    const auto models =
        run_json(cpm("score", quick + Arguments{"--site", "site", "--models", "joint,ridge",
                                                "--select", "pearson"}))["models"];
    for (const char* name : {"combined", "joint", "ridge"})
      EXPECT_GT(models[name]["partial_r"], 0.4) << name << offset;
  }
}

TEST_F(CpmLab, TheHeadlineSaysWhatQualifiesIt) {
  const auto headline = [&](const Arguments& more) -> std::string {
    return run_json(cpm("score", quick + more))["headline"];
  };
  EXPECT_THAT(headline({}), testing::Not(testing::HasSubstr("but")));
  EXPECT_THAT(headline({"--motion", "motion"}),
              testing::HasSubstr("but its predictions follow head motion"));
  // Scores in another cohort lie far from what the model learned, though in the same order.
  run_json(cpm("score", {"--where", "sex = F", "--permutations", "0"}));
  std::string text = "participant_id,score\n";
  for (arma::uword k = 1; k < size; k += 2)
    text += fmt::format("sub-{:02},{}\n", k + 1, cohort.scores()[k] + 50);
  const auto applied = run_json({"cpm", "apply", "--model", out / "model.json", "--connectomes",
                                 scratch / "scans", "--behavior", scratch.write("new.csv", text)});
  EXPECT_THAT(applied["headline"].get<std::string>(),
              testing::ContainsRegex("predicted score better.*but.*q² = -"));
}

TEST_F(CpmLab, PlansAnArrayAndAMergeForSlurm) {
  const Outcome outcome = run_numerus(cpm("score", {"--slurm", "--dry-run", "--array-size", "8"}));
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("48 subjects"), HasSubstr("--array=1-8"),
                                          HasSubstr("cpm merge")));
  EXPECT_FALSE(fs::exists(out));
  expect_failure({"cpm", "--threads", "1", "merge", out}, "--threads must come after 'merge'", 2);
}

TEST(CpmMerge, GivesTheSameFilesFromAnyFolder) {
  test::ScratchFolder folder;
  const auto run_in = [&](const std::string& place, const std::string& words) {
    const test::Outcome outcome = test::Process({"sh", "-c", R"(cd "$1" && "$0" )" + words,
                                                 test::program_path(), folder / place})
                                      .wait();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  };
  run_in("", "simulate cohort --subjects 20 --nodes 8 --out study7");
  const std::string shard =
      "cpm --connectomes connectomes --behavior scores.tsv --target score --permutations 20 "
      "--id-pattern '^connectomes/(sub-[0-9]+)' --out split --shard 1/1";
  run_in("study7", shard);
  run_in("study7", "cpm merge split");
  const std::string matches = tables::read_file(folder / "study7/split/matches.tsv");
  run_in("", "cpm merge study7/split");
  EXPECT_EQ(tables::read_file(folder / "study7/split/matches.tsv"), matches);
}

}  // namespace
}  // namespace numerus::test
