// The edge tests beside their definition, which refits every flipped edge, and in simulated
// cohorts.

#include <cstdio>

#include <gmock/gmock.h>

#include "libstats/stats/cpm/simulated_study.hpp"
#include "libstats/stats/cpm/vector_targets.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/distributions.hpp"
#include "numerus/stats/edge_tests.hpp"
#include "support/errors.hpp"

namespace numerus::stats {
namespace {

/// The first `count` edges of an upper triangle.
arma::umat first_edges(arma::uword nodes, arma::uword count) {
  const arma::uvec places = arma::trimatl_ind(arma::size(nodes, nodes), -1).eval().head_rows(count);
  return arma::join_rows(places / nodes, places - places / nodes * nodes);
}

/// (I - H)^-1/2 within each group, where H is the design's hat matrix.
arma::mat plain_correction(const arma::mat& design, const arma::uvec& groups) {
  arma::mat left = arma::eye(groups.n_elem, groups.n_elem) - design * arma::pinv(design);
  left.elem(arma::find(arma::repmat(groups, 1, groups.n_elem) !=
                       arma::repmat(groups.t(), groups.n_elem, 1)))
      .zeros();
  return arma::inv(arma::sqrtmat_sympd(arma::symmatu(left)));
}

/// The sandwich's t for the design's last column.
arma::vec plain_robust_t(const arma::mat& edges, const arma::mat& design,
                         const arma::uvec& groups) {
  const arma::mat inverse = arma::pinv(design);
  const arma::mat residuals = plain_correction(design, groups) * (edges - design * inverse * edges);
  arma::mat sums(groups.max() + 1, edges.n_cols);
  for (arma::uword i = 0; i < groups.n_elem; ++i)
    sums.row(groups[i]) += inverse(design.n_cols - 1, i) * residuals.row(i);
  return (inverse.tail_rows(1) * edges / arma::sqrt(arma::sum(arma::square(sums)))).t();
}

/// By reachability in the graph of either sign.
arma::uword plain_largest_component(const arma::vec& t, const arma::umat& ends, double threshold) {
  arma::uword largest = 0;
  for (const double sign : {1.0, -1.0}) {
    const arma::umat chosen = ends.rows(arma::find(sign * t > threshold));
    arma::mat linked(ends.max() + 1, ends.max() + 1, arma::fill::eye);
    chosen.each_row([&](const arma::urowvec& edge) {
      linked(edge[0], edge[1]) = linked(edge[1], edge[0]) = 1;
    });
    for (int step = 0; step < 6; ++step) linked = arma::sign(linked * linked);
    linked.each_col([&](const arma::vec& reached) {
      largest = std::max<arma::uword>(largest, arma::accu(reached(chosen.col(0))));
    });
  }
  return largest;
}

struct EdgeTests : testing::Test {
  static constexpr arma::uword size = 83;
  /// Of a null t, whose sums have 16 bits.
  static constexpr double rounding = 0.004;

  [[nodiscard]] EdgeTestResult run() const { return test_edges(edges, ends, scores, options); }

  void expect_plain_results() {
    const arma::uvec groups =
        options.groups.is_empty() ? arma::regspace<arma::uvec>(0, size - 1) : options.groups;
    options.given_signs = arma::sign(test::normal_values(random, groups.max() + 1, 30));
    const arma::mat nuisance = arma::orth(arma::join_rows(arma::ones(size), run().terms));
    const arma::mat design = arma::join_rows(nuisance, scores);
    const arma::vec t = plain_robust_t(edges, design, groups);
    const arma::mat null =
        plain_correction(nuisance, groups) * (edges - nuisance * nuisance.t() * edges);
    arma::mat flipped(edges.n_cols, 30);
    for (arma::uword k = 0; k < 30; ++k)
      flipped.col(k) = plain_robust_t(null.each_col() % options.given_signs.col(k).eval()(groups),
                                      design, groups);
    test::on_each_vector_target([&] {
      const EdgeTestResult found = run();
      EXPECT_LT(arma::abs(found.t - t).max(), 1e-8);
      EXPECT_EQ(found.components.at(0).edges.n_elem, plain_largest_component(t, ends, 1.8));
      for (arma::uword k = 0; k < 30; ++k) {
        EXPECT_NEAR(found.null.largest_t[k], arma::abs(flipped.col(k)).max(), rounding);
        EXPECT_GE(found.null.largest_component[k],
                  plain_largest_component(flipped.col(k), ends, 1.8 + rounding));
        EXPECT_LE(found.null.largest_component[k],
                  plain_largest_component(flipped.col(k), ends, 1.8 - rounding));
        double largest = 0;
        for (const NetworkPair& pair : found.pairs)
          largest = std::max(largest, std::abs(arma::mean(flipped.col(k).eval()(pair.edges)) *
                                               pair.z / arma::mean(t(pair.edges))));
        EXPECT_NEAR(found.null.largest_network_z[k], largest, rounding);
      }
      for (arma::uword edge = 0; edge < t.n_elem; ++edge) {
        EXPECT_NEAR(
            found.p[edge],
            (1.0 + arma::accu(arma::abs(flipped) >= std::abs(t[edge]))) / (1 + flipped.n_elem),
            0.003);
        const auto p_at = [&](double limit) {
          return (1.0 + arma::accu(arma::max(arma::abs(flipped)) >= limit)) / 31;
        };
        EXPECT_GE(found.p_family_wise[edge], p_at(std::abs(t[edge]) + rounding));
        EXPECT_LE(found.p_family_wise[edge], p_at(std::abs(t[edge]) - rounding));
      }
    });
  }

  RandomStream random{1, "edge tests"};
  arma::vec scores = test::normal_values(random, size);
  arma::mat confounds = test::normal_values(random, size).col(0) + 0.5 * scores;
  arma::mat edges = test::normal_values(random, size, 105).each_col() % arma::exp(0.2 * scores) +
                    0.1 * arma::repmat(scores, 1, 105);
  arma::umat ends = first_edges(15, 105);
  EdgeTestOptions options = {.networks = arma::regspace<arma::uvec>(0, 14) / 6,
                             .component_threshold = 1.8,
                             .permutations = 200};
};

TEST_F(EdgeTests, AreThePlainOnes) {
  expect_plain_results();
  options.confounds = confounds;
  expect_plain_results();
  options.groups = arma::regspace<arma::uvec>(0, size - 1);
  options.groups.tail(50) = options.groups.head(50) / 2;
  expect_plain_results();
  scores = arma::conv_to<arma::vec>::from(scores > 0.5);
  expect_plain_results();
  options.confounds.reset();
  options.groups.reset();
  expect_plain_results();
}

// From lm(y ~ case + sex) in R 4.2, with sandwich 3.0.2: vcovHC(type = "HC2"), and
// vcovCL(cluster = family, type = "HC2"). Without sex, t.test(); and Cohen's d by the pooled SD.
TEST(EdgeTestsBesideR, HaveTheSandwichsT) {
  const arma::vec y = {0.31, 0.12, 0.55, 0.47, 0.08, 0.29, 0.36,
                       0.21, 0.93, 0.14, 0.77, 0.61, 0.40, 1.20};
  const arma::vec cases = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 0, 1};
  const arma::vec sex = {0, 1, 1, 0, 1, 0, 0, 1, 1, 0, 1, 0, 1, 1};
  const arma::uvec family = {1, 2, 3, 3, 4, 5, 5, 6, 1, 2, 7, 7, 7, 8};
  const arma::umat ends = {{0, 1}};
  const EdgeTestResult alone = test_edges(y, ends, cases);
  EXPECT_NEAR(alone.t[0], 2.2800062041, 1e-8);
  EXPECT_NEAR(alone.d[0], 1.6084596694, 1e-8);
  const EdgeTestResult adjusted = test_edges(y, ends, cases, {.confounds = sex});
  EXPECT_NEAR(adjusted.t[0], 2.3996093782, 1e-8);
  EXPECT_NEAR(adjusted.r[0], 0.6524479315, 1e-8);
  EXPECT_NEAR(test_edges(y, ends, cases, {.confounds = sex, .groups = family}).t[0], 2.7286972045,
              1e-8);
}

TEST_F(EdgeTests, AreTheSameOnAnyThreadsAndInParts) {
  // So many that only a sample of the small null values is counted.
  edges = test::normal_values(random, size, 1225);
  ends = first_edges(50, 1225);
  options = {.networks = arma::regspace<arma::uvec>(0, 49) / 20, .permutations = 601, .threads = 1};
  const EdgeTestResult whole = run();
  options.threads = 3;
  options.permutations = 101;
  EdgeTestResult parts = run();
  options.first_permutation = 101;
  options.permutations = 500;
  add_flips(parts, run().null);
  EXPECT_TRUE(arma::all(parts.p_fdr == whole.p_fdr && parts.p_family_wise == whole.p_family_wise));
  EXPECT_TRUE(arma::all(parts.null.largest_network_z == whole.null.largest_network_z));
  for (arma::uword edge = 0; edge < 1225; ++edge)
    EXPECT_NEAR(whole.p[edge], 2 * t_tail(std::abs(whole.t[edge]), size - 2), 0.015);
}

// Of the 64 sign patterns of six subjects, two give the observed |t| again.
TEST(EdgeTestsOfFewSubjects, CountTheFlipsThatTie) {
  RandomStream random(1, "ties");
  const arma::vec cases = {0, 0, 0, 1, 1, 1};
  arma::mat signs(6, 64);
  for (arma::uword k = 0; k < signs.n_elem; ++k) signs[k] = (k / 6 >> k % 6) % 2 == 0 ? 1 : -1;
  for (int trial = 0; trial < 200; ++trial) {
    const arma::mat edge = test::normal_values(random, 6) + trial / 10.0 * cases;
    EXPECT_GE(test_edges(edge, {{0, 1}}, cases, {.given_signs = signs}).p_family_wise[0], 3.0 / 65)
        << trial;
  }
}

TEST_F(EdgeTests, PassOverAnEdgeThatDoesNotVaryAndRefuseAClassOfOne) {
  options.confounds = confounds;
  edges.col(3).fill(0.7);
  edges.col(4) = 2 * confounds;
  const EdgeTestResult found = run();
  EXPECT_THAT(arma::uvec(arma::find_nonfinite(found.p_fdr)), testing::ElementsAre(3, 4));
  EXPECT_TRUE(found.null.largest_t.is_finite() && found.null.largest_network_z.is_finite());
  options.confounds.reset();
  scores.zeros();
  scores[5] = 1;
  EXPECT_REFUSED(run(), "one subject or group against the rest");
  scores.head(40).ones();
  options.groups = arma::regspace<arma::uvec>(0, size - 1) / 40;
  EXPECT_REFUSED(run(), "one subject or group against the rest");
  scores = confounds;
  options.groups = arma::regspace<arma::uvec>(0, size - 1) / 21;
  EXPECT_REFUSED(run(), "fewer than 5 groups");
}

TEST_F(EdgeTests, TakeTheSmallerTOnlyOfSkewedEdgesInUnequalClasses) {
  scores.zeros();
  scores.head(16).ones();
  edges = test::normal_values(random, size, 105);
  EXPECT_FALSE(run().skewed);
  edges = arma::exp(edges);
  const EdgeTestResult found = run();
  const arma::vec r = arma::cor(edges, scores);
  const arma::vec ordinary = r % arma::sqrt((size - 2) / (1 - arma::square(r)));
  EXPECT_LT(
      arma::abs(found.tested_t - arma::sign(r) % arma::min(arma::abs(found.t), arma::abs(ordinary)))
          .max(),
      1e-9);
  scores.head(41).ones();
  EXPECT_FALSE(run().skewed);
}

/// The shares of cohorts with a finding: family-wise among edges, by the false discovery rate,
/// among components and among pairs. Last is the mean share of discoveries that are false.
arma::vec edge_rejections(const Scenario& scenario, std::size_t cohorts, double effect) {
  const arma::umat ends = first_edges(18, simulated_edges);
  arma::mat found(5, cohorts);
  parallel_for(cohorts, 0, [&](std::size_t seed, unsigned) {
    const auto [edges, scores, options] = simulate_study(scenario, seed, effect, 0);
    const EdgeTestResult result = test_edges(edges, ends, scores,
                                             {.confounds = options.confounds,
                                              .groups = options.groups,
                                              .networks = arma::regspace<arma::uvec>(0, 17) / 5,
                                              .component_threshold = 2.3,
                                              .permutations = 199,
                                              .seed = seed,
                                              .threads = 1});
    const auto any_of = [](const auto& items) {
      return 1.0 *
             std::ranges::any_of(items, [](auto& item) { return item.p_family_wise <= 0.05; });
    };
    const arma::uvec discovered = result.p_fdr <= 0.05;
    found.col(seed) = {1.0 * (result.p_family_wise.min() <= 0.05), 1.0 * discovered.max(),
                       any_of(result.components), any_of(result.pairs),
                       arma::accu(discovered.head(simulated_edges - 20)) /
                           std::max(1.0, 1.0 * arma::accu(discovered))};
  });
  return arma::mean(found, 1);
}

class EdgeFalsePositives : public testing::TestWithParam<Scenario> {};

TEST_P(EdgeFalsePositives, StayNearFivePercent) {
  const std::size_t cohorts = simulated_cohorts();
  const arma::vec level = 100 * edge_rejections(GetParam(), cohorts, 0);
  const arma::vec power = 100 * edge_rejections(GetParam(), cohorts / 4, GetParam().effect);
  std::printf(
      "%-26s edges, FDR, components, pairs: %.1f%% %.1f%% %.1f%% %.1f%%; planted %.0f%% %.0f%% "
      "%.0f%% %.0f%%, with an FDR of %.1f%%\n",
      GetParam().name, level[0], level[1], level[2], level[3], power[0], power[1], power[2],
      power[3], power[4]);
  // Three standard errors, and never over 6% of 4,000.
  const double limit = cohorts >= 4000 ? 6 : 5 + 300 * std::sqrt(0.05 * 0.95 / cohorts);
  EXPECT_LE(level.max(), limit);
  EXPECT_LE(power[4], limit);
  EXPECT_GT(power.head(4).min(), 60);
}

INSTANTIATE_TEST_SUITE_P(
    , EdgeFalsePositives,
    testing::Values(
        Scenario{.name = "Plain"}, Scenario{.name = "SkewedScore", .skewed = true},
        Scenario{.name = "StraightConfound", .curve = straight_line},
        Scenario{.name = "StrongU", .curve = strong_u},
        Scenario{.name = "SharpV", .curve = sharp_v},
        Scenario{.name = "FourConfounds", .curve = straight_line, .further_confounds = 3},
        Scenario{.name = "Sites", .sites = true},
        Scenario{.name = "Siblings", .families = true, .effect = 3},
        Scenario{.name = "Retests", .curve = straight_line, .retests = true},
        Scenario{.name = "AllThree",
                 .curve = straight_line,
                 .families = true,
                 .sites = true,
                 .effect = 3},
        Scenario{.name = "FewerAndMoreVariable", .cases = 20, .case_spread = 1.3},
        Scenario{.name = "FewerAndLessVariable", .cases = 20, .case_spread = 0.75},
        Scenario{.name = "RareCases", .cases = 8, .effect = 2, .case_spread = 1.3},
        Scenario{
            .name = "TwoClassesWithConfound", .curve = straight_line, .cases = 33, .effect = 2},
        Scenario{.name = "TwoClassesInFamilies", .families = true, .cases = 33, .effect = 4},
        Scenario{.name = "CountsInUnequalClasses", .cases = 20, .shape = streamlines},
        Scenario{.name = "SparseInUnequalClasses", .cases = 20, .effect = 2, .shape = thresholded},
        Scenario{.name = "CountsAndSkewedScore", .skewed = true, .shape = streamlines},
        Scenario{.name = "CountsInFamilies",
                 .families = true,
                 .cases = 25,
                 .effect = 4,
                 .shape = streamlines}),
    [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace numerus::stats
