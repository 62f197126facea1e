#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "numerus/tables/files.hpp"
#include "numerus/tables/table.hpp"
#include "support/program.hpp"

namespace numerus::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Words = std::vector<std::string>;

/// A command line for small networks, on few images.
Words small_study(const char* command, const fs::path& out, const Words& more) {
  Words words = {"enumeration", command, "--out", out};
  words.insert(words.end(), {"--training-images", "1500", "--validation-images", "100"});
  words.insert(words.end(), {"--tuning-images", "200", "--dbn-units", "24,16"});
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

arma::vec tsv_column(const fs::path& file, const char* name, const Words& where) {
  const tables::Table table = tables::read_table(file, {.where = where});
  return table.numbers(table.column(name));
}

double accuracy_in(const fs::path& out, const char* observer, const Words& where) {
  const arma::vec numbers = tsv_column(out / "answers.tsv", "number", where);
  return 1.0 * arma::accu(numbers == tsv_column(out / "answers.tsv", observer, where)) /
         numbers.n_elem;
}

TEST(Enumeration, JudgesOnlyWhatItIsLargeEnoughToTest) {
  const ScratchFolder out;
  const Outcome run = run_numerus(
      small_study("run", out.path(), {"--hcnn-epochs", "1", "--dbn-epochs", "1,1", "--json"}));
  const auto findings = nlohmann::json::parse(run.out).at("findings");
  EXPECT_EQ(findings.at("area_r_a").at("verdict"), "reproduced")
      << "it has the paper's test images";
  EXPECT_EQ(findings.at("hcnn_accuracy_a").at("verdict"), "not comparable");
}

TEST(Enumeration, ReportsEveryPartOfThePaper) {
  const ScratchFolder out;
  const Outcome run = run_numerus(small_study(
      "run", out.path(),
      {"--preset", "paper", "--test-images", "500", "--hcnn-epochs", "1", "--dbn-epochs", "2,2",
       "--dense-units", "90,10", "--sweep-units", "8,24", "--sweep-epochs", "2", "--json"}));
  ASSERT_EQ(run.status, 0) << run.err;
  const auto summary = nlohmann::json::parse(run.out);
  const auto& findings = summary.at("findings");
  const auto measured = [&](const char* name) -> double {
    return findings.at(name).at("measured");
  };

  // Chance is 0.1, with a standard error of 0.013.
  EXPECT_GT(measured("dbn_accuracy_b"), 0.2);
  EXPECT_EQ(measured("hcnn_accuracy_c"), accuracy_in(out.path(), "hcnn", {"set = C"}));
  EXPECT_EQ(measured("pixels_accuracy_a"), accuracy_in(out.path(), "pixels", {"set = A"}));
  EXPECT_EQ(accuracy_in(out.path(), "area_alone", {"set = B"}), 1);
  EXPECT_NEAR(findings.at("area_r_a").at("measured").get<double>(), 0.89, 0.02);
  for (const auto& finding : findings) {
    EXPECT_THAT(finding.at("verdict"), testing::AnyOf("not comparable", "not in the paper"))
        << "the run is tiny";
  }
  EXPECT_EQ(findings.at("sweep_best_first").at("verdict"), "not comparable");
  // It never gave the answers that the lesions are to remove.
  EXPECT_EQ(findings.at("lesion_rising_10_accuracy").at("verdict"), "not comparable");
  EXPECT_EQ(findings.at("dbn_weber_b").at("verdict"), "not in the paper");
  EXPECT_EQ(summary.at("provenance").at("options").at("sets").size(), 4);

  const auto sweep = [&](const char* name) {
    return tsv_column(out / "sweep.tsv", name, {"second_units > 0"});
  };
  const arma::uvec chosen = arma::find(sweep("first_units") == measured("sweep_best_first") &&
                                       sweep("second_units") == measured("sweep_best_second"));
  EXPECT_EQ(sweep("validation_accuracy")(chosen(0)), sweep("validation_accuracy").max());
  EXPECT_EQ(sweep("test_accuracy")(chosen(0)), measured("sweep_best_accuracy"));

  for (const std::string figure : {"dbn_answers", "dbn_sizes", "hcnn_sizes", "against_area_d",
                                   "transfer", "hcnn_similarity", "hinton", "lesions"}) {
    EXPECT_THAT(file_text(out / "figures" / (figure + ".svg")), testing::Not(HasSubstr("nan ")));
  }
  EXPECT_THAT(file_text(out / "report.html"), HasSubstr("HCNN epochs 1, not 100"));
}

TEST(Enumeration, GivesIntervalsOverSeedsAndNeverLearnsFromTestImages) {
  const ScratchFolder out;
  const auto run = [&](const fs::path& folder, const Words& more) {
    Words words = small_study("run", folder, more);
    words.insert(words.end(), {"--hcnn-epochs", "2", "--dbn-epochs", "1,1", "--json"});
    return nlohmann::json::parse(run_numerus(words).out);
  };
  const auto both = run(out / "both", {"--seeds", "2", "--test-images", "300"});
  const double first = accuracy_in(out / "both", "dbn", {"seed = 1"});
  const double second = accuracy_in(out / "both", "dbn", {"seed = 2"});
  ASSERT_NE(first, second);
  EXPECT_EQ(both.at("by_seed").at("dbn_accuracy_a"), nlohmann::json({first, second}));
  const auto& finding = both.at("findings").at("dbn_accuracy_a");
  EXPECT_NEAR(finding.at("measured"), (first + second) / 2, 1e-12);
  // Student's t with one degree of freedom is 12.7062.
  EXPECT_NEAR(finding.at("high"), (first + second + 12.7062 * std::abs(first - second)) / 2, 1e-5);

  // With other test images beside them, the same images get the same answers.
  run(out / "one", {"--seed", "2", "--test-images", "100", "--threads", "1"});
  for (const char* observer : {"hcnn", "dbn", "first_layer", "pixels", "area_alone"}) {
    const arma::vec all = tsv_column(out / "both/answers.tsv", observer, {"seed = 2"});
    EXPECT_TRUE(arma::all(tsv_column(out / "one/answers.tsv", observer, {}) == all.head(100)))
        << observer;
  }
}

TEST(Enumeration, KeepsTheAuthorsHcnnAndEachReadoutApart) {
  const ScratchFolder out;
  const auto run = [&](const Words& more) {
    Words words = small_study("run", out.path(), more);
    words.insert(words.end(),
                 {"--test-images", "500", "--hcnn-epochs", "1", "--dbn-epochs", "1,1"});
    EXPECT_EQ(run_numerus(words).status, 0);
    return file_text(out / "answers.tsv");
  };
  const std::string usual = run({});
  const arma::vec hcnn = tsv_column(out / "answers.tsv", "hcnn", {});
  EXPECT_NE(run({"--readout-iterations", "1"}), usual);
  EXPECT_TRUE(arma::all(tsv_column(out / "answers.tsv", "hcnn", {}) == hcnn));
  const std::string of_code = run({"--authors-code"});
  EXPECT_NE(of_code, usual);
  ASSERT_EQ(run_numerus({"enumeration", "evaluate", "--out", out.path()}).status, 0);
  EXPECT_EQ(file_text(out / "answers.tsv"), of_code);
  EXPECT_THAT(file_text(out / "report.html"), HasSubstr("dropout came before the sigmoid"));

  EXPECT_THAT(run_numerus({"enumeration", "run", "--readout-iterations", "0"}).err,
              HasSubstr(": --readout-iterations must"));

  // A plan of version 1 had neither setting.
  auto plan = nlohmann::json::parse(file_text(out / "models/plan.json"));
  plan["format_version"] = 1;
  ASSERT_EQ(plan.erase("authors_code") + plan.erase("readout-iterations"), 2U);
  tables::write_file(out / "models/plan.json", plan.dump());
  ASSERT_EQ(run_numerus({"enumeration", "evaluate", "--out", out.path()}).status, 0);
  EXPECT_EQ(file_text(out / "answers.tsv"), usual);
}

TEST(Enumeration, LearnsAlikeInOneRunAndInInterruptedStages) {
  const ScratchFolder out;
  const Words size = {"--test-images", "500", "--hcnn-epochs", "20", "--dbn-epochs", "2,2"};
  ASSERT_EQ(run_numerus(small_study("run", out / "whole", size)).status, 0);
  EXPECT_GT(accuracy_in(out / "whole", "hcnn", {}), 0.2);

  Words train = small_study("train", out / "parts", size);
  train.insert(train.begin(), program_path());
  Process process(train);
  const fs::path checkpoints = out / "parts/.numerus/checkpoints";
  for (int tries = 0; tries < 60000 && !fs::exists(checkpoints); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  process.signal(SIGINT);
  ASSERT_EQ(process.wait().status, 128 + SIGINT);
  EXPECT_FALSE(fs::is_empty(checkpoints));
  const Outcome early = run_numerus({"enumeration", "evaluate", "--out", out / "parts"});
  EXPECT_EQ(early.status, 1);
  EXPECT_THAT(early.err, HasSubstr("missing or unfinished"));

  ASSERT_EQ(Process(train).wait().status, 0);
  EXPECT_TRUE(fs::is_empty(checkpoints));
  ASSERT_EQ(run_numerus({"enumeration", "analyze", "--out", out / "parts"}).status, 0);
  for (const char* file : {"results.tsv", "units.tsv", "models/quick/a-hcnn-90x20-seed-1.tsv"}) {
    EXPECT_EQ(file_text(out / "parts" / file), file_text(out / "whole" / file)) << file;
  }
}

TEST(Enumeration, RefusesWhatMakesNoStudy) {
  const ScratchFolder out;
  const auto expect_refused = [&](Words words, int status, const char* cause) {
    words.insert(words.begin(), "enumeration");
    words.insert(words.end(), {"--out", out / "new"});
    const Outcome outcome = run_numerus(words);
    EXPECT_EQ(outcome.status, status);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_FALSE(fs::exists(out / "new"));
  };
  expect_refused({"run", "--sets", "B"}, 2, "must include A");
  expect_refused({"run", "--sets", "rectangles"}, 2, "must include A");
  expect_refused({"run", "--sets", "squares", "--dbn-units", "9"}, 2, "each take two numbers");
  expect_refused({"run", "--test-images", "105"}, 2, "multiple of 10");
  expect_refused({"run", "--dbn-units", "20,9000"}, 2, "at most 4096");
  expect_refused({"analyze"}, 1, "no networks were trained here");
  if (!fs::exists("/dev/nvidiactl")) expect_refused({"run", "--device", "cuda"}, 1, "no GPU");

  // 19 GB, in 8 GB of address space.
  const Outcome large = Process({"sh", "-c", R"(ulimit -v 8000000; ulimit -t 20; exec "$@")", "sh",
                                 program_path(), "enumeration", "run", "--training-images",
                                 "1000000", "--dbn-units", "20,4000", "--out", out / "new"})
                            .wait();
  EXPECT_THAT(large.err, HasSubstr("not enough memory for the responses of 4000 units"));
}

TEST(Enumeration, SaysWhereNetworksFromAnotherMachineCanBeTested) {
  if (fs::exists("/dev/nvidiactl")) GTEST_SKIP() << "This machine has a GPU.";
  ScratchFolder out;
  const Words size = {"--hcnn-epochs", "1", "--dbn-epochs", "1,1"};
  ASSERT_EQ(run_numerus(small_study("train", out.path(), size)).status, 0);
  auto plan = nlohmann::json::parse(file_text(out / "models/plan.json"));
  plan["cuda"] = true;
  out.write("models/plan.json", plan.dump());
  const Outcome outcome = run_numerus({"enumeration", "analyze", "--out", out.path()});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("trained on a GPU, which this machine lacks"));
}

}  // namespace
}  // namespace numerus::test
