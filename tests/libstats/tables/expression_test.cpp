#include <cmath>

#include <gmock/gmock.h>

#include "numerus/tables/table.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::tables {
namespace {

class Expressions : public testing::Test {
 protected:
  /// The first cells of the rows that meet a condition, joined.
  [[nodiscard]] std::string rows(const std::string& condition) const {
    const Table kept = table.where(condition);
    std::string names;
    for (std::size_t row = 0; row < kept.row_count(); ++row) names += kept.text(row, 0);
    return names;
  }

  [[nodiscard]] std::string cells(const std::string& expression) const {
    const Table wider = table.derive("new", expression);
    std::string text;
    for (std::size_t row = 0; row < wider.row_count(); ++row)
      text.append(row > 0 ? "|" : "").append(wider.text(row, wider.column("new")));
    return text;
  }

  test::ScratchFolder folder;
  Table table = read_table(folder.write("t.csv",
                                        "row,x,y,site,key,answer,RT (ms),control,group\n"
                                        "a,1,4,UM-1,z,z,500,0,control\n"
                                        "b,2,2,NYU,z,m,600,1,black and white\n"
                                        "c,3,,UM-1,m,m,700,0,healthy control\n"
                                        "d,4,1,,None,z,800,1,A (old)\n"));
};

TEST_F(Expressions, FalseIsNoValueOfAColumnOfWords) {
  const Table trials = table_from_text("trials", "practice,valid\nyes,true\nno,true\n");
  EXPECT_REFUSED(trials.where("practice = false"), "It holds no");
  EXPECT_REFUSED(trials.where("practice != true"), "It holds no");
  EXPECT_REFUSED(trials.where("practice != 1"), "It holds no");
  EXPECT_EQ(trials.where("valid != false").row_count(), 2);
  const Table mixed = table_from_text("trials", "s,hit\na,false\na,late\nb,true\n");
  EXPECT_EQ(mixed.where("s = a").where("hit != true").row_count(), 2);
}

TEST_F(Expressions, AValueStaysALiteral) {
  EXPECT_EQ(rows("site = UM-1"), "ac");
  EXPECT_EQ(rows("site != UM-1"), "bd");
  EXPECT_EQ(rows("site = n/a"), "d");
  EXPECT_EQ(rows("group = healthy control"), "c");
  EXPECT_EQ(rows("group = black and white"), "b");
  EXPECT_EQ(rows("group = A (old)"), "d");
  EXPECT_EQ(rows("RT (ms) >= 700"), "cd");
  EXPECT_EQ(rows("key = None"), "d");
  EXPECT_REFUSED(rows("group = control"), "both a column and a level");
  EXPECT_EQ(rows("group = 'control'"), "a");
  EXPECT_EQ(rows("x = `control` + 1"), "ab");
}

TEST_F(Expressions, ConditionsCompareColumnsAndCombine) {
  EXPECT_EQ(rows("key != answer"), "bd");
  EXPECT_EQ(rows("x < y"), "a");
  EXPECT_EQ(rows("x = y"), "b");
  EXPECT_EQ(rows("x = 2 * y + 2"), "d");
  EXPECT_EQ(rows("site = UM-1 and x > 1"), "c");
  EXPECT_EQ(rows("x = 4 | x > 1 & site == NYU"), "bd");
  EXPECT_EQ(rows("not (x > 1 and x < 4)"), "ad");
  EXPECT_EQ(rows("y > 3 or x = 3"), "ac");
  EXPECT_EQ(rows("group in (healthy control, A (old))"), "cd");
  EXPECT_EQ(rows("x not in (1, 4)"), "bc");
  EXPECT_EQ(rows("x %% 2 %in% c(1)"), "ac");
  EXPECT_EQ(rows("!is.na(site) & `RT (ms)` / 1e+3 > 5.5e-1"), "bc");
  EXPECT_EQ(rows("abs(scale(x)) < 1"), "bc");
}

TEST_F(Expressions, DeriveAsRDoes) {
  EXPECT_EQ(cells("-x^2 + 2^-1"), "-0.5|-3.5|-8.5|-15.5");
  EXPECT_EQ(cells("x - y - 1"), "-4|-1||2");
  EXPECT_EQ(cells("max(x, y) / min(x, y)"), "4|1||4");
  EXPECT_EQ(cells("x - mean(x)"), "-1.5|-0.5|0.5|1.5");
  EXPECT_EQ(cells("round(log(x, 2), 2)"), "0|1|1.58|2");
  EXPECT_EQ(cells("(x > 1) = (y > 1)"), "0|1||0");
  EXPECT_EQ(cells("site = NYU"), "0|1|0|");
  EXPECT_EQ(cells("ifelse(y > 1, \"high\", key)"), "high|high||None");
  EXPECT_EQ(cells("ifelse(x > 2, NA, x)"), "1|2||");
}

TEST_F(Expressions, SlipsAreRefused) {
  EXPECT_REFUSED(rows("x + 1"), "not a condition");
  EXPECT_REFUSED(rows("site in (NYU, UM-1"), "a ) is missing");
  EXPECT_REFUSED(rows("site != NYY"), "Did you mean 'NYU'");
  EXPECT_REFUSED(rows("x > 1 and sight = NYU"), "no column 'sight'");
  EXPECT_REFUSED(rows("1 < x < 3"), "cannot go on");
  EXPECT_REFUSED(cells("lg(x)"), "not a known function");
  EXPECT_REFUSED(cells("site + 1"), "'UM-1' is not a number");
  EXPECT_REFUSED(cells(std::string(100'000, '(')), "nested too deeply");
}

TEST_F(Expressions, AResultOutsideItsDomainIsNoMissingValue) {
  for (const char* expression : {"log(x - 1)", "sqrt(x - 2) + 1"}) {
    const Table wider = table.derive("new", expression);
    EXPECT_REFUSED(wider.scores(wider.column("new")), "new has no finite value at 1");
    EXPECT_EQ(wider.where("x > 1").scores(wider.column("new")).n_elem, 3U);
  }
}

TEST_F(Expressions, LongTablesGiveWhatAPlainLoopDoes) {
  std::string text = "a,b,kind\n";
  std::vector<double> expected;
  for (int row = 0; row < 100'000; ++row) {
    const int a = row * 7 % 101, b = row % 13 + 1;
    text += std::to_string(a) + "," + std::to_string(b) + (row % 3 == 0 ? ",x\n" : ",y\n");
    if (a + 1 > 50 && row % 3 == 0 && b < 9) expected.push_back((a + 1.0) / b + a + 1);
  }
  const Table kept = read_table(
      folder.write("long.csv", text),
      {.where = {"a > 50 and kind = x", "b < 9"}, .derive = {"a = a + 1", "c = a / b + a"}});
  const arma::vec found = kept.scores(kept.column("c"));
  EXPECT_TRUE(arma::approx_equal(found, arma::vec(expected), "absdiff", 1e-12));
}

TEST_F(Expressions, ACodeNeverGoesIntoADerivedColumn) {
  const std::string file = folder.write("coded.csv", "age\n20\n30\n-9999\n40\n");
  EXPECT_REFUSED(read_table(file, {.derive = {"age = age / 10"}}), "`missing_value = -9999");
  EXPECT_EQ(
      read_table(file, {.where = {"age > 0"}, .derive = {"decades = age / 10"}}).numbers(1)[2], 4);
}

}  // namespace
}  // namespace numerus::tables
