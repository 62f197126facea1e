#include "numerus/stats/running_correlation.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "support/errors.hpp"

namespace numerus::stats {
namespace {

TEST(RunningCorrelation, MatchesArmadilloOnTheObservationsThatEachFeatureHas) {
  arma::arma_rng::set_seed(3);
  arma::mat features = arma::randn(40, 5) + 1e6;
  arma::vec scores = arma::randn(40) + features.col(0);
  features.col(1).head(7).fill(arma::datum::nan);
  features.col(3).fill(0.1);
  features.col(4).tail(38).fill(arma::datum::nan);
  scores(20) = arma::datum::nan;

  RunningCorrelation running(5);
  for (arma::uword i = 0; i < 40; ++i) running.add(features.row(i).t(), scores(i));

  EXPECT_THAT(running.counts(), testing::ElementsAre(39, 32, 39, 39, 2));
  for (arma::uword j = 0; j < 3; ++j) {
    const arma::vec feature = features.col(j);
    const arma::uvec used = arma::find_finite(feature + scores);
    // With the offset, sums of squares would be off by about 1e-4.
    EXPECT_NEAR(running.r()(j), arma::as_scalar(arma::cor(feature(used), scores(used))), 1e-8);
  }
  EXPECT_TRUE(std::isnan(running.r()(3)));
  EXPECT_TRUE(std::isnan(running.r()(4)));
  EXPECT_REFUSED(running.add(arma::vec(4), 0), "5 features");
}

}  // namespace
}  // namespace numerus::stats
