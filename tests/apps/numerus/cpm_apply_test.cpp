#include "apps/numerus/cpm_lab_support.hpp"
#include "numerus/stats/correlate.hpp"
#include "numerus/tables/array.hpp"

namespace numerus::test {
namespace {

using nlohmann::json;

struct CpmApply : CpmLab {
  void train(const std::string& target, const Arguments& more = {}) {
    out = scratch / "trained";
    run_json(cpm(target, more + Arguments{"--permutations", "0"}));
    model = out / "model.json";
    out = scratch / "applied";
  }

  [[nodiscard]] Arguments apply(const Arguments& more = {},
                                const std::string& folder = "scans") const {
    return Arguments{"cpm",           "apply",          "--model", model,
                     "--connectomes", scratch / folder, "--out",   out} +
           more;
  }

  /// The same connectomes in another folder, with these nodes in this order.
  void copy_cohort(const std::string& folder, const arma::uvec& order,
                   const std::vector<std::string>& header) {
    for (arma::uword k = 0; k < size; ++k) {
      write_connectome(fmt::format("{}/sub-{:02}.tsv", folder, k + 1),
                       cohort.connectome(k).submat(order, order), header);
    }
  }

  [[nodiscard]] arma::vec strength(const std::string& mask) const {
    const arma::mat edges = tables::read_array(scratch / "trained" / mask).values;
    arma::vec sums(size);
    for (arma::uword k = 0; k < size; ++k) sums[k] = arma::accu(edges % cohort.connectome(k)) / 2;
    return sums;
  }

  std::filesystem::path model;
};

TEST_F(CpmApply, PredictsWithoutScoresFromTheFittedLine) {
  train("score", {"--models", "joint", "--folds", "3", "--repeats", "10"});
  run_json(apply());
  // The edges that pass in the whole cohort, which are more than every fold chose.
  arma::vec positive(size), negative(size);
  const arma::uvec cells = arma::trimatu_ind(arma::size(nodes, nodes), 1);
  for (const arma::uword cell : cells) {
    arma::vec edge(size);
    for (arma::uword k = 0; k < size; ++k) edge[k] = cohort.connectome(k)[cell];
    const auto test =
        stats::correlate(edge, cohort.scores(), {}, {.method = stats::Correlation::spearman});
    if (std::abs(test.r) * std::sqrt((size - 2) / (1 - test.r * test.r)) > 2.687)
      (test.r > 0 ? positive : negative) += edge;
  }
  const std::map<std::string, arma::mat> predictors = {
      {"positive", positive},
      {"negative", negative},
      {"combined", positive - negative},
      {"joint", arma::join_rows(positive, negative)}};
  for (const auto& [name, columns] : predictors) {
    const arma::mat design = arma::join_rows(arma::ones(size), columns);
    EXPECT_LT(
        arma::abs(numbers("predictions.tsv", name) - design * arma::solve(design, cohort.scores()))
            .max(),
        1e-9)
        << name;
  }
}

TEST_F(CpmApply, KeepsTheTrainingScaleOfStandardizedAndRidgeModels) {
  train("score", {"--models", "ridge", "--standardize-edges"});
  const json summary = run_json(apply(quick + Arguments{"--behavior", table}));
  EXPECT_EQ(summary["models"]["ridge"]["verdict"], "not tested") << "it was trained on these";
  const arma::vec before = numbers("predictions.tsv", "positive");
  for (const char* name : {"positive", "combined", "ridge"}) {
    EXPECT_NEAR(arma::mean(numbers("predictions.tsv", name)), arma::mean(cohort.scores()), 1e-9);
    EXPECT_GT(summary["models"][name]["q2"], 0.4);
  }
  run_json(apply(quick + Arguments{"--behavior", table, "--where", "sex = F"}));
  EXPECT_TRUE(arma::all(numbers("predictions.tsv", "positive") ==
                        before(arma::regspace<arma::uvec>(0, 2, size - 1))));
}

TEST_F(CpmApply, TestsOnlySubjectsWhomTheModelNeverSaw) {
  train("score", {"--where", "sex = F"});
  const Arguments tested = quick + Arguments{"--behavior", table};
  EXPECT_EQ(run_json(apply(tested + Arguments{"--where", "sex = M"}))["models"]["combined"]["p"],
            0.02);
  EXPECT_THAT(run_numerus(apply(tested)).out,
              testing::HasSubstr("subjects of 24 of these 48 connectomes"));
}

TEST_F(CpmApply, KnowsItsOwnSubjectsInAnotherScanOrByAMask) {
  train("score");
  for (arma::uword k = 0; k < size; ++k) {
    write_connectome(fmt::format("again/sub-{:02}.tsv", k + 1), cohort.connectome(k) * 1.01,
                     labels());
  }
  for (const char* file : {"model.json", "edges.tsv"}) {
    model = scratch / "trained" / file;
    EXPECT_EQ(run_json(apply({"--behavior", table, "--target", "score"}, "again"))["permutations"],
              0);
  }
  EXPECT_EQ(run_json(apply({}, "again/sub-07.tsv"))["predictions"]["subject"], json({"sub-07"}));
}

TEST_F(CpmApply, KnowsItsOwnRowsOfATableWhereverTheModelLies) {
  for (arma::uword k = 0; k < size; ++k) {
    write_connectome(fmt::format("again/sub-{:02}.tsv", k + 1), cohort.connectome(k) * 1.01,
                     labels());
  }
  for (const char* target : {"score", "diagnosis"}) {
    train(target, {"--where", "sex = F", "--threshold", "0.05"});
    model = scratch.write("elsewhere/moved.json", file_text(model));
    EXPECT_THAT(run_numerus(apply(quick + Arguments{"--behavior", table}, "again")).out,
                testing::HasSubstr("subjects of 24 of these 48 connectomes"));
    EXPECT_THAT(file_text(model), testing::Not(testing::HasSubstr("sub-01")));
  }
}

TEST_F(CpmApply, NotesSharedIdsWhereverTheModelLies) {
  for (arma::uword k = 0; k < size; ++k) {
    write_connectome(fmt::format("again/sub-{:02}.tsv", k + 1), cohort.connectome(k) * 1.01,
                     labels());
  }
  const Arguments retest =
      quick + Arguments{"--behavior", scratch.write("retest.tsv", file_text(table) + "\n")};
  for (const char* target : {"score", "diagnosis"}) {
    train(target, {"--where", "sex = F", "--threshold", "0.05"});
    const std::string beside = run_numerus(apply(retest, "again")).out;
    EXPECT_THAT(beside, testing::HasSubstr("24 of these 48 connectomes have the ID"));
    EXPECT_THAT(beside, testing::HasSubstr("above chance"));
    model = scratch.write("elsewhere/model.json", file_text(model));
    EXPECT_EQ(run_numerus(apply(retest, "again")).out, beside);
    EXPECT_THAT(run_numerus(apply(retest + Arguments{"--other-people"}, "again")).out,
                testing::Not(testing::HasSubstr("have the ID")));
    EXPECT_EQ(run_json(apply(retest + Arguments{"--other-people"}))["permutations"], 0)
        << "the same scans are the same people";
  }
}

TEST_F(CpmApply, RefusesAMaskThatCouldBeMisread) {
  std::vector<std::string> header = {"1", "2", "3",  "4",  "5",  "6",  "7",
                                     "8", "9", "10", "11", "12", "14", "15"};
  copy_cohort("gapped", arma::regspace<arma::uvec>(0, nodes - 1), header);
  arma::mat mask(15, 15);
  mask(0, 1) = 1;
  model = scratch.write("whole.npy", tables::npy_bytes(mask));
  run_json(apply({}, "gapped"));
  model = scratch.write("part.npy", tables::npy_bytes(mask.submat(0, 0, 9, 9)));
  expect_failure(apply({}, "gapped"), "it has nodes outside the model's 10");
  model = scratch.write("labeled.tsv", tables::tsv_text({"15", "3", "7"}, mask.submat(0, 0, 2, 2)));
  EXPECT_EQ(run_json(apply({}, "gapped"))["predictions"]["positive"][0],
            cohort.connectome(0)(13, 2));

  model = scratch.write("list.csv", "node_1,node_2,weight\n1.0,2.0,0.3\n3.0,14.0,-0.2\n");
  expect_failure(apply({}, "gapped"), "'-0.2' may mark a negative edge");
  model = scratch.write("signs.csv", "node_1,node_2,sign\n1.0,2.0,0.3\n3.0,14.0,-0.2\n");
  EXPECT_EQ(run_json(apply({}, "gapped"))["predictions"]["negative"][0],
            -cohort.connectome(0)(2, 12));
}

TEST_F(CpmApply, AsksWhetherSmallValuesAreRWhereTheModelTookZ) {
  for (arma::uword k = 0; k < size; ++k) {
    write_connectome(fmt::format("scans/sub-{:02}.tsv", k + 1), arma::tanh(cohort.connectome(k)),
                     labels());
  }
  train("score", {"--fisher", "yes"});
  expect_failure(apply(), "they may be r");
  EXPECT_TRUE(run_json(apply(quick + Arguments{"--fisher", "yes", "--behavior", table, "--target",
                                               "other"}))["models"]["combined"]["q2"]
                  .is_null());
}

TEST_F(CpmApply, AsksBeforeItGivesZToAModelThatMayTakeR) {
  for (arma::uword k = 0; k < size; ++k) {
    arma::mat r = arma::tanh(cohort.connectome(k));
    r.diag().ones();
    write_connectome(fmt::format("scans/sub-{:02}.tsv", k + 1), r, labels());
    write_connectome(fmt::format("wide/sub-{:02}.tsv", k + 1), 3 * cohort.connectome(k), labels());
  }
  train("score", {"--fisher", "no"});
  expect_failure(apply(), "would be taken to Fisher z");
  expect_failure(apply({}, "wide"), "these are not r");
  write_connectome("one/sub-01.tsv", cohort.connectome(0) * 1.01 / cohort.connectome(0).max(),
                   labels());
  run_json(apply({}, "one/sub-01.tsv"));  // A single value past 1 shows too little.
  run_json(apply({"--fisher", "no"}));
  EXPECT_NEAR(arma::mean(numbers("predictions.tsv", "combined")), arma::mean(cohort.scores()),
              1e-9);
}

TEST_F(CpmApply, RefusesANodeThatIsNoWholeNumber) {
  train("score");
  json saved = json::parse(file_text(model));
  for (const double node : {1.5, 1e21}) {
    saved["edges"]["positive"][0]["node_1"] = node;
    model = scratch.write("edited.json", saved.dump());
    expect_failure(apply(), "it is not a model");
  }
}

TEST_F(CpmApply, MatchesNodesByLabel) {
  train("score");
  const json expected = run_json(apply())["predictions"];
  std::vector<std::string> reversed = labels();
  std::ranges::reverse(reversed);
  copy_cohort("reversed", arma::regspace<arma::uvec>(nodes - 1, 0), reversed);
  EXPECT_EQ(run_json(apply({}, "reversed"))["predictions"], expected);
}

TEST_F(CpmApply, RefusesAnotherAtlasAndMissingEdges) {
  train("score");
  std::vector<std::string> header = labels();
  for (std::string& label : header) label[0] = 'm';
  copy_cohort("renamed", arma::regspace<arma::uvec>(0, nodes - 1), header);
  expect_failure(apply({"--same-atlas"}, "renamed"), "another atlas");
  header = labels();
  header.resize(7);
  copy_cohort("half", arma::regspace<arma::uvec>(0, 6), header);
  expect_failure(apply({}, "half"), "lacks the model's edges");

  arma::mat gaps = cohort.connectome(4);
  gaps.head_rows(7).fill(arma::datum::nan);
  gaps.head_cols(7).fill(arma::datum::nan);
  write_connectome("scans/sub-05.tsv", gaps, labels());
  expect_failure(apply(), "1 subject lacks some of the model's edges: sub-05");
  EXPECT_EQ(run_json(apply({"--missing", "drop-subjects"}))["subjects"], size - 1);
}

TEST_F(CpmApply, KnowsAnotherAtlasWithTheSameLabelsByItsMeanConnectome) {
  RandomStream random(2, "atlas");
  const auto write_atlas = [&](const std::string& folder) {
    const arma::mat pattern =
        arma::symmatu(arma::mat(nodes, nodes).imbue([&] { return random.uniform(); }));
    for (arma::uword k = 0; k < size; ++k) {
      write_connectome(fmt::format("{}/sub-{:02}.tsv", folder, k + 1),
                       cohort.connectome(k) + 2 * pattern, labels());
    }
  };
  write_atlas("scans");
  write_atlas("other");
  train("score");
  run_json(apply());
  expect_failure(apply({}, "other"), "its mean connectome correlates");
  run_json(apply({"--same-atlas"}, "other"));
}

TEST_F(CpmApply, TakesMasksAndListsOfEdges) {
  train("score");
  const Arguments tested = quick + Arguments{"--behavior", table, "--target", "score"};
  const double r = arma::as_scalar(
      arma::cor(strength("positive_mask.txt") - strength("negative_mask.txt"), cohort.scores()));
  const auto expect_r = [&](const Arguments& more) {
    const json combined = run_json(apply(tested + more))["models"]["combined"];
    EXPECT_NEAR(combined["r"].get<double>(), r, 1e-12);
    EXPECT_TRUE(combined["mse"].is_null());
  };
  model = scratch / "trained/positive_mask.txt";
  expect_r({"--negative-mask", scratch / "trained/negative_mask.txt"});
  expect_failure(apply({"--negative-mask", model}), "both positive and negative");
  const arma::mat signs = tables::read_array(model).values -
                          tables::read_array(scratch / "trained/negative_mask.txt").values;
  model = scratch.write("upper.npy", tables::npy_bytes(arma::trimatu(signs)));
  expect_r({});
  model = scratch / "trained/edges.tsv";
  expect_r({});
  model = scratch.write("weights.npy", tables::npy_bytes(signs / 2));
  expect_failure(apply(), "0.5");
}

TEST_F(CpmApply, CallsClassesByTheirTrainingNames) {
  train("diagnosis");
  EXPECT_GT(run_json(apply(
                quick + Arguments{"--behavior", table}))["models"]["combined"]["balanced_accuracy"],
            0.75);
  expect_failure(apply({"--behavior", table, "--target", "sex"}),
                 "the model's are control and patient");
  run_json(apply());
  EXPECT_THAT(file_text(out / "predictions.tsv"), testing::HasSubstr("\tpatient\n"));
}

TEST_F(CpmApply, RefusesAFileThatIsNoModel) {
  train("score");
  json saved = json::parse(file_text(model));
  model = scratch / "trained/summary.json";
  expect_failure(apply(), "it is not a model");
  saved["edges"]["positive"][0]["node_1"] = 99;
  model = scratch.write("far.json", saved.dump());
  expect_failure(apply(), "no edge from node 99");
  saved["format_version"] = 3;
  model = scratch.write("later.json", saved.dump());
  expect_failure(apply(), "format 3 is newer");
}

}  // namespace
}  // namespace numerus::test
