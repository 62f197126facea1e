// A 95% interval must hold how the model does in the population, which thousands of further
// subjects show. For a cross-validation, that is the model fitted to the whole cohort.

#include <cstdio>

#include <gmock/gmock.h>

#include "libstats/stats/cpm/simulated_study.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/accuracy.hpp"
#include "numerus/stats/distributions.hpp"

namespace numerus::stats {
namespace {

struct Population {
  const char* name;
  double effect;          ///< On each of a quarter of the edges.
  arma::uword folds = 0;  ///< Zero tests a fixed model.
  arma::uword subjects = 100;
  double case_share = 0;  ///< Makes two classes.
  bool confound = false;
  bool twins = false;
  bool skewed = false;
  arma::uword repeats = 1;
};

std::ostream& operator<<(std::ostream& out, const Population& population) {
  return out << population.name;
}

SimulatedStudy draw_from(const Population& population, arma::uword subjects, std::uint64_t seed) {
  constexpr arma::uword edges = 200;
  RandomStream random(seed, population.name, subjects);
  const arma::uvec family =
      arma::regspace<arma::uvec>(0, subjects - 1) / (population.twins ? 2 : 1);
  const auto noise = [&](arma::uword columns) -> arma::mat {
    arma::mat own = test::normal_values(random, subjects, columns);
    if (!population.twins) return own;
    return 0.6 * own + 0.8 * test::normal_values(random, subjects, columns).rows(family);
  };
  SimulatedStudy study = {noise(edges).each_col() + 0.4 * noise(1).col(0),
                          noise(1),
                          {.thresholds = {0.05}, .permutations = 0, .seed = seed, .threads = 1}};
  study.edges.head_cols(edges / 8).each_col() += population.effect * study.scores;
  study.edges.tail_cols(edges / 8).each_col() -= population.effect * study.scores;
  if (population.twins) study.options.groups = family;
  if (population.skewed) study.scores = arma::exp(0.6 * study.scores);
  if (population.confound) {
    study.options.confounds = noise(1);
    study.scores += 0.7 * study.options.confounds;
    study.edges.head_cols(edges / 2).each_col() += 0.5 * study.options.confounds;
  }
  if (population.case_share > 0)
    study.scores = arma::conv_to<arma::vec>::from(study.scores > critical_z(population.case_share));
  return study;
}

/// Subjects x 2: the combined model and the whole one.
arma::mat apply_fit(const CpmFinalFit& fit, const arma::mat& edges) {
  const arma::vec strength =
      arma::sum(edges.cols(fit.edges[0]), 1) - arma::sum(edges.cols(fit.edges[1]), 1);
  return arma::join_rows(fit.lines[2].intercept + fit.lines[2].slopes[0] * strength,
                         fit.whole.intercept + edges * fit.whole.weights);
}

/// For the combined model, the whole one and their difference: whether the interval of r, AUC and
/// MAE holds the truth. NaN where none is given.
arma::mat covered_once(const Population& population, const SimulatedStudy& everyone,
                       std::uint64_t seed) {
  SimulatedStudy study =
      draw_from(population, population.folds > 0 ? population.subjects : 101, seed);
  const arma::uvec strata = population.case_share > 0 ? arma::uvec(study.scores > 0) : arma::uvec();
  study.options.folds =
      random_folds(study.scores.n_elem, std::max<arma::uword>(population.folds, 2),
                   population.repeats, seed, {study.options.groups, strata});
  study.options.whole = whole_kernel(study.edges, WholeEdges::z, {}, 1);
  CpmResult result = cpm(study.edges, study.scores, study.options);
  const CpmFinalFit fit = result.final_fit;
  if (population.folds == 0) {
    study = draw_from(population, population.subjects, seed);
    result = test_predictions(apply_fit(fit, study.edges), study.scores, study.options);
  }
  const PredictionIntervals found = prediction_intervals(result, study.scores, study.options);
  const arma::mat predicted = apply_fit(fit, everyone.edges);
  arma::mat truth(3, 3);
  for (arma::uword m = 0; m < 2; ++m) {
    truth.row(m) = {
        test::plain_r(predicted.col(m), everyone.scores, everyone.options.confounds),
        strata.is_empty() ? undefined : area_under_curve(predicted.col(m), everyone.scores),
        arma::mean(arma::abs(predicted.col(m) - everyone.scores))};
  }
  truth.row(2) = truth.row(1) - truth.row(0);
  const std::size_t whole = result.models.size() - 1;
  const std::array intervals = {found.models[whole - 1], found.models[whole],
                                found.difference(whole, whole - 1)};
  arma::mat covered(3, 3);
  for (arma::uword m = 0; m < 3; ++m) {
    for (arma::uword k = 0; k < 3; ++k) {
      const auto [low, high] = std::array{intervals[m].r, intervals[m].auc, intervals[m].mae}[k];
      covered(m, k) =
          std::isnan(low) ? undefined : 1.0 * (low <= truth(m, k) && truth(m, k) <= high);
    }
  }
  return covered;
}

class AccuracyCoverage : public testing::TestWithParam<Population> {};

TEST_P(AccuracyCoverage, IsNearNinetyFivePercent) {
  const std::size_t cohorts = simulated_cohorts() / 2;
  const SimulatedStudy everyone =
      draw_from(GetParam(), std::max<std::size_t>(4000, 10 * cohorts), 0);
  arma::mat covered(9, cohorts);
  parallel_for(cohorts, 0, [&](std::size_t seed, unsigned) {
    covered.col(seed) = arma::vectorise(covered_once(GetParam(), everyone, seed + 1));
  });
  std::printf("%-22s r, AUC and MAE, of combined, whole and their difference:", GetParam().name);
  for (arma::uword k = 0; k < 9; ++k) {
    const arma::vec given = covered.row(k).eval().elem(arma::find_finite(covered.row(k)));
    if (given.is_empty()) continue;
    // An interval that is not given misleads nobody.
    const double misses = arma::accu(1 - given) / cohorts;
    std::printf(" %.1f%%", 100 - 100 * misses);
    if (given.n_elem < 0.95 * cohorts)
      std::printf(" (given in %.0f%%)", 100.0 * given.n_elem / cohorts);
    EXPECT_LE(misses, 0.07 + 3 * std::sqrt(0.05 * 0.95 / cohorts)) << k;
    if (GetParam().folds == 0 && GetParam().case_share == 0 && cohorts >= 1000) {
      EXPECT_LE(arma::mean(given), 0.985) << k;
    }
  }
  std::printf("\n");
  if (GetParam().effect >= 0.15) {
    EXPECT_GT(arma::find_finite(covered.row(1)).eval().n_elem, 0.6 * cohorts);
  }
}

INSTANTIATE_TEST_SUITE_P(
    , AccuracyCoverage,
    testing::Values(Population{"Fixed", 0.15}, Population{"FixedSmall", 0.15, 0, 30},
                    Population{"FixedNull", 0},
                    Population{.name = "FixedSkewed", .effect = 0.2, .skewed = true},
                    Population{
                        .name = "FixedSkewedSmall", .effect = 0.2, .subjects = 50, .skewed = true},
                    Population{.name = "FixedConfound", .effect = 0.2, .confound = true},
                    Population{.name = "FixedTwins", .effect = 0.2, .twins = true},
                    Population{.name = "FixedClasses", .effect = 0.2, .case_share = 0.5},
                    Population{.name = "FixedRareClass", .effect = 0.25, .case_share = 0.15},
                    Population{"Null", 0, 10}, Population{"Faint", 0.08, 10},
                    Population{"Moderate", 0.15, 10}, Population{"Strong", 0.3, 10},
                    Population{"Small", 0.25, 5, 40}, Population{"LeaveOneOut", 0.2, 50, 50},
                    Population{"LeaveOneOutNull", 0, 50, 50},
                    Population{.name = "Repeated", .effect = 0.15, .folds = 5, .repeats = 4},
                    Population{.name = "Confound", .effect = 0.15, .folds = 10, .confound = true},
                    Population{.name = "Twins", .effect = 0.2, .folds = 10, .twins = true},
                    Population{.name = "Classes", .effect = 0.2, .folds = 10, .case_share = 0.4},
                    Population{.name = "ClassesNull", .effect = 0, .folds = 10, .case_share = 0.4}),
    [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace numerus::stats
