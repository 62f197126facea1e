// Tables as survey and task programs save them.

#include <gmock/gmock.h>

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
  EXPECT_REFUSED(read(with_units).column("age"), "--header-row 2");
  EXPECT_REFUSED(read(with_units, {.header_rows = {2}}).numbers(2), "--header-row 2,3");
  EXPECT_EQ(arma::mean(read(with_units, {.header_rows = {2, 3}}).numbers(2)), 30);
  EXPECT_REFUSED(read("id,sex,age\n" + rows + "id,sex,age\n" + rows).categories(1),
                 "repeats the header");
}

TEST_F(Exports, MarkersAreMissingAmongWordsAndNoneIsALevel) {
  const Table table = read("dose,drug\n1,None\nNone,null\n2,.\nNULL,Some\n");
  EXPECT_THAT(table.groups(0).levels, ElementsAre("1", "2"));
  EXPECT_THAT(table.groups(1).levels, ElementsAre("None", "Some"));
  EXPECT_REFUSED(read("hand\nL\nR\n-1\n").groups(0), "--missing-value -1");
  EXPECT_REFUSED(column_with(1, 3, {555, 555}).groups(0), "--missing-value 555");
  EXPECT_EQ(read("subject\n1\n2\n999\n").groups(0).levels.size(), 3U);
}

TEST_F(Exports, ARepeatedValueFarOutsideIsASuspectedCode) {
  EXPECT_REFUSED(column_with(18, 80, {-1, -1, -3, -3}).scores(0), "--missing-value -3");
  EXPECT_REFUSED(column_with(1, 5, {-818, -818, 555, 555, 999}).scores(0), "looks like a code");
  EXPECT_REFUSED(column_with(150, 190, {0, 0}).scores(0), "--missing-value 0");
  EXPECT_REFUSED(column_with(1, 5, {77, 77}, 100'000).scores(0), "--missing-value 77");
  EXPECT_NO_THROW(static_cast<void>(column_with(1, 5, {555}).scores(0)));
  EXPECT_NO_THROW(static_cast<void>(column_with(0, 8, {-1, -1, -2, -2}).scores(0)));
  EXPECT_NO_THROW(static_cast<void>(column_with(0, 2, std::vector(100, 30)).scores(0)));
}

TEST_F(Exports, OtherEncodingsAreNamedAndJsonIsCalledJson) {
  const std::string text = "group,y\nj\xfcnger,1\nalt,2\n";
  EXPECT_EQ(read(text).numbers(1)[1], 2);
  EXPECT_REFUSED(read(text).categories(0), "--encoding windows-1252");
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

}  // namespace
}  // namespace numerus::tables
