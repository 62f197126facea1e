// Analyses as a program that links libstats calls them.
#include <gmock/gmock.h>

#include "numerus/analysis/cpm.hpp"
#include "numerus/analysis/statistics.hpp"
#include "numerus/stats/simulate.hpp"
#include "numerus/tables/array.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::analysis {
namespace {

using testing::HasSubstr;

TEST(CpmLibrary, AFittedModelIsTheValidatedOneAndSurvivesItsFile) {
  const stats::SimulatedCohort cohort({.subjects = 120, .nodes = 20, .effect = 0.5});
  const arma::mat edges = cohort.edges();
  const Dataset training = make_dataset(edges.head_rows(80), cohort.scores().head(80));
  const ModelOptions options = {
      .thresholds = {0.01, 0.05}, .standardize_edges = true, .models = {"joint", "ridge"}};
  const CpmModel model = fit_cpm(training, options);
  EXPECT_EQ(
      model_file_text(model),
      model_file_text(evaluate_cpm(training, options, {}, {.permutations = 0})[0].final_model()));
  test::ScratchFolder folder;
  const CpmModel reopened = read_model_file(folder.write("model.json", model_file_text(model)));
  EXPECT_EQ(model_file_text(reopened), model_file_text(model));
  const Dataset others = make_dataset(edges.tail_rows(40), cohort.scores().tail(40));
  EXPECT_TRUE(
      arma::approx_equal(reopened.predict(others), model.predict(others.edges), "absdiff", 0));
  // A least-squares line passes through the means.
  EXPECT_NEAR(arma::mean(model.predict(training).col(2)), arma::mean(training.targets[0].scores),
              1e-9);
  EXPECT_LT(test_model(model, others, {.permutations = 99})[0].model("combined").p, 0.05);
  const std::vector<CpmTransfer> leak = test_model(model, training);
  EXPECT_EQ(leak[0].seen_in_training, 80U);
  EXPECT_EQ(leak[0].verdict(2), "not tested");
}

TEST(CpmLibrary, RefusesDataThatWouldMislead) {
  const stats::SimulatedCohort cohort({.subjects = 80, .nodes = 20, .effect = 0.5});
  arma::mat edges = cohort.edges();
  const Dataset data = make_dataset(edges, cohort.scores());
  const CpmModel strict = fit_cpm(data, {.thresholds = {0.0001}});
  test::ScratchFolder folder;
  tables::write_npy(folder / "edges.npy", edges);
  const Dataset for_loose = read_dataset({.data = {.connectomes = {folder / "edges.npy"}}},
                                         fit_cpm(data, {.thresholds = {0.2}}));
  EXPECT_REFUSED(strict.predict(for_loose), "read for another model");
  const Dataset unscored = make_dataset(edges, {});
  EXPECT_REFUSED(test_model(strict, unscored), "no scores");
  edges(2, 4) = arma::datum::nan;
  EXPECT_REFUSED(make_dataset(edges, cohort.scores()), "edge 5 of subject 3");
}

TEST(CpmLibrary, GivenFoldsKeepTheirBalanceWithNoFlag) {
  const stats::SimulatedCohort cohort({.subjects = 40, .nodes = 10});
  Dataset data = make_dataset(cohort.edges(), cohort.scores());
  data.folds = {"fold", arma::sort_index(arma::sort_index(cohort.scores())), {"a", "b"}};
  data.folds.codes.transform([](arma::uword rank) { return rank % 2; });
  EXPECT_TRUE(evaluate_cpm(data, {}, {}, {.permutations = 9})[0].result.null.keeps_folds);
}

TEST(Options, ThoseSetInCodeAreHeldToTheirDeclaration) {
  const stats::SimulatedCohort cohort({.subjects = 20, .nodes = 5});
  const Dataset data = make_dataset(cohort.edges(), cohort.scores());
  EXPECT_THAT(
      [&] { (void)evaluate_cpm(data, {.thresholds = {2}}); },
      testing::ThrowsMessage<UsageError>(HasSubstr("`threshold` must be above 0 and below 1")));
  EXPECT_THAT([&] { (void)evaluate_cpm(data, {.models = {"lasso"}}); },
              testing::ThrowsMessage<UsageError>(HasSubstr("one of whole, joint, ridge")));
  EXPECT_EQ(spelled("x[[1]] needs [[tr 2]] or [[force_tr]]."),
            "x[[1]] needs `tr = 2` or `force_tr`.");
}

TEST(Results, OneDescriptionGivesTextJsonAndTsv) {
  Section table("terms");
  table.next_row().text("term", "Term", "age").ratio("r", "r", 0.12345).value("kept", true);
  table.next_row().text("", "Term", "Residuals");
  EXPECT_EQ(table.json().dump(), R"([{"term":"age","r":0.12345,"kept":true}])");
  EXPECT_EQ(table.tsv(), "term\tr\tkept\nage\t0.12345\ttrue\nn/a\tn/a\tn/a\n");
  EXPECT_EQ(table.table().text(), "Term           r\nage        0.123\nResiduals\n");
}

// The line through these is 2.2 + 0.6 x, with a residual sum of squares of 2.4 and Sxx = 10.
TEST(TableTests, ARegressionGivesResidualsCovarianceAndLikelihood) {
  test::ScratchFolder folder;
  RegressOptions options;
  options.formula = "y ~ x";
  const stats::RegressionResult fit =
      regress(tables::read_table(folder.write("t.csv", "x,y\n1,2\n2,4\n3,5\n4,4\n5,5\n")), options)
          .fit;
  EXPECT_TRUE(
      arma::approx_equal(fit.residuals, arma::vec{-0.8, 0.6, 1, -0.6, -0.2}, "absdiff", 1e-12));
  EXPECT_TRUE(arma::approx_equal(fit.covariance, arma::mat{{0.88, -0.24}, {-0.24, 0.08}}, "absdiff",
                                 1e-12));
  EXPECT_NEAR(fit.log_likelihood, -5.259770, 1e-6);  // R's logLik().
}

}  // namespace

}  // namespace numerus::analysis
