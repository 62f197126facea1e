// Tables as survey and task programs save them.

#include <gmock/gmock.h>

#include "numerus/tables/array.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/table.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace numerus::tables {
namespace {

using testing::ElementsAre;

class Exports : public testing::Test {
 protected:
  Table read(const std::string& text, const TableOptions& options = {}) {
    return read_table(folder.write(std::to_string(++count) + ".csv", text), options);
  }

  /// A column of `rows` values from `low` to `high` in turn, then some others.
  Table column_with(int low, int high, const std::vector<int>& others, int rows = 300) {
    std::string text = "x\n";
    for (int row = 0; row < rows; ++row)
      text += std::to_string(low + row % (high - low + 1)) + "\n";
    for (const int other : others) text += std::to_string(other) + "\n";
    return read(text);
  }

  test::ScratchFolder folder;
  int count = 0;
};

TEST_F(Exports, DescriptionsAreNeverCounted) {
  const std::string rows = "s1,F,20\ns2,M,30\ns3,F,40\n";
  for (const char* header :
       {"id,sex,age\nThe key of the subject,Sex of the subject,Age in months\n",
        "id,sex,age\nid,Sex?,1\n\"{\"\"ImportId\"\":\"\"a\"\"}\",b,c\n",
        "STRING,STRING,INTEGER\nNAME,VARIABLE,LEVEL\n1,1,2\nsubject key,sex,age\n"}) {
    const Table table = read(header + rows);
    EXPECT_THAT(table.categories(table.column("sex")).levels, ElementsAre("F", "M")) << header;
  }
  EXPECT_EQ(read("id,sex,age\ns0,F,absent\n" + rows).row_count(), 4U);

  const std::string with_units = "made,on,Monday\nid,sex,age\n,,years\n" + rows;
  EXPECT_REFUSED(read(with_units).column("age"), "`header_row = 2");
  EXPECT_REFUSED(read(with_units, {.header_rows = {2}}).numbers(2), "`header_row = 2,3");
  EXPECT_EQ(arma::mean(read(with_units, {.header_rows = {2, 3}}).numbers(2)), 30);
  EXPECT_REFUSED(read("id,sex,age\n" + rows + "id,sex,age\n" + rows).categories(1),
                 "repeats the header");
}

TEST_F(Exports, MarkersAreMissingAmongWordsAndNoneIsALevel) {
  const Table table = read("dose,drug\n1,None\nNone,null\n2,.\nNULL,Some\n");
  EXPECT_THAT(table.groups(0).levels, ElementsAre("1", "2"));
  EXPECT_THAT(table.groups(1).levels, ElementsAre("None", "Some"));
  EXPECT_REFUSED(read("hand\nL\nR\n-1\n").groups(0), "`missing_value = -1");
  EXPECT_REFUSED(column_with(1, 3, {555, 555}).groups(0), "`missing_value = 555");
  EXPECT_EQ(read("subject\n1\n2\n999\n").groups(0).levels.size(), 3U);
}

TEST_F(Exports, ARepeatedValueFarOutsideIsASuspectedCode) {
  EXPECT_REFUSED(column_with(18, 80, {-1, -1, -3, -3}).scores(0), "`missing_value = -3");
  EXPECT_REFUSED(column_with(1, 5, {-818, -818, 555, 555, 999}).scores(0), "looks like a code");
  EXPECT_REFUSED(column_with(150, 190, {0, 0}).scores(0), "`missing_value = 0");
  EXPECT_REFUSED(column_with(1, 5, {77, 77}, 100'000).scores(0), "`missing_value = 77");
  EXPECT_NO_THROW(static_cast<void>(column_with(1, 5, {555}).scores(0)));
  EXPECT_NO_THROW(static_cast<void>(column_with(0, 8, {-1, -1, -2, -2}).scores(0)));
  EXPECT_NO_THROW(static_cast<void>(column_with(0, 2, std::vector(100, 30)).scores(0)));
}

TEST_F(Exports, OtherEncodingsAreNamedAndJsonIsCalledJson) {
  const std::string text = "group,y\nj\xfcnger,1\nalt,2\n";
  EXPECT_EQ(read(text).numbers(1)[1], 2);
  EXPECT_REFUSED(read(text).categories(0), "`encoding = windows-1252");
  EXPECT_THAT(read(text, {.encoding = "windows-1252"}).categories(0).levels,
              ElementsAre("alt", "jünger"));
  EXPECT_EQ(read(std::string("\xff\xfey\0\n\0"
                             "7\0\n\0",
                             10),
                 {.encoding = "utf-16"})
                .numbers(0)[0],
            7);
  EXPECT_REFUSED(read(text, {.encoding = "ascii"}), "line 2: this is not text in ascii");
  EXPECT_REFUSED(read(text, {.encoding = "nonsense"}), "not a known encoding");
  EXPECT_REFUSED(read("[\n {\"rt\": 1}]"), "JSON");
}

TEST_F(Exports, IdsComeFromFileNamesAndMatchWithoutTheirUnderscores) {
  const Table table =
      read_tables({folder.write("sub-A_sessions.tsv", "session_id\ty\n1\t5\n2\t6\n"),
                   folder.write("sub-B_sessions.tsv", "session_id\ty\n1\t7\n")});
  EXPECT_EQ(table.where("y = 7").text(0, table.column("participant_id")), "sub-B");
  EXPECT_THAT(match_ids({"NDARINV1A", "S12"}, {"S1_2", "NDAR_INV1A"}),
              ElementsAre(1, std::nullopt));
}

TEST_F(Exports, ARowOfOtherWordsIsAskedAboutAndAPersonIsKept) {
  std::string answers;
  std::string people;
  for (int k = 2; k < 22; ++k) {
    answers += k % 2 == 0 ? "Male,Right\n" : "Female,Left\n";
    people += "P" + std::to_string(k) + ",ctl,yes\n";
  }
  const std::string labeled = "Q1,Q2\nGender,Handedness\n" + answers;
  EXPECT_REFUSED(read(labeled), "`header_row = 1,2` if it does");
  EXPECT_EQ(read(labeled, {.header_rows = {1, 2}}).row_count(), 20U);
  EXPECT_EQ(read(labeled, {.header_rows = {1}}).row_count(), 21U);
  EXPECT_EQ(
      read("id,dx,reply\nP1,major depressive disorder,prefer not to say\n" + people).row_count(),
      21U);
}

TEST_F(Exports, ACodeIsFoundInComparisonsAndBesideARealValue) {
  std::string text = "dx,dose,group\n";
  for (int k = 0; k < 40; ++k)
    text += std::to_string(k < 6 ? -999 : k % 2) +
            (k > 36       ? ",100,"
             : k % 2 == 0 ? ",1,"
                          : ",2,") +
            (k == 0 ? "?\n" : "a\n");
  EXPECT_REFUSED(read(text, {.derive = {"case = dx = 1"}}), "-999 lies far outside");
  EXPECT_REFUSED(read(text).scores(1), "`real_value = 100`");
  const Table vouched = read(text, {.real_values = {"100"}});
  EXPECT_EQ(vouched.scores(1).max(), 100);
  EXPECT_REFUSED(vouched.scores(0), "-999 lies far outside");
  EXPECT_REFUSED(vouched.groups(2), "? looks like a code");
  EXPECT_REFUSED(read(text, {.where = {"dose not in (1:3)"}}), "no row has '1:3'");
  std::string signed_levels = "soa\n";
  for (int k = 0; k < 60; ++k) signed_levels += std::to_string(k % 6 * 100 - 250) + "\n";
  EXPECT_EQ(read(signed_levels).scores(0).min(), -250);
  EXPECT_REFUSED(column_with(1, 5, std::vector(10, -8), 50).scores(0), "-8 lies far outside");
  EXPECT_REFUSED(column_with(1, 5, std::vector(10, 98), 50).scores(0), "98 lies far outside");
}

TEST_F(Exports, ATriangleWithABlankDiagonalKeepsEveryNode) {
  const arma::mat lower =
      read_array(folder.write("lower.csv", ",,,\n0.1,,,\n0.2,0.3,,\n0.4,0.5,0.6,\n")).values;
  const arma::mat upper =
      read_array(folder.write("upper.csv", ",0.1,0.2,0.4\n,,0.3,0.5\n,,,0.6\n,,,\n")).values;
  ASSERT_EQ(arma::size(lower), arma::size(4, 4));
  ASSERT_EQ(arma::size(upper), arma::size(4, 4));
  EXPECT_EQ(lower(3, 1), 0.5);
  EXPECT_EQ(upper(1, 3), 0.5);
}

}  // namespace

}  // namespace numerus::tables
