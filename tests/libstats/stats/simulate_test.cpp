#include "numerus/stats/simulate.hpp"

#include <gmock/gmock.h>

#include "support/errors.hpp"

namespace numerus::stats {
namespace {

// With 3,000 subjects an r has a standard error below 0.02.
constexpr double tolerance = 0.06;

void expect_the_design(const SimulatedCohort& cohort, const arma::mat& edges, double effect) {
  const arma::vec tails = arma::conv_to<arma::vec>::from(cohort.tails());
  const arma::vec r = arma::cor(edges, cohort.scores());
  EXPECT_LT(arma::abs(r - effect * tails).max(), tolerance);
  EXPECT_NEAR(arma::as_scalar(arma::cor(edges * tails, cohort.scores())), cohort.network_r(),
              tolerance / 2);
}

arma::rowvec upper_triangle(const arma::mat& matrix) {
  return matrix(arma::trimatl_ind(arma::size(matrix), -1)).t();
}

TEST(SimulatedCohort, EdgesHaveTheStatedEffect) {
  for (const double effect : {0.0, 0.3, 0.7}) {
    const SimulatedCohort cohort({.subjects = 3000, .nodes = 8, .effect = effect});
    EXPECT_EQ(arma::accu(cohort.tails() == 1), 4U);
    EXPECT_EQ(arma::accu(cohort.tails() == -1), 4U);
    expect_the_design(cohort, cohort.edges(), effect);
  }
}

TEST(SimulatedCohort, TimeSeriesHaveTheStatedEffect) {
  const SimulatedCohort cohort({.subjects = 3000, .nodes = 6, .planted_edges = 4});
  arma::mat edges(3000, 15);
  for (arma::uword k = 0; k < edges.n_rows; ++k) {
    edges.row(k) = arma::atanh(upper_triangle(arma::cor(cohort.time_series(k, 100))));
  }
  expect_the_design(cohort, edges, 0.3);
}

TEST(SimulatedCohort, IsTheSameInEveryFormAndForAnyThreadCount) {
  const SimulatedCohort cohort({.subjects = 37, .nodes = 9});
  const arma::mat edges = cohort.edges(1);
  EXPECT_TRUE(arma::approx_equal(edges, cohort.edges(3), "absdiff", 0));
  EXPECT_TRUE(arma::all(upper_triangle(cohort.connectome(36)) == edges.row(36)));
}

TEST(SimulatedCohort, RefusesWhatCannotExist) {
  EXPECT_REFUSED(SimulatedCohort({.nodes = 4, .planted_edges = 7}), "only 6 edges");
  EXPECT_REFUSED(SimulatedCohort({.effect = 1}), "below 1");
  const SimulatedCohort strong({.nodes = 40, .planted_edges = 700, .effect = 0.99});
  EXPECT_REFUSED(strong.time_series(0, 10), "more frames");
}

}  // namespace
}  // namespace numerus::stats
