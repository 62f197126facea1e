// The commands against values that other programs computed.

#include <cmath>
#include <cstdlib>

#include "numerus/tables/table.hpp"
#include "numerus/tables/tsv.hpp"
#include "stats_support.hpp"

namespace numerus::test {
namespace {

using nlohmann::json;

void expect_same(const json& found, const json& expected, double tolerance) {
  if (!expected.is_number()) {
    EXPECT_EQ(found, expected);
    return;
  }
  ASSERT_TRUE(found.is_number()) << found;
  // R's ptukey() has an absolute error, so its loose tolerance is taken as absolute near zero.
  const double floor = tolerance > 1e-5 ? 0.1 * tolerance : 1e-14;
  EXPECT_NEAR(found.get<double>(), expected.get<double>(),
              tolerance * std::abs(expected.get<double>()) + floor);
}

void check_case(const json& test, const std::filesystem::path& folder) {
  SCOPED_TRACE(test["command"].dump());
  auto command = test["command"].get<std::vector<std::string>>();
  if (command[1].ends_with(".csv")) command[1] = folder / command[1];
  const json found = stats_json(command);
  for (const auto& [key, expected] : test["expected"].items()) {
    SCOPED_TRACE(key);
    const std::size_t dot = key.find('.');
    if (dot == std::string::npos) {
      expect_same(found.at(key), expected, test["tolerance"]);
      continue;
    }
    const json& records = found.at(key.substr(0, dot));
    ASSERT_EQ(records.size(), expected.size());
    for (std::size_t i = 0; i < records.size(); ++i) {
      expect_same(records[i].value(key.substr(dot + 1), json()), expected[i], test["tolerance"]);
    }
  }
}

TEST(StatsReference, MatchesRAndItsPackages) {
  // tests/long/stats_against_r.sh points this at fresh data.
  const char* fresh = std::getenv("NUMERUS_R_CASES");
  const std::filesystem::path folder = fresh != nullptr ? fresh : stats_reference();
  const json cases = json::parse(file_text(folder / "cases.json"));
  ASSERT_GT(cases.size(), 60U);
  for (const json& test : cases) check_case(test, folder);
}

TEST(StatsReference, SteigerMatchesCocor) {
  const json found =
      stats_json({"steiger", "--r12", "0.3", "--r13", "0.4", "--r23", "0.5", "--n", "100"});
  EXPECT_NEAR(found["z"], -1.071817, 1e-6);
  EXPECT_NEAR(found["p"], 0.2838023, 1e-7);
  EXPECT_NEAR(found["williams_p"], 0.284269, 1e-6);
}

TEST(StatsReference, AbideAnovaMatchesCar) {
  SKIP_WITHOUT_REAL_DATA();
  const auto run = [](const std::string& type) {
    return stats_json({"anova", real_data() / "abide/phenotypes.csv", "--formula",
                       "FIQ ~ DX_GROUP * SEX", "--missing-value", "-9999", "--type", type});
  };
  const auto expect_terms = [](const json& found, const char* key,
                               const std::vector<double>& values, double tolerance) {
    ASSERT_EQ(found["terms"].size(), values.size());
    for (std::size_t k = 0; k < values.size(); ++k)
      EXPECT_NEAR(found["terms"][k][key], values[k], tolerance);
  };
  const json second = run("2");
  EXPECT_EQ(second["n"], 1040);
  EXPECT_EQ(second["residual_df"], 1036);
  EXPECT_NEAR(second["residual_ss"], 226862.3310, 1e-4);
  expect_terms(second, "ss", {9035.5680, 8.8432, 111.6080}, 1e-4);
  expect_terms(second, "f", {41.26224, 0.04038, 0.50967}, 1e-5);
  const json third = run("3");
  expect_terms(third, "ss", {3471.89, 1.10, 111.61}, 1e-2);
  expect_terms(third, "f", {15.85487, 0.00501, 0.50967}, 1e-5);
}

struct PaperSample {
  int n;
  double mean;
  double sd;
  double statistic;
  double p;
};

void expect_sample(const json& found, const PaperSample& expected) {
  EXPECT_EQ(found["n"], expected.n);
  EXPECT_NEAR(found["mean"], expected.mean, 1e-4);
  EXPECT_NEAR(found["sd"], expected.sd, 1e-4);
  EXPECT_NEAR(found["statistic"], expected.statistic, 1e-4);
  // The expected p is simulated too: three standard errors of 100,000 samples.
  EXPECT_NEAR(found["p"], expected.p, 3 * std::sqrt(expected.p / 1e5));
}

TEST(StatsReference, TheNeuromarkerPapersWeberFractions) {
  SKIP_WITHOUT_REAL_DATA();
  const auto run = [](const std::string& file) {
    return stats_json(
        {"jarque-bera", real_data() / "neuromarker-paper" / (file + ":behav_vec_NC")});
  };
  const json primary = run("primary_weber.mat");
  expect_sample(primary, {141, 0.2521, 0.0987, 6.3264, 0.040});
  EXPECT_NEAR(primary["p_asymptotic"], 0.0423, 1e-4);
  expect_sample(run("validation_weber.mat"), {112, 0.2360, 0.0879, 5.2327, 0.054});
}

TEST(StatsReference, TheNeuromarkerPapersInverseEfficiencyScores) {
  SKIP_WITHOUT_REAL_DATA();
  const auto read = [](const std::string& source, const std::string& column) {
    const tables::Table table = tables::read_table(real_data() / "neuromarker-paper" / source);
    return table.numbers(table.column(column));
  };
  const std::vector<std::string> names = {"MathMRT", "StoryMRT", "MathAcc", "StoryAcc", "lr", "rl"};
  arma::mat values;
  for (std::size_t j = 0; j < 4; ++j)
    values.insert_cols(j, read("hcp_behavior.mat:behav_vec", names[j]));
  values = arma::join_rows(values, read("hcp_motion_lr.mat", ""), read("hcp_motion_rl.mat", ""));
  const ScratchFolder folder;
  const auto describe = [&](const std::string& limit, const std::string& file) {
    stats_json({"describe", "-", "--where", "lr < 0.15", "--where", "rl < 0.15", "--rt",
                "MathMRT,StoryMRT", "--accuracy", "MathAcc,StoryAcc", "--outliers", limit,
                "--drop-outliers", "--save", folder / file},
               tables::tsv_text(names, values));
    return (folder / file).string();
  };
  const std::string kept = describe("3", "kept.tsv");
  expect_sample(stats_json({"jarque-bera", kept, "--column", "ies_MathMRT"}),
                {120, 46.9097, 7.7134, 3.7028, 0.104});
  expect_sample(stats_json({"jarque-bera", kept, "--column", "ies_StoryMRT"}),
                {120, 35.4609, 4.2903, 9.9506, 0.0166});
  const json motion = stats_json(
      {"correlate", describe("100", "all.tsv"), "--x", "ies_MathMRT,ies_StoryMRT", "--y", "lr,rl"});
  const std::vector<double> expected = {0.5588, 0.9114, 0.764, 0.3196};
  for (std::size_t k = 0; k < expected.size(); ++k) {
    EXPECT_EQ(motion["pairs"][k]["n"], 124);
    EXPECT_NEAR(motion["pairs"][k]["p"], expected[k], 5e-4);
  }
}

}  // namespace
}  // namespace numerus::test
