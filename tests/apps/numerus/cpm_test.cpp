#include <array>
#include <csignal>
#include <fstream>
#include <set>
#include <thread>

#include "apps/numerus/cpm_support.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/table.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

arma::vec column(const fs::path& file, const std::string& name) {
  const tables::Table table = tables::read_table(file);
  return table.numbers(table.column(name));
}

/// The edges that every fold chose, or that were planted, as "node node tail".
std::set<std::string> network(const fs::path& file) {
  std::istringstream lines(file_text(file));
  std::set<std::string> edges;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    int a = 0;
    int b = 0;
    std::string tail;
    double share = 1;
    if (!(cells >> a >> b >> tail) || (cells >> share && share < 1)) continue;
    edges.insert(std::to_string(a) + " " + std::to_string(b) + " " + tail);
  }
  return edges;
}

/// An array of doubles as a MAT v5 file holds it: flags, shape, name and values, each with a tag.
std::string mat_variable(const std::string& name, const std::vector<int>& shape,
                         const double* values) {
  const auto element = [](int type, const void* data, size_t size) {
    const std::array tag = {type, static_cast<int>(size)};
    std::string bytes(reinterpret_cast<const char*>(tag.data()), sizeof tag);
    return bytes.append(static_cast<const char*>(data), size).append((8 - size % 8) % 8, '\0');
  };
  const std::array flags = {6, 0};
  size_t count = 1;
  for (const int length : shape) count *= length;
  const std::string body = element(6, flags.data(), sizeof flags) +
                           element(5, shape.data(), 4 * shape.size()) +
                           element(1, name.data(), name.size()) + element(9, values, 8 * count);
  return element(14, body.data(), body.size());
}

struct CpmCommand : testing::Test {
  void simulate(const Arguments& design = {"--subjects", "40", "--effect", "0.6"}) {
    run_json(Arguments{"simulate", "cohort", "--nodes", "12", "--out", cohort} + design);
  }

  [[nodiscard]] Arguments cpm(const Arguments& more = {"--permutations", "99"}) const {
    return Arguments{"cpm",        "--connectomes", cohort / "connectomes",
                     "--behavior", scores,          "--target",
                     target,       "--out",         out} +
           more;
  }

  [[nodiscard]] arma::mat connectome(size_t subject) const {
    const std::string name = (subject < 9 ? "sub-0" : "sub-") + std::to_string(subject + 1);
    return tables::read_array(cohort / "connectomes" / (name + ".tsv")).values;
  }

  /// Rewrites the scores table, with `cell` in place of the score of each subject in `rows`.
  void change_scores(const std::set<size_t>& rows, const std::string& cell,
                     const std::string& more_rows = "") {
    std::istringstream lines(file_text(cohort / "scores.tsv"));
    std::string text;
    size_t row = 0;
    for (std::string line; std::getline(lines, line); ++row) {
      text += (rows.contains(row) ? line.substr(0, line.find('\t') + 1) + cell : line) + "\n";
    }
    scores = scratch.write("changed.tsv", text + more_rows);
  }

  ScratchFolder scratch;
  fs::path cohort = scratch / "cohort";
  fs::path scores = cohort / "scores.tsv";
  fs::path out = scratch / "out";
  std::string target = "score";
};

TEST_F(CpmCommand, FindsThePlantedNetworkInEveryFormat) {
  for (const std::string format : {"connectomes", "timeseries", "stack"}) {
    SCOPED_TRACE(format);
    simulate({"--subjects", "150", "--effect", "0.5", "--planted", "6", "--format", format});
    const json summary = run_json({"cpm", format == "timeseries" ? "--timeseries" : "--connectomes",
                                   cohort / (format == "stack" ? "edges.npy" : format),
                                   "--behavior", scores, "--target", target, "--threshold",
                                   "0.0005", "--permutations", "99", "--out", out});
    EXPECT_EQ(network(out / "edges.tsv"), network(cohort / "planted_edges.tsv"));
    EXPECT_EQ(network(out / "edges.tsv").size(), 6U);
    EXPECT_EQ(summary["models"]["combined"]["p"], 0.01);
    // The standard error of this r is 0.04.
    EXPECT_NEAR(summary["models"]["combined"]["r"].get<double>(),
                json::parse(file_text(cohort / "summary.json"))["network_r"].get<double>(), 0.12);
  }
}

TEST_F(CpmCommand, FilesAgreeWithTheSummary) {
  simulate();
  const json summary = run_json(cpm({"--permutations", "99", "--folds", "5", "--repeats", "2"}));
  EXPECT_EQ(summary, json::parse(file_text(out / "summary.json")));
  EXPECT_EQ(summary["subjects"], 40);
  EXPECT_EQ(summary["edges"], 66);
  EXPECT_EQ(summary["provenance"]["options"]["threshold"][0], 0.01);
  EXPECT_EQ(summary["provenance"]["inputs"].size(), 41U);
  EXPECT_EQ(column(out / "matches.tsv", "row").n_elem, 40U);
  const arma::vec observed = column(out / "predictions.tsv", "observed");
  EXPECT_TRUE(arma::all(observed.tail(40) == column(scores, "score")));
  EXPECT_EQ(column(out / "predictions.tsv", "fold").max(), 5);
  for (const char* model : {"positive", "negative", "combined"}) {
    const arma::vec predicted = column(out / "predictions.tsv", model);
    const double r = arma::as_scalar(arma::cor(predicted.head(40), observed.head(40)) +
                                     arma::cor(predicted.tail(40), observed.tail(40))) /
                     2;
    EXPECT_NEAR(summary["models"][model]["r"].get<double>(), r, 1e-12);
    EXPECT_EQ(summary["models"][model]["p"],
              (1 + arma::accu(column(out / "null.tsv", model) >= r - 1e-9)) / 100.0);
  }
  EXPECT_THAT(file_text(out / "report.html"), HasSubstr("5-fold cross-validation"));
  EXPECT_THAT(file_text(out / "report.html"), HasSubstr("describe these points, and are no test"));
  EXPECT_THAT(file_text(out / "figures/prediction_combined.svg"), HasSubstr("95% band"));
  EXPECT_THAT(file_text(out / "figures/null_combined.svg"), testing::StartsWith("<svg"));
}

TEST_F(CpmCommand, TheModelFileAloneGivesTheFittedLine) {
  simulate();
  run_json(cpm({"--permutations", "0", "--standardize-edges"}));
  const json model = json::parse(file_text(out / "model.json"));
  arma::vec strength(40);
  for (size_t k = 0; k < strength.n_elem; ++k) {
    const arma::mat z = connectome(k);
    for (const auto& [tail, sign] : {std::pair{"positive", 1}, {"negative", -1}}) {
      for (const json& edge : model["edges"][tail]) {
        const double value = z(edge["node_1"].get<int>() - 1, edge["node_2"].get<int>() - 1);
        strength[k] += sign * (value - edge["mean"].get<double>()) / edge["sd"].get<double>();
      }
    }
  }
  const arma::vec score = column(scores, "score");
  EXPECT_EQ(model["format_version"], 2);
  EXPECT_EQ(model["nodes"][11], "node12");
  EXPECT_NEAR(model["models"]["combined"]["intercept"].get<double>(), arma::mean(score), 1e-9);
  EXPECT_NEAR(model["models"]["combined"]["slope"].get<double>(),
              arma::dot(strength, score) / arma::dot(strength, strength), 1e-9);
}

TEST_F(CpmCommand, ResultsDependOnTheSeedButNotOnThreads) {
  simulate();
  for (const char* folds : {"loo", "4"}) {
    const auto results = [&](const Arguments& more) {
      run_json(cpm(Arguments{"--permutations", "300", "--folds", folds} + more));
      auto files = contents(out);
      files.erase("summary.json");  // These two quote the command line.
      files.erase("report.html");
      return files;
    };
    const auto one = results({"--threads", "1"});
    EXPECT_EQ(one, results({"--threads", "3"}));
    EXPECT_NE(one.at("null.tsv"), results({"--seed", "2"}).at("null.tsv"));
  }
}

TEST_F(CpmCommand, TakesPermutationsFromAFile) {
  simulate();
  std::string same;
  std::string reversed;
  for (int k = 1; k <= 40; ++k) {
    same += std::to_string(k) + " ";
    reversed += std::to_string(41 - k) + " ";
  }
  const json summary =
      run_json(cpm({"--permutation-file", scratch.write("order.txt", same + "\n" + reversed)}));
  EXPECT_EQ(summary["permutations"], 2);
  EXPECT_NEAR(column(out / "null.tsv", "combined")[0],
              summary["models"]["combined"]["r"].get<double>(), 1e-12);
  EXPECT_EQ(summary["models"]["combined"]["p"], 2.0 / 3);
}

TEST_F(CpmCommand, ReadsAMatFileWithInfiniteDiagonalsAndBareScores) {
  simulate();
  arma::cube matrices(12, 12, 40);
  for (size_t k = 0; k < matrices.n_slices; ++k) {
    matrices.slice(k) = connectome(k);
    matrices.slice(k).diag().fill(arma::datum::inf);
  }
  const std::string header = "MATLAB 5.0 MAT-file" + std::string(106, '\0') + "\1IM";
  const std::string file = scratch.write(
      "data.mat", header + mat_variable("all_mats", {12, 12, 40}, matrices.memptr()) +
                      mat_variable("all_behav", {40, 1}, column(scores, "score").memptr()));
  const json summary = run_json({"cpm", "--connectomes", file + ":all_mats", "--behavior",
                                 file + ":all_behav", "--permutations", "99"});
  EXPECT_EQ(summary["models"], run_json(cpm())["models"]);
  EXPECT_THAT(summary["notes"].dump(), HasSubstr("order"));
}

TEST_F(CpmCommand, ReportsASubjectWithNoScore) {
  simulate();
  change_scores({7}, "n/a");
  EXPECT_THAT(run_numerus(cpm()).out, HasSubstr("sub-07"));
  const json summary = json::parse(file_text(out / "summary.json"));
  EXPECT_EQ(summary["subjects"], 39);
  EXPECT_EQ(summary["dropped"]["subjects"][0]["subject"], "sub-07");
  EXPECT_THAT(file_text(out / "report.html"), HasSubstr("sub-07"));
}

TEST_F(CpmCommand, CallsAnROfZeroOrLessNoPrediction) {
  simulate({"--subjects", "40", "--effect", "0"});
  const Outcome outcome = run_numerus(cpm({"--threshold", "1e-9", "--permutations", "99"}));
  EXPECT_THAT(outcome.out, HasSubstr("did not predict score (r = -1.000)"));
  EXPECT_THAT(outcome.out, HasSubstr("40 in the combined model"));
  EXPECT_THAT(file_text(out / "report.html"), HasSubstr("no prediction"));
  EXPECT_THAT(file_text(out / "report.html"), Not(HasSubstr("above chance")));
}

TEST_F(CpmCommand, ExplainsAnIntervalThatIncludesZeroBesideASmallP) {
  simulate({"--subjects", "20", "--effect", "0.6", "--seed", "4"});
  const std::string text = run_numerus(cpm()).out;
  EXPECT_THAT(text, testing::ContainsRegex(R"(\[-0[^a-z]*above chance)"));
  EXPECT_THAT(text, HasSubstr("An interval can include 0"));
  simulate({"--subjects", "20", "--effect", "0.95"});
  EXPECT_THAT(run_numerus(cpm()).out, Not(HasSubstr("An interval can include 0")));
}

TEST_F(CpmCommand, PointsToALikelyColumnOfIds) {
  simulate();
  const std::string text = file_text(scores);
  std::ofstream(scores) << "ID" << text.substr(text.find('\t'));
  EXPECT_THAT(run_numerus(cpm()).err, HasSubstr("in 'ID', name that column with --id"));
}

TEST_F(CpmCommand, KeepsAColumnNameAsText) {
  simulate();
  target = "<script>=1+1";
  change_scores({0}, target);
  run_json(cpm());
  for (const char* file : {"report.html", "figures/prediction_combined.svg"}) {
    EXPECT_THAT(file_text(out / file), HasSubstr("Predicted &#60;script&#62;=1+1"));
    EXPECT_THAT(file_text(out / file), Not(HasSubstr(target)));
  }
}

TEST_F(CpmCommand, RefusesWrongUsage) {
  for (const Arguments& wrong : {Arguments{"--folds", "1"},
                                 {"--folds", "many"},
                                 {"--repeats", "2"},
                                 {"--threshold", "0"},
                                 {"--timeseries", "x"},
                                 {"--fold-column", "a", "--folds", "2"}}) {
    const Outcome outcome = run_numerus(cpm(wrong));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(wrong[0]));
  }
  EXPECT_FALSE(fs::exists(out));
}

/// Starts from a good run, whose results each failure must leave as they were.
struct CpmFailure : CpmCommand {
  void SetUp() override {
    simulate();
    run_json(cpm());
    earlier = contents(out);
  }

  void expect_refused(const std::string& message, const Arguments& more = {}) {
    const Outcome outcome = run_numerus(cpm(more));
    EXPECT_EQ(outcome.status, 1) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.out, "");
    EXPECT_TRUE(contents(out) == earlier) << message;
  }

  std::map<std::string, std::string> earlier;
};

TEST_F(CpmFailure, BadScores) {
  change_scores({3}, "absent");
  expect_refused("'absent'");
  change_scores({3}, "-9999");
  expect_refused("-9999");
  change_scores({}, "", "sub-05\t90\n");
  expect_refused("sub-05");
  std::set<size_t> rows;
  for (size_t row = 4; row <= 40; ++row) rows.insert(row);
  change_scores(rows, "n/a");
  expect_refused("too few subjects: 3");
  rows.insert({1, 2, 3});
  change_scores(rows, "7");
  expect_refused("constant");
  scores = scratch.write("others.tsv", "participant_id\tscore\nann\t1\nbob\t2\n");
  expect_refused("match");
}

TEST_F(CpmFailure, BadConnectomes) {
  const fs::path file = cohort / "connectomes/sub-05.tsv";
  const std::string good = file_text(file);
  tables::Array array = tables::read_array(file);
  scratch.write(file, good.substr(0, good.size() / 2));
  expect_refused("sub-05.tsv");
  array.values(2, 5) += 0.5;
  scratch.write(file, tables::tsv_text(array.column_names, array.values));
  expect_refused("symmetric");
  array.column_names.resize(3);
  scratch.write(file, tables::tsv_text(array.column_names, array.values.submat(0, 0, 2, 2)));
  expect_refused("3 nodes");
  scratch.write(file, good);
  scratch.write(cohort / "connectomes/sub-05_copy.tsv", good);
  expect_refused("sub-05_copy.tsv");
}

TEST_F(CpmFailure, MoreFoldsThanSubjects) { expect_refused("folds", {"--folds", "41"}); }

TEST_F(CpmFailure, ASignalLeavesEarlierResultsWhole) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    Process process(Arguments{program_path()} + cpm({"--permutations", "10000000"}));
    for (int tries = 0; tries < 5000 && !fs::exists(out / ".numerus/new"); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    EXPECT_THAT(run_numerus(cpm()).err, HasSubstr("another run"));
    process.signal(signal);
    EXPECT_EQ(process.wait().status, 128 + signal);
    for (const auto& [name, text] : earlier) EXPECT_TRUE(file_text(out / name) == text) << name;
  }
  run_json(cpm());
  EXPECT_TRUE(contents(out) == earlier);
}

}  // namespace
}  // namespace numerus::test
