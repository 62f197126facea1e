#include "apps/numerus/cpm_lab_support.hpp"

namespace numerus::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

struct EdgesLab : CpmLab {
  [[nodiscard]] Arguments edges(const std::string& target, const Arguments& more = {}) const {
    Arguments arguments = cpm(target, more);
    arguments[0] = "edges";
    return arguments;
  }

  Arguments with_networks() {
    std::string text = "name,network,x,y,z\n";
    for (arma::uword k = 0; k < nodes; ++k)
      text += fmt::format("n{},{},{},{},10\n", k + 1, k < 5 ? "Motor" : "Visual",
                          k % 2 == 0 ? -30 : 30, 4 * k);
    return {"--node-table", scratch.write("nodes.csv", text)};
  }

  [[nodiscard]] arma::vec edge(arma::uword a, arma::uword b) const {
    arma::vec values(size);
    for (arma::uword k = 0; k < size; ++k) values[k] = cohort.connectome(k)(a, b);
    return values;
  }

  /// Every file but those that name the command.
  [[nodiscard]] std::map<std::string, std::string> tables() const {
    auto files = contents(out);
    std::erase_if(files, [](auto& file) {
      return !file.first.ends_with(".tsv") && file.first != "model.json";
    });
    return files;
  }

  void expect_same_from_shards(const Arguments& run) {
    run_json(run);
    const auto whole = tables();
    std::filesystem::remove_all(out);
    for (const char* shard : {"1/3", "2/3", "3/3"}) run_json(run + Arguments{"--shard", shard});
    expect_failure({run[0] == "cpm" ? "edges" : "cpm", "merge", out},
                   "Run numerus " + run[0] + " merge.");
    run_json({run[0], "merge", out});
    EXPECT_EQ(tables(), whole);
  }
};

TEST_F(EdgesLab, TwoClassesGetWelchsTAndTheSecondIsTheHigher) {
  const json summary = run_json(edges("diagnosis", with_networks()));
  const arma::vec values = edge(0, 2);
  const arma::vec patients = values(arma::find(cohort.scores() > 103));
  const arma::vec controls = values(arma::find(cohort.scores() <= 103));
  EXPECT_NEAR(
      numbers("edges.tsv", "t")[1],
      (arma::mean(patients) - arma::mean(controls)) /
          std::sqrt(arma::var(patients) / patients.n_elem + arma::var(controls) / controls.n_elem),
      1e-9);
  EXPECT_EQ(numbers("edges.tsv", "d").n_elem, 91);
  EXPECT_EQ(summary["classes"], json({"control", "patient"}));
  EXPECT_EQ(summary["tests"][0]["found"], arma::accu(numbers("edges.tsv", "p_family_wise") < 0.05));
  EXPECT_GT(summary["tests"][0]["found"], 0);
  EXPECT_EQ(summary["components"][0]["edges"], arma::accu(numbers("edges.tsv", "component") == 1));
  EXPECT_THAT(numbers("networks.tsv", "edges"), testing::ElementsAre(10, 45, 36));
  EXPECT_NEAR(numbers("network_means.tsv", "Motor_Visual")[7],
              arma::accu(cohort.connectome(7).submat(0, 5, 4, 13)) / 45, 1e-12);
  EXPECT_EQ(run_numerus({"stats", "t-test", out / "network_means.tsv", "--column", "Motor_Motor",
                         "--by", "diagnosis"})
                .status,
            0);
  EXPECT_THAT(file_text(out / "report.html"), HasSubstr("(HC2; MacKinnon"));
}

TEST_F(EdgesLab, NoiseGivesEmptyTablesAndNoFinding) {
  const json summary = run_json(edges("other", {"--component-threshold", "6"}));
  EXPECT_THAT(summary["headline"].get<std::string>(), HasSubstr("No edge went with other"));
  EXPECT_EQ(file_text(out / "components.tsv"), "component\ttail\tedges\tnodes\tp_family_wise\n");
  EXPECT_THAT(run_json(edges("score", {"--permutations", "0"}))["headline"].get<std::string>(),
              HasSubstr("not tested"));
  expect_failure(edges("score,other"), "one --target at a time", 2);
}

TEST_F(EdgesLab, ShardsGiveTheTablesOfOneRun) {
  expect_same_from_shards(
      edges("score", with_networks() + Arguments{"--confounds", "motion,sex", "--group", "family",
                                                 "--permutations", "200"}));
  std::filesystem::remove_all(out);
  expect_same_from_shards(cpm("score,diagnosis", quick + Arguments{"--models", "whole", "--site",
                                                                   "site", "--repeats", "2"}));
}

TEST_F(EdgesLab, TheWholeModelLeadsAndEverySentenceUnderItIsItsOwn) {
  const Arguments run = cpm("score", quick + with_networks() +
                                         Arguments{"--models", "whole,joint", "--threshold", "1e-9",
                                                   "--confounds", "sex", "--learning-curve"});
  const std::string text = run_numerus(run).out;
  const std::size_t headline = text.find("The whole model predicted score");
  ASSERT_NE(headline, text.npos) << text;
  EXPECT_THAT(text.substr(0, headline), HasSubstr("10-fold"));
  EXPECT_THAT(text.substr(0, headline), HasSubstr("chose no edge"));
  EXPECT_THAT(text.substr(headline), HasSubstr("with the whole model"));
  for (const char* of_others : {"chose", "joint", "no prediction"})
    EXPECT_THAT(text.substr(headline), Not(HasSubstr(of_others)));
  const std::string report = file_text(out / "report.html");
  EXPECT_THAT(report, HasSubstr("only the partial correlation is free of the confounds"));
  EXPECT_THAT(report, Not(HasSubstr("Positive ends")));
  const arma::vec sums = numbers("anatomy/patterns.tsv", "sum");
  EXPECT_NEAR(arma::accu(sums.tail(3)), arma::accu(numbers("whole_pattern.tsv", "pattern")), 1e-9);
  EXPECT_EQ(numbers("learning_curve.tsv", "statistic").back(),
            run_json(run)["models"]["whole"]["partial_r"]);
}

TEST_F(EdgesLab, GivesErrorsIntervalsAndTheAucOfEachSite) {
  const json whole =
      run_json(cpm("score", quick + Arguments{"--models", "whole"}))["models"]["whole"];
  EXPECT_NEAR(whole["mae"].get<double>(),
              arma::mean(arma::abs(numbers("predictions.tsv", "whole") - cohort.scores())), 1e-9);
  for (const std::string figure : {"r", "mae"}) {
    EXPECT_LT(whole[figure + "_low"], whole[figure]);
    EXPECT_GT(whole[figure + "_high"], whole[figure]);
  }
  const json summary =
      run_json(cpm("diagnosis", quick + Arguments{"--models", "whole", "--site", "site"}));
  const arma::vec evidence =
      numbers("predictions.tsv", "whole") - numbers("predictions.tsv", "cutoff");
  double right = 0, pairs = 0;
  for (arma::uword a = 1; a < size; a += 3) {
    for (arma::uword b = 1; b < size; b += 3) {
      if (cohort.scores()[a] <= 103 || cohort.scores()[b] > 103) continue;
      ++pairs;
      right += evidence[a] > evidence[b] ? 1 : 0;
    }
  }
  EXPECT_NEAR(summary["sites"]["site1"]["auc"]["whole"].get<double>(), right / pairs, 1e-12);
}

TEST_F(EdgesLab, ASavedWholeModelTakesTheLogarithmOfItsOwnNodesInAnyOrder) {
  arma::mat gapped = cohort.connectome(0);
  gapped(2, 9) = gapped(9, 2) = gapped(2, 4) = gapped(4, 2) = arma::datum::nan;
  write_connectome("scans/sub-01.tsv", gapped, labels());
  EXPECT_THAT(run_numerus(cpm("score", quick + Arguments{"--models", "whole"})).out,
              HasSubstr("needs every edge: n3."));
  EXPECT_EQ(numbers("whole_pattern.tsv", "pattern").n_elem, 78);
  std::vector<std::string> more = labels();
  more.emplace_back("extra");
  std::ranges::reverse(more);
  for (arma::uword k = 0; k < size; ++k) {
    arma::mat larger(nodes + 1, nodes + 1, arma::fill::value(0.4));
    larger(1, 1, arma::size(nodes, nodes)) = arma::flipud(arma::fliplr(cohort.connectome(k)));
    larger(0, 0) = larger(1, 1);
    write_connectome(fmt::format("larger/sub-{:02}.tsv", k + 1), larger, more);
  }
  const auto predicted = [&](const char* folder) {
    return arma::vec(run_json({"cpm", "apply", "--model", out / "model.json", "--connectomes",
                               scratch / folder})["predictions"]["whole"]
                         .get<std::vector<double>>());
  };
  const arma::vec fitted = predicted("scans");
  EXPECT_NEAR(arma::mean(fitted), arma::mean(cohort.scores()), 1e-6);
  EXPECT_GT(arma::as_scalar(arma::cor(fitted, cohort.scores())), 0.8);
  EXPECT_LT(arma::abs(predicted("larger") - fitted).max(), 1e-9);
  const json seen =
      run_json({"cpm", "apply", "--model", out / "model.json", "--connectomes", scratch / "larger",
                "--behavior", scratch.write("copy.csv", file_text(table))});
  EXPECT_EQ(seen["permutations"], 0);
  EXPECT_TRUE(seen["models"]["whole"]["r_low"].is_null());
}

TEST_F(EdgesLab, CountsOfStreamlinesNeedWholeEdgesZ) {
  for (arma::uword k = 0; k < size; ++k)
    write_connectome(fmt::format("scans/sub-{:02}.tsv", k + 1),
                     arma::round(500 + 100 * cohort.connectome(k)), labels());
  const Arguments run = cpm("score", quick + Arguments{"--models", "whole"});
  expect_failure(run, "--whole-edges z");
  EXPECT_EQ(run_json(run + Arguments{"--whole-edges", "z"})["models"]["whole"]["verdict"],
            "above chance");
  expect_failure(cpm("score", {"--whole-edges", "z"}), "--whole-edges needs --models whole", 2);
}

}  // namespace
}  // namespace numerus::test
