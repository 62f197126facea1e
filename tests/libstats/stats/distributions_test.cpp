#include "numerus/stats/distributions.hpp"

#include <cmath>
#include <numbers>

#include "support/close.hpp"

namespace numerus::stats {
namespace {

TEST(Distributions, MatchSciPy) {
  EXPECT_CLOSE(normal_cdf(-1.3), 0.09680048458561, 1e-12);
  EXPECT_CLOSE(normal_tail(12), 1.776482112078e-33, 1e-12);
  EXPECT_CLOSE(critical_z(0.025), 1.95996398454, 1e-12);
  EXPECT_CLOSE(t_tail(-0.4, 3.5), 0.6438275532328, 1e-12);
  EXPECT_CLOSE(t_tail(20, 1e6), 2.866543523695e-89, 1e-09);
  EXPECT_CLOSE(critical_t(1e-6, 7), 14.24146965198, 1e-11);
  EXPECT_CLOSE(chi_square_tail(300, 5), 1.001530230596e-62, 1e-12);
  EXPECT_CLOSE(critical_chi_square(0.05, 9), 16.91897760462, 1e-12);
  EXPECT_CLOSE(f_tail(0.3, 2.4, 17.1), 0.7821035979361, 1e-12);
  EXPECT_CLOSE(f_tail(900, 4, 60), 8.404685903399e-53, 1e-12);
}

TEST(Distributions, StudentizedRangeMatchesSciPy) {
  EXPECT_CLOSE(studentized_range_tail(3.5, 3, 12), 0.06999548527518, 1e-07);
  EXPECT_CLOSE(studentized_range_tail(0.4, 5, 2), 0.9973988154716, 1e-07);
  EXPECT_CLOSE(studentized_range_tail(30, 4, 1), 0.05468668654985, 1e-07);
  EXPECT_CLOSE(studentized_range_tail(5.2, 20, 150), 0.04049673811589, 1e-07);
  EXPECT_CLOSE(studentized_range_tail(2, 100, 30), 0.9999999974156, 1e-07);
  EXPECT_CLOSE(studentized_range_tail(7, 100, 5), 0.2408660878858, 1e-07);
  EXPECT_CLOSE(studentized_range_tail(6, 200, 5000), 0.1788354654686, 1e-07);
  EXPECT_CLOSE(critical_studentized_range(0.05, 6, 24), 4.372650991133, 1e-08);
}

TEST(Distributions, NoncentralityMatchesSciPy) {
  EXPECT_CLOSE(t_noncentrality(2.1, 18, 0.025), -0.0008149076823882, 1e-07);
  EXPECT_CLOSE(t_noncentrality(-4, 3, 0.975), -0.3427808707408, 1e-07);
  EXPECT_CLOSE(t_noncentrality(0.3, 1, 0.025), -1.74974862514, 1e-07);
  EXPECT_CLOSE(t_noncentrality(40, 9, 0.025), 21.79002539031, 1e-07);
  EXPECT_CLOSE(t_noncentrality(150, 999998, 0.975), 151.9709208622, 1e-07);
}

TEST(Distributions, TheRangeOfTwoMeansIsStudentsTFarIntoTheTail) {
  for (const double df : {1.0, 4.0, 60.0, 1e6}) {
    for (const double t : {0.0, 0.5, 3.0, 25.0}) {
      EXPECT_CLOSE(studentized_range_tail(t * std::numbers::sqrt2, 2, df), 2 * t_tail(t, df), 1e-8);
    }
  }
}

TEST(Distributions, BadArgumentsGiveNaNAndInfiniteOnesALimit) {
  for (const double value : {t_tail(NAN, 3), t_tail(1, 0), f_tail(-1, 2, 3), critical_z(2),
                             critical_t(0.1, -1), studentized_range_tail(1, 1, 5)}) {
    EXPECT_TRUE(std::isnan(value));
  }
  EXPECT_EQ(t_tail(INFINITY, 3), 0);
  EXPECT_EQ(t_tail(-INFINITY, 3), 1);
  EXPECT_EQ(chi_square_tail(INFINITY, 3), 0);
  EXPECT_EQ(studentized_range_tail(INFINITY, 3, 9), 0);
  EXPECT_EQ(studentized_range_tail(1e4, 3, 1e6), 0);
}

}  // namespace
}  // namespace numerus::stats
