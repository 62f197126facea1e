#include "networks/claims.hpp"

#include <gmock/gmock.h>

namespace numerus::networks {
namespace {

TEST(Claims, SayWhereTheSeedsDisagree) {
  Claims claims;
  claims.add({"all", "", 1, around(1, 0.25)}, {0.75, 1, 1.25});
  claims.add({"mean_agrees", "", 1, around(1, 0.25)}, {0.7, 1, 1.2});
  claims.add({"one_agrees", "", 1, around(1, 0.25)}, {1, 5, 5});
  // The mean of these is the paper's figure, though no seed comes near it.
  claims.add({"none", "", 1, around(1, 0.25)}, {0, 2});
  EXPECT_EQ(claims["all"].verdict, "reproduced");
  EXPECT_EQ(claims["none"].verdict, "not reproduced");
  EXPECT_EQ(claims.tally(), "1 reproduced, 2 on which the seeds disagree, 1 not reproduced");
}

}  // namespace
}  // namespace numerus::networks
