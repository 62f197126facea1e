// Under a true null hypothesis each test must reject 5% of simulated studies, and each 95% interval
// must miss the truth in 5%. tests/long/stats_levels.sh runs the same with far more studies.

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numbers>

#include <gmock/gmock.h>

#include "numerus/core/threads.hpp"
#include "numerus/stats/cell_moments.hpp"
#include "numerus/stats/chi_square.hpp"
#include "numerus/stats/compare_correlations.hpp"
#include "numerus/stats/contrasts.hpp"
#include "numerus/stats/correlate.hpp"
#include "numerus/stats/jarque_bera.hpp"
#include "numerus/stats/mixed.hpp"
#include "numerus/stats/psychometric.hpp"
#include "numerus/stats/rank_tests.hpp"
#include "numerus/stats/regression.hpp"
#include "numerus/stats/reliability.hpp"
#include "numerus/stats/t_test.hpp"
#include "numerus/stats/weber.hpp"
#include "support/samples.hpp"

namespace numerus::stats {
namespace {

using test::factor;
using test::normal_values;

// How far from 5% a method may be by its nature, beyond the error of the simulation.
constexpr double exact = 0;
constexpr double approximate = 0.008;
constexpr double conservative = -1;  ///< Any rate up to 5%.

/// Whether each method erred in one study.
class Verdicts {
 public:
  struct Verdict {
    std::string name;
    bool erred;
    double allowance;
  };

  void test(std::string name, double p, double allowance = exact) {
    all.push_back({std::move(name), !(p > 0.05), allowance});
  }
  void interval(std::string name, Interval found, double truth, double allowance = exact) {
    all.push_back({std::move(name), !(found.low <= truth && truth <= found.high), allowance});
  }

  std::vector<Verdict> all;
};

void simulate(std::size_t studies, const std::function<void(RandomStream&, Verdicts&)>& study) {
  const char* multiple = std::getenv("NUMERUS_SIMULATION_MULTIPLE");
  if (multiple != nullptr) studies *= std::stoul(multiple);
  const std::string purpose = testing::UnitTest::GetInstance()->current_test_info()->name();
  std::vector<Verdicts> verdicts(studies);
  parallel_for(studies, 0, [&](std::size_t index, unsigned) {
    RandomStream random(default_seed, purpose, index);
    study(random, verdicts[index]);
  });
  for (std::size_t k = 0; k < verdicts[0].all.size(); ++k) {
    const auto& [name, erred, allowance] = verdicts[0].all[k];
    const double rate =
        1.0 * std::ranges::count_if(verdicts, [&](auto& each) { return each.all[k].erred; }) /
        studies;
    const double margin = 3.5 * std::sqrt(0.05 * 0.95 / studies) + std::max(allowance, 0.0);
    EXPECT_LE(rate, 0.05 + margin) << name;
    EXPECT_GE(rate, allowance == conservative ? 0 : 0.05 - margin) << name;
    if (multiple != nullptr) std::printf("%5.2f%% of %zu: %s\n", 100 * rate, studies, name.c_str());
  }
}

/// With 99 permutations, p <= 0.05 has a chance of exactly 5%.
PermutationOptions permutations(RandomStream& random) { return {99, random.bits()}; }

arma::vec chances(RandomStream& random, arma::vec p) {
  return p.transform([&](double each) { return random.uniform() < each ? 1.0 : 0.0; });
}

TEST(LevelAndCoverage, RanksAssumptionsAndReliability) {
  simulate(300, [](RandomStream& random, Verdicts& verdicts) {
    const arma::mat values = normal_values(random, 40, 4);
    const arma::mat tied = arma::round(2 * values);
    verdicts.test("Mann-Whitney with ties", mann_whitney(tied.col(0), tied.col(1).head(15)).p,
                  approximate);
    verdicts.test("signed ranks with ties", signed_ranks(tied.col(0), tied.col(1)).p, approximate);
    verdicts.test("Kruskal-Wallis",
                  kruskal_wallis({tied.col(0), tied.col(1), tied.col(2).head(9)}).p, approximate);
    const arma::vec groups = arma::floor(arma::sqrt(arma::regspace(0, 159)) / 4.3);
    const Model three = {{factor("group", 3)}, {{0}}};
    verdicts.test("Welch's ANOVA",
                  anova(values.as_col() / (1 + groups), groups, three, {.welch = true}).terms[0].p,
                  approximate);
    verdicts.test("Levene", check_assumptions(values.as_col(), groups, three).variances.p, 0.015);
    verdicts.test("Friedman", friedman(tied).p, approximate);
    verdicts.test("Kendall with ties", kendall(tied.col(0), tied.col(1)).p, approximate);
    verdicts.test("Shapiro-Wilk", shapiro_wilk(values.col(0)).p, approximate);
    const Reliability found = reliability(values.each_col() + normal_values(random, 40));
    verdicts.interval("alpha", found.alpha.interval, 0.8);
    verdicts.interval("split half", found.split_half.interval, 0.8, approximate);
    verdicts.interval("ICC1", found.icc[0].interval, 0.5);
    verdicts.interval("ICC2", found.icc[1].interval, 0.5, approximate);
    verdicts.interval("ICC3", found.icc[2].interval, 0.5);
  });
}

TEST(LevelAndCoverage, MixedAndGeneralizedModels) {
  simulate(100, [](RandomStream& random, Verdicts& verdicts) {
    constexpr arma::uword rows = 600;
    constexpr int subjects = 40;
    // Later subjects have fewer rows.
    const auto subject = arma::conv_to<arma::uvec>::from(
        subjects * arma::pow(arma::regspace(0, rows - 1) / rows, 1.3));
    const arma::vec x = normal_values(random, rows);
    const arma::mat predictors = arma::join_rows(x, arma::conv_to<arma::vec>::from(subject));
    const Model model = {{{"x"}, factor("subject", subjects)}, {{0}}};
    const arma::mat own = normal_values(random, subjects, 2).rows(subject);
    const auto check = [&](const char* name, const Outcomes& outcomes,
                           const std::vector<RandomTerm>& terms, Family family, double allowance) {
      const MixedResult fit =
          fit_mixed(outcomes, predictors, model, terms, {.family = family, .threads = 1});
      EXPECT_TRUE(fit.converged) << name;
      verdicts.interval(name, test_coefficients(fit.estimates)[1].interval, 0.3, allowance);
    };
    const arma::vec signal = own.col(0) + x % (0.3 + own.col(1) / 2);
    check("linear, with random slopes", {signal + normal_values(random, rows)},
          {{{{0}}, true, {1}}}, Family::normal, approximate);
    const auto logistic = [](const arma::vec& eta) -> arma::vec {
      return 1 / (1 + arma::exp(-eta));
    };
    check("logistic", {chances(random, logistic(0.3 * x))}, {}, Family::binomial, approximate);
    check("logistic, with random slopes", {chances(random, logistic(signal))}, {{{{0}}, true, {1}}},
          Family::binomial, 0.015);
    const auto counts = [&](const arma::vec& eta) {
      arma::vec rates = arma::exp(1 + eta + normal_values(random, rows) / 2);
      return arma::vec(rates.transform([&](double rate) {
        double count = 0;
        while ((rate += std::log1p(-random.uniform())) > 0) ++count;
        return count;
      }));
    };
    check("overdispersed counts", {counts(0.3 * x)}, {}, Family::poisson, approximate);
    check("overdispersed counts in subjects", {counts(0.3 * x + own.col(0) / 2)}, {{.group = {1}}},
          Family::poisson, approximate);
  });
}

TEST(LevelAndCoverage, PsychometricFunctions) {
  simulate(200, [](RandomStream& random, Verdicts& verdicts) {
    const arma::vec levels = arma::repmat(arma::linspace(-3, 3, 9), 50, 1);
    const arma::vec answers = chances(random, 0.03 + 0.94 * arma::normcdf(1.2 * (levels - 0.4)));
    const PsychometricFit fit =
        fit_psychometric(levels, answers, {arma::regspace<arma::uvec>(0, 449)},
                         {.shape = CurveShape::normal, .threads = 1})[0];
    verdicts.interval("midpoint", fit.midpoint.interval, 0.4, approximate);
    verdicts.interval("slope", fit.slope.interval, 1.2, 0.015);
    verdicts.interval("lapse", fit.lapse.interval, 0.06, 0.015);
    // Octaves are so far apart that a step often fits best.
    const arma::vec octaves = arma::repmat(std::numbers::ln2 * arma::regspace(-3, 2), 20, 1);
    const arma::vec correct =
        chances(random, 0.99 - 0.49 * arma::exp2(-arma::exp(3 * (octaves + 0.2))));
    const PsychometricFit steep =
        fit_psychometric(octaves, correct, {arma::regspace<arma::uvec>(0, 119)},
                         {.shape = CurveShape::gumbel, .chance = 0.5, .threads = 1})[0];
    verdicts.interval("threshold of a steep curve", steep.midpoint.interval, -0.2, 0.025);
    const arma::vec left = 20 + 2 * levels;
    const arma::vec right = 20.1 - levels;
    const arma::vec chose_left = chances(
        random,
        0.02 + 0.96 * arma::normcdf(((left - right) / arma::hypot(left, right) + 0.05) / 0.12));
    const WeberFit weber = fit_weber(left, right, arma::abs(chose_left - (left < right)),
                                     {.fit_lapse = true, .fit_bias = true});
    verdicts.interval("Weber's side bias", weber.bias.interval, 0.05, approximate);
  });
}

TEST(LevelAndCoverage, TTests) {
  simulate(600, [](RandomStream& random, Verdicts& verdicts) {
    const arma::vec a = normal_values(random, 10) + 0.8;
    const arma::vec b = normal_values(random, 25);
    const TTestResult one =
        one_sample_t_test(a, {.null_value = 0.8, .alternative = Alternative::less});
    verdicts.test("one-sample t, one-sided", one.p);
    verdicts.interval("mean", describe(a).interval, 0.8);
    const TTestResult paired = paired_t_test(a, b.head(10));
    verdicts.interval("paired difference", paired.interval, 0.8);
    verdicts.interval("paired d", paired.d_interval, 0.8 / std::sqrt(2));
    const TTestResult pooled = two_sample_t_test(a, b, {.equal_variances = true});
    verdicts.interval("Student difference", pooled.interval, 0.8);
    verdicts.interval("Student d", pooled.d_interval, 0.8);
    verdicts.test("Welch t", two_sample_t_test(a, b / 3, {.null_value = 0.8}).p, approximate);
    verdicts.interval("Welch d", two_sample_t_test(a, b / 3).d_interval, 0.8 / std::sqrt(5.0 / 9),
                      approximate);
  });
}

TEST(LevelAndCoverage, JarqueBera) {
  simulate(1000, [](RandomStream& random, Verdicts& verdicts) {
    // Most of these sizes lie between rows of the table.
    for (const arma::uword n : {4, 7, 21, 141, 590}) {
      verdicts.test(std::string("Jarque-Bera, n ").append(std::to_string(n)),
                    jarque_bera(normal_values(random, n)).p);
    }
  });
  simulate(100, [](RandomStream& random, Verdicts& verdicts) {
    verdicts.test("Jarque-Bera, n 2001", jarque_bera(normal_values(random, 2001)).p, approximate);
  });
}

TEST(LevelAndCoverage, ChiSquare) {
  simulate(1000, [](RandomStream& random, Verdicts& verdicts) {
    arma::mat counts(3, 4, arma::fill::zeros);
    for (int i = 0; i < 200; ++i)
      ++counts(std::min<arma::uword>(random.below(4), 2), random.below(4));
    verdicts.test("independence", chi_square_independence(counts).p, approximate);
    verdicts.test("goodness of fit", chi_square_fit(arma::sum(counts, 1), {1, 1, 2}).p,
                  approximate);
    const ChiSquareResult small = chi_square_independence(counts.submat(1, 0, 2, 1));
    verdicts.test("2 x 2 with Yates' correction", small.p, conservative);
    verdicts.test("Fisher's exact test", small.p_exact, conservative);
  });
}

TEST(LevelAndCoverage, Correlations) {
  simulate(400, [](RandomStream& random, Verdicts& verdicts) {
    const arma::mat e = normal_values(random, 30, 5);
    const arma::vec x = e.col(0);
    const arma::vec related = 0.6 * x + 0.8 * e.col(1);
    const arma::vec shared = e.col(2) + e.col(3);
    const CorrelateOptions ranks{.method = Correlation::spearman};
    verdicts.test("Pearson", correlate(x, e.col(1)).p);
    verdicts.test("Spearman", correlate(x, e.col(1), {}, ranks).p, approximate);
    verdicts.interval("Pearson's r", correlate(x, related).interval, 0.6, approximate);
    verdicts.interval("Spearman's r", correlate(x, related, {}, ranks).interval,
                      6 / arma::datum::pi * std::asin(0.3), approximate);
    const CorrelationTest partial = correlate(x + shared, e.col(1) + shared, e.cols(2, 3),
                                              {.permutations = permutations(random)});
    verdicts.test("partial", partial.p);
    verdicts.test("partial, by permutation", partial.p_permutation, approximate);
    verdicts.interval("partial r", correlate(x + shared, related + shared, e.cols(2, 3)).interval,
                      0.6, approximate);
    for (const Adjustment adjustment : {Adjustment::holm, Adjustment::fdr}) {
      const auto tests = correlate_columns(e, all_pairs(5), {}, {.adjustment = adjustment});
      verdicts.test(
          adjustment == Adjustment::holm ? "any of 10 pairs, Holm" : "any of 10 pairs, FDR",
          std::ranges::min(tests, {}, &CorrelationTest::p_adjusted).p_adjusted, approximate);
    }
  });
}

TEST(LevelAndCoverage, ComparedCorrelations) {
  const arma::mat truth = {
      {1, 0.5, 0.5, 0.2}, {0.5, 1, 0.6, 0.3}, {0.5, 0.6, 1, 0.5}, {0.2, 0.3, 0.5, 1}};
  const arma::mat root = arma::chol(truth);
  simulate(1000, [&](RandomStream& random, Verdicts& verdicts) {
    const arma::mat r = correlation_matrix(normal_values(random, 50, 4) * root);
    const arma::mat other = correlation_matrix(normal_values(random, 25, 4) * root);
    const CorrelationDifference equal = compare_overlapping(r(0, 1), r(0, 2), r(1, 2), 50);
    verdicts.test("Steiger, overlapping", equal.p, approximate);
    verdicts.test("Williams", equal.williams_p, approximate);
    verdicts.interval("Zou, overlapping",
                      compare_overlapping(r(0, 1), r(0, 3), r(1, 3), 50).interval, 0.3,
                      approximate);
    verdicts.test("Steiger, non-overlapping", compare_nonoverlapping(r, 50).p, approximate);
    const arma::uvec order = {0, 3, 1, 2};
    verdicts.interval("Zou, non-overlapping", compare_nonoverlapping(r(order, order), 50).interval,
                      -0.4, approximate);
    verdicts.test("Fisher, independent", compare_independent(r(0, 1), 50, other(0, 1), 25).p,
                  approximate);
    verdicts.interval("Zou, independent",
                      compare_independent(r(0, 1), 50, other(0, 3), 25).interval, 0.3, approximate);
  });
}

TEST(LevelAndCoverage, UnbalancedDesigns) {
  const Model model = {{factor("a", 3), factor("b", 2), {"x"}}, {{0}, {1}, {2}, {0, 1}}};
  simulate(400, [&](RandomStream& random, Verdicts& verdicts) {
    const arma::mat predictors = test::random_predictors(random, 30, model.variables);
    const arma::vec rest = 2 * predictors.col(1) + predictors.col(2);
    const arma::vec y = rest + normal_values(random, 30);
    const AnovaResult result = anova(y, predictors, model);
    verdicts.test("type II", result.terms[0].p);
    verdicts.test("interaction", result.terms[3].p);
    verdicts.test("type III", anova(y, predictors, model, {SumOfSquares::type3}).terms[0].p);
    const arma::vec skewed = rest + arma::exp(normal_values(random, 30));
    verdicts.test("by permutation, with skewed errors",
                  anova(skewed, predictors, model, {.permutations = permutations(random)})
                      .terms[0]
                      .p_permutation,
                  approximate);
    const auto holm = compare_means(result, {"a"}, {.adjustment = Adjustment::holm});
    verdicts.test("any Holm contrast", std::ranges::min(holm, {}, &Contrast::p).p, conservative);
    verdicts.interval("regression slope", regress(y, predictors, model).coefficients[4].interval,
                      1);
  });
}

TEST(LevelAndCoverage, TukeyContrasts) {
  const Model model = main_effects({factor("a", 4)});
  const arma::vec groups = arma::floor(arma::regspace(0, 23) / 6);
  simulate(100, [&](RandomStream& random, Verdicts& verdicts) {
    const auto contrasts = compare_means(anova(normal_values(random, 24), groups, model), {"a"});
    const Contrast widest = std::ranges::min(contrasts, {}, &Contrast::p);
    verdicts.test("any Tukey contrast", widest.p);
    verdicts.interval("all Tukey intervals", widest.interval, 0);
  });
}

TEST(LevelAndCoverage, MixedDesigns) {
  const Model model = main_effects({factor("g", 2)});
  const std::vector<Variable> within = {factor("t", 4)};
  simulate(400, [&](RandomStream& random, Verdicts& verdicts) {
    const arma::mat groups = test::random_predictors(random, 24, model.variables);
    const arma::mat noise = normal_values(random, 24, 4);
    const arma::mat spherical = noise.each_col() + arma::vec(normal_values(random, 24) + groups);
    verdicts.test("within, spherical", repeated_anova(spherical, within, groups, model).terms[1].p);
    verdicts.test("Mauchly",
                  repeated_anova(spherical, within, groups, model).terms[1].sphericity->mauchly_p,
                  approximate);
    const AnovaResult walk = repeated_anova(arma::cumsum(noise, 1), within, groups, model,
                                            {.permutations = permutations(random)});
    verdicts.test("between", walk.terms[0].p);
    verdicts.test("Greenhouse-Geisser, random walk", walk.terms[1].sphericity->p_greenhouse_geisser,
                  approximate);
    verdicts.test("Huynh-Feldt, random walk", walk.terms[2].sphericity->p_huynh_feldt, approximate);
    verdicts.test("within, by random signs", walk.terms[1].p_permutation);
    verdicts.test("mixed interaction, by permutation", walk.terms[2].p_permutation);
    verdicts.interval("within contrast, random walk",
                      compare_means(walk, {"t"}, {.adjustment = Adjustment::none})[2].interval, 0);
  });
}

TEST(LevelAndCoverage, StreamedTwoWay) {
  const arma::uvec first = {0, 1, 2, 0, 1, 2, 0, 0, 1, 2, 2, 2};
  const arma::uvec second = {0, 0, 0, 1, 1, 1, 0, 1, 1, 0, 0, 1};
  simulate(600, [&](RandomStream& random, Verdicts& verdicts) {
    CellMoments moments(3, 2, 1);
    moments.add(arma::mat(normal_values(random, 1, 12) + 3 * second.t()), first, second);
    const TwoWayResult result = two_way_anova(moments);
    verdicts.test("streamed main effect", result.first.p[0]);
    verdicts.test("streamed interaction", result.interaction.p[0]);
  });
}

}  // namespace
}  // namespace numerus::stats
