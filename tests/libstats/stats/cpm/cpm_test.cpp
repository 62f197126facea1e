#include "numerus/stats/cpm.hpp"

#include "libstats/stats/cpm/plain_cpm.hpp"
#include "support/errors.hpp"

namespace numerus::stats {
namespace {

TEST(Cpm, KeepsItsDigitsUnderLargeOffsets) {
  const test::Cohort cohort = test::random_cohort({40, 60, 0.4}, 3);
  for (const Correlation select : {Correlation::spearman, Correlation::pearson}) {
    const CpmOptions options = {.select = select, .standardize_edges = true, .permutations = 0};
    const double r = cpm(cohort.edges, cohort.scores, options).models[2].r;
    // Adding 1e7 rounds the data at 1e-9; uncentered sums of squares would lose 1e-2.
    EXPECT_NEAR(cpm(cohort.edges + 1e7, cohort.scores + 1e7, options).models[2].r, r, 1e-7);
  }
}

TEST(Cpm, GivesTheSameBitsOnAnyThreadCount) {
  const test::Cohort cohort = test::random_cohort({50, 300, 0.36, 9}, 1);
  for (const arma::umat& folds : {arma::umat(), random_folds(50, 5, 2)}) {
    const auto null_r = [&](unsigned threads) {
      return cpm(cohort.edges, cohort.scores,
                 {.folds = folds, .permutations = 150, .threads = threads})
          .models[2]
          .null_statistics;
    };
    const arma::vec first = null_r(1);
    for (const unsigned threads : {2, 3, 16}) EXPECT_TRUE(arma::all(null_r(threads) == first));
  }
}

TEST(Cpm, RejectsATrueNullInFivePercentOfCohorts) {
  constexpr unsigned cohorts = 600;
  for (const arma::umat& folds : {arma::umat(), random_folds(24, 4)}) {
    arma::vec rejected(3);
    for (unsigned seed = 0; seed < cohorts; ++seed) {
      RandomStream random(seed, "null cohort");
      const auto normal = [&] { return random.normal(); };
      // The edges share a factor, as real ones do, and the score is skewed.
      arma::mat edges = arma::mat(24, 60).imbue(normal);
      edges.each_col() += 0.5 * arma::vec(24).imbue(normal);
      const CpmResult result = cpm(
          edges, arma::exp(arma::vec(24).imbue(normal)),
          {.thresholds = {0.05}, .folds = folds, .permutations = 39, .seed = seed, .threads = 1});
      for (std::size_t model = 0; model < 3; ++model) {
        rejected[model] += result.models[model].p <= 0.05 ? 1.0 / cohorts : 0;
      }
    }
    // Three standard errors.
    for (const double share : rejected) EXPECT_NEAR(share, 0.05, 0.027);
  }
}

TEST(Cpm, ReportsFitConsensusAndP) {
  const test::Cohort cohort = test::random_cohort({40, 80, 0.42}, 5);
  const arma::vec& y = cohort.scores;
  arma::umat permutations = test::random_permutations(40, 9, 1);
  permutations.col(3) = arma::regspace<arma::uvec>(0, 39);
  const CpmResult result =
      cpm(cohort.edges, y, {.standardize_edges = true, .given_permutations = permutations});

  const CpmModelResult& model = result.models[2];
  EXPECT_EQ(model.p, 0.2) << "the observed scores, and the identity that ties with them";
  const arma::vec errors = model.predicted - y;
  EXPECT_NEAR(model.mse, arma::dot(errors, errors) / 40, 1e-12);
  EXPECT_NEAR(model.q2, 1 - arma::dot(errors, errors) / (39 * arma::var(y)), 1e-12);
  EXPECT_NEAR(model.spearman, spearman(model.predicted, y), 1e-12);
  EXPECT_TRUE(std::isnan(result.edge_r[0]));
  EXPECT_NEAR(result.edge_r[9], spearman(cohort.edges.col(9), y), 1e-12);

  const test::PlainCpm plain =
      test::plain_cpm(cohort.edges, y, arma::regspace<arma::uvec>(1, 40), {});
  arma::vec strength(40);
  for (const int tail : {0, 1}) {
    const arma::uvec consensus = arma::find(plain.times_chosen.col(tail) == 40);
    ASSERT_TRUE(arma::all(result.models[tail].consensus_edges == consensus));
    for (const arma::uword edge : consensus) {
      const arma::vec values = cohort.edges.col(edge);
      strength += (1 - 2 * tail) * (values - arma::mean(values)) / arma::stddev(values);
    }
  }
  const arma::vec line = arma::polyfit(strength, y, 1);
  EXPECT_NEAR(model.line.slopes[0], line[0], 1e-10);
  EXPECT_NEAR(model.line.slopes[1], -line[0], 1e-10);
  EXPECT_NEAR(model.line.intercept, line[1], 1e-10);
}

TEST(Cpm, GivesAConstantPredictionAnROfZero) {
  // No edge varies, and both folds have a training mean of 0.3.
  const CpmResult result = cpm(arma::mat(8, 3), {0.1, 0.2, 0.4, 0.5, 0.3, 0.6, 0.0, 0.3},
                               {.folds = arma::uvec{0, 0, 0, 0, 1, 1, 1, 1}, .permutations = 0});
  EXPECT_EQ(result.models[0].r, 0);
  EXPECT_EQ(result.models[0].spearman, 0);
  EXPECT_EQ(result.models[0].empty_folds, 2U);
  EXPECT_TRUE(std::isnan(result.models[0].p));
}

TEST(Cpm, ReportsRisingProgressAndCanBeCanceled) {
  const test::Cohort cohort = test::random_cohort({20, 30, 0.5}, 1);
  for (const arma::umat& folds : {arma::umat(), random_folds(20, 4, 2)}) {
    std::vector<double> shares;
    CpmOptions options = {.folds = folds, .permutations = 100};
    options.progress = [&](std::size_t done, std::size_t total) {
      shares.push_back(1.0 * done / total);
      return true;
    };
    (void)cpm(cohort.edges, cohort.scores, options);
    EXPECT_TRUE(std::ranges::is_sorted(shares));
    EXPECT_EQ(shares.back(), 1);
    options.progress = [](std::size_t, std::size_t) { return false; };
    EXPECT_THROW((void)cpm(cohort.edges, cohort.scores, options), Canceled);
  }
}

TEST(Cpm, RefusesBadInput) {
  auto [edges, scores] = test::random_cohort({10, 8, 0.5}, 1);
  EXPECT_REFUSED(cpm(edges.t(), scores), "8 subjects (rows), but the scores 10");
  EXPECT_REFUSED(cpm(edges.head_rows(4), scores.head(4)), "there are 4");
  EXPECT_REFUSED(cpm(edges, arma::ones(10)), "constant");
  EXPECT_REFUSED(cpm(edges, scores, {.thresholds = {0}}), "threshold");
  EXPECT_REFUSED(cpm(edges, scores, {.folds = arma::umat(10, 1)}), "leaves 0 for training");
  EXPECT_REFUSED(cpm(edges, scores, {.given_permutations = arma::umat(10, 1)}), "permutation 1");
  EXPECT_REFUSED(random_folds(10, 11), "11 folds");
  EXPECT_REFUSED(cpm(edges, scores, {.confounds = 2 * scores}), "account for all of the score");
  EXPECT_REFUSED(cpm(edges, scores, {.confounds = arma::ones(9)}), "confounds cover 9 subjects");
  const arma::uvec pairs = {0, 0, 1, 1, 2, 2, 3, 3, 4, 4};
  EXPECT_REFUSED(cpm(edges, scores, {.groups = pairs, .folds = arma::shift(pairs, 1)}),
                 "subjects 1 and 2 are in one group but in different folds");
  EXPECT_REFUSED(cpm(edges, scores,
                     {.groups = pairs, .given_permutations = test::random_permutations(10, 1, 1)}),
                 "cannot be permuted");
  EXPECT_REFUSED(random_folds(10, 6, 1, 1, {pairs}), "5 groups cannot be split into 6 folds");
  edges(2, 6) = arma::datum::inf;
  EXPECT_REFUSED(cpm(edges, scores), "subject 3: edge 7");
}

TEST(RandomFolds, AreBalancedAndDifferBetweenRepeats) {
  const arma::umat folds = random_folds(23, 5, 2);
  for (arma::uword fold = 0; fold < 5; ++fold) {
    EXPECT_EQ(arma::accu(folds.col(1) == fold), fold < 3 ? 5U : 4U);
  }
  EXPECT_TRUE(arma::any(folds.col(0) != folds.col(1)));
}

TEST(RandomFolds, KeepGroupsWholeAndSpreadStrata) {
  const arma::uvec groups = test::random_groups(200, 4, 1);
  const arma::uvec strata = arma::conv_to<arma::uvec>::from(groups > 40) + (groups > 150);
  for (const arma::uvec& kept : {arma::uvec(), groups}) {
    const arma::uvec folds = random_folds(200, 7, 1, 1, {kept, strata});
    arma::mat counts(7, 3);
    for (arma::uword subject = 0; subject < 200; ++subject) {
      ++counts(folds[subject], strata[subject]);
      if (kept.is_empty()) continue;
      ASSERT_TRUE(arma::all(folds(arma::find(groups == groups[subject])) == folds[subject]));
    }
    EXPECT_LE(arma::range(counts).max(), kept.is_empty() ? 1 : 2);
    EXPECT_LE(arma::range(arma::vec(arma::sum(counts, 1))), kept.is_empty() ? 1 : 3);
  }
}

}  // namespace
}  // namespace numerus::stats
