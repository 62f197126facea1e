#include "numerus/stats/correlation.hpp"

#include "numerus/core/random.hpp"
#include "numerus/stats/ranks.hpp"
#include "support/errors.hpp"

namespace numerus::stats {
namespace {

// The first pair of Anscombe's quartet.
const arma::vec anscombe_x = {10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5};
const arma::vec anscombe_y = {8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68};

TEST(MidRanks, MatchCountingWithTiesAndNearTies) {
  for (const arma::uword count : {0, 1, 2, 9, 130, 700}) {
    RandomStream random(1, "ranks", count);
    arma::vec values(count);
    // Few levels, each split by its last bits, with both signs of zero.
    for (double& value : values) {
      value = std::round(2 * random.normal()) * (1 + 0x1p-52 * random.below(3));
    }
    const arma::vec ranks = mid_ranks(values);
    for (arma::uword i = 0; i < count; ++i) {
      const double lower = arma::accu(values < values[i]);
      ASSERT_EQ(ranks[i], lower + (arma::accu(values == values[i]) + 1) / 2.0);
    }
  }
}

TEST(Correlation, MatchesSciPy) {
  EXPECT_NEAR(pearson(anscombe_x, anscombe_y), 0.81642051634484, 1e-13);
  EXPECT_NEAR(spearman(anscombe_x, anscombe_y), 9.0 / 11, 1e-13);
  EXPECT_NEAR(fisher_z(0.5), std::log(3.0) / 2, 1e-15);
  // t = 2.2281388520 at 10 degrees of freedom.
  EXPECT_NEAR(critical_r(0.05, 10), 0.5759829864, 1e-9);
}

TEST(Correlation, IgnoresOffsetAndScale) {
  const double r = pearson(anscombe_x, anscombe_y);
  EXPECT_NEAR(pearson(anscombe_x + 1e12, anscombe_y * 1e-200), r, 1e-14);
  EXPECT_NEAR(pearson(anscombe_x * 1e200, -anscombe_y), -r, 1e-14);
}

TEST(Correlation, IsUndefinedForAConstant) {
  const arma::vec constant(11, arma::fill::value(0.1));
  EXPECT_TRUE(std::isnan(pearson(anscombe_x, constant)));
  const arma::mat r = correlation_matrix(arma::join_rows(anscombe_x, constant, anscombe_y));
  EXPECT_NEAR(r(0, 2), 0.81642051634484, 1e-13);
  EXPECT_EQ(r(2, 2), 1);
  EXPECT_EQ(arma::uvec(arma::find_nonfinite(r)).n_elem, 5U);
}

TEST(Correlation, RefusesBadPairs) {
  EXPECT_REFUSED(pearson({1, 2, 3}, {1, 2}), "3 and 2");
  EXPECT_REFUSED(spearman({1, 2, 3}, {1, 2, arma::datum::nan}), "finite");
}

}  // namespace
}  // namespace numerus::stats
