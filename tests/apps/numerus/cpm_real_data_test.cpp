// Expected values are those of the plain NumPy and SciPy definition of CPM, on ABIDE.

#include <array>
#include <set>

#include "apps/numerus/cpm_support.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::test {
namespace {

using nlohmann::json;

struct Expected {
  std::array<double, 3> r;  ///< Positive, negative, combined.
  std::array<int, 2> consensus;
  double first_prediction;  ///< Of the positive model.
};

constexpr Expected nyu_age = {{0.26863210, 0.19537203, 0.33868863}, {911, 119}, 16.935676};

struct CpmOnAbide : testing::Test {
  void SetUp() override { SKIP_WITHOUT_REAL_DATA(); }

  json check(const char* site, const Arguments& options, const Expected& expected) {
    const json summary = run_json(Arguments{"cpm", "--timeseries", real_data() / "abide" / site,
                                            "--behavior", real_data() / "abide/phenotypes.csv",
                                            "--permutations", "20", "--out", scratch / "out"} +
                                  options);
    const std::array names = {"positive", "negative", "combined"};
    for (size_t m = 0; m < names.size(); ++m) {
      const json& model = summary["models"][names[m]];
      EXPECT_NEAR(model["r"].get<double>(), expected.r[m], 1e-6) << names[m];
      if (m < 2) {
        EXPECT_EQ(model["consensus_edges"], expected.consensus[m]) << names[m];
      }
    }
    const tables::Table table = tables::read_table(scratch / "out/predictions.tsv");
    EXPECT_NEAR(table.numbers(table.column("positive"))[0], expected.first_prediction, 1e-6);
    return summary;
  }

  ScratchFolder scratch;
  Arguments age = {"--id", "FILE_ID", "--target", "AGE_AT_SCAN"};
};

TEST_F(CpmOnAbide, AgeDespiteRowsWithNoFileAndAConstantParcel) {
  const json summary = check("nyu", age, nyu_age);
  EXPECT_EQ(summary["subjects"], 175);
  EXPECT_EQ(summary["edges"], 19701);
  EXPECT_EQ(summary["dropped"]["edges"], 199);
}

TEST_F(CpmOnAbide, IdsWithoutTheirLeadingZeros) {
  check("nyu", {"--id", "SUB_ID", "--target", "AGE_AT_SCAN"}, nyu_age);
}

TEST_F(CpmOnAbide, TheWholeModel) {
  const auto check_whole = [&](const char* site, const Arguments& options, double r, double first) {
    std::set<std::string> ids;
    for (const auto& file : std::filesystem::directory_iterator(real_data() / "abide" / site)) {
      const std::string name = file.path().filename();
      ids.insert(name.substr(0, name.find("_rois")));
    }
    std::string folds = "FILE_ID,fold\n";
    std::size_t count = 0;
    for (const std::string& id : ids) folds += id + "," + std::to_string(count++ % 10) + "\n";
    const json whole =
        run_json(Arguments{"cpm", "--timeseries", real_data() / "abide" / site, "--behavior",
                           real_data() / "abide/phenotypes.csv", "--id", "FILE_ID", "--join",
                           scratch.write("folds.csv", folds), "--fold-column", "fold", "--models",
                           "whole", "--permutations", "0", "--out", scratch / "out"} +
                 options)["models"]["whole"];
    EXPECT_NEAR(whole["r"].get<double>(), r, 1e-6);
    const tables::Table table = tables::read_table(scratch / "out/predictions.tsv");
    EXPECT_NEAR(table.numbers(table.column("whole"))[0], first, 1e-5);
    return whole;
  };
  const Arguments by_age = {"--target", "AGE_AT_SCAN"};
  check_whole("nyu", by_age, 0.79620195, 11.900391);
  check_whole("nyu", by_age + Arguments{"--whole-edges", "z"}, 0.67024471, 8.409943);
  EXPECT_NEAR(check_whole("nyu", by_age + Arguments{"--confounds", "func_mean_fd,SEX"}, 0.78641477,
                          13.206686)["partial_r"]
                  .get<double>(),
              0.78197702, 1e-6);
  check_whole("nyu", {"--target", "FIQ"}, 0.27441356, 109.794300);
  check_whole("usm", by_age, 0.62642304, 22.127424);
}

TEST_F(CpmOnAbide, Pearson) {
  check("nyu", age + Arguments{"--select", "pearson"},
        {{0.26482221, 0.16625661, 0.32823012}, {527, 64}, 17.341121});
}

TEST_F(CpmOnAbide, StandardizedEdges) {
  check("nyu", age + Arguments{"--standardize-edges"},
        {{0.26630276, 0.18734947, 0.33038859}, {911, 119}, 16.880114});
}

TEST_F(CpmOnAbide, Confounds) {
  check("nyu", age + Arguments{"--confounds", "func_mean_fd,SEX"},
        {{0.19973047, 0.27451919, 0.20658195}, {2271, 25}, 18.374649});
}

TEST_F(CpmOnAbide, TenFoldsFromAColumn) {
  std::set<std::string> subjects;
  for (const auto& file : std::filesystem::directory_iterator(real_data() / "abide/nyu")) {
    subjects.insert(file.path().filename().string().substr(0, std::size("NYU_0050952") - 1));
  }
  std::string folds = "FILE_ID,fold\n";
  for (int k = 0; const std::string& id : subjects)
    folds += id + "," + std::to_string(k++ % 10) + "\n";
  check("nyu",
        age + Arguments{"--join", scratch.write("folds.csv", folds), "--fold-column", "fold"},
        {{0.27214870, 0.21293367, 0.35446117}, {414, 46}, 17.001148});
}

TEST_F(CpmOnAbide, ScoresWithManyTies) {
  const json summary = check("nyu", {"--id", "FILE_ID", "--target", "FIQ"},
                             {{-0.07765041, 0.00821802, -0.18566070}, {44, 26}, 115.648657});
  EXPECT_EQ(summary["models"]["combined"]["verdict"], "no prediction");
}

TEST_F(CpmOnAbide, ASecondSite) {
  const json summary =
      check("usm", age, {{-0.02254158, 0.19742819, 0.01969820}, {15, 27}, 19.349429});
  EXPECT_EQ(summary["subjects"], 71);
  EXPECT_EQ(summary["edges"], 19900);
}

}  // namespace
}  // namespace numerus::test
