#include <gmock/gmock.h>

#include "report/findings.hpp"

namespace numerus::app {
namespace {

TEST(Findings, KeepEveryDigitInTheFileAndLeaveGapsInTheTable) {
  const std::vector<Finding> findings = {
      {"edges", 80, 80, {}, "reproduced"},
      {"r", stats::undefined, 0.123456789, {-0.25, 0.5}, "not reproduced"}};

  EXPECT_EQ(findings_section(findings).tsv(),
            "finding\tpaper\tmeasured\tlow\thigh\tverdict\n"
            "edges\t80\t80\tn/a\tn/a\treproduced\n"
            "r\tn/a\t0.123456789\t-0.25\t0.5\tnot reproduced\n");
  const TextTable table = app::findings_section(findings).table();
  EXPECT_THAT(table.rows[0], testing::ElementsAre("edges", "80", "80", "", "reproduced"));
  EXPECT_EQ(table.rows[1][1], "");
  EXPECT_EQ(table.rows[1][2], "0.1235");
}

}  // namespace
}  // namespace numerus::app
