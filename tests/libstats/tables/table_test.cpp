#include "numerus/tables/table.hpp"

#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "libstats/tables/fixtures.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/tsv.hpp"
#include "support/errors.hpp"

namespace numerus::tables {
namespace {

using test::table_fixture;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using Texts = std::vector<std::string>;

Texts texts(const Table& table, std::string_view name) {
  const Categories categories = table.categories(table.column(name));
  Texts cells;
  for (const std::uint32_t code : categories.codes) {
    cells.push_back(code == Categories::missing ? "?" : categories.levels[code]);
  }
  return cells;
}

std::vector<double> scores(const Table& table, std::string_view name) {
  const arma::vec values = table.scores(table.column(name));
  return {values.begin(), values.end()};
}

class Tables : public testing::Test {
 protected:
  Table read(std::string_view text, const TableOptions& options = {}) {
    std::filesystem::remove(folder / "t.csv");  // Overwriting would wait for the disk.
    return read_table(folder.write("t.csv", text), options);
  }

  test::ScratchFolder folder;
};

TEST_F(Tables, ReadsWhatOtherProgramsWrote) {
  for (const char* name : {"pandas.csv", "pandas.xlsx", "two_members.csv.gz", "r_csv2.csv",
                           "r_table.txt", "v6.mat:people", "v7.mat:people", "v73.mat:people"}) {
    SCOPED_TRACE(name);
    const Table table = read_table(table_fixture(name));
    EXPECT_THAT(texts(table, "id"), ElementsAre("007", "s 2", "Zoë"));
    EXPECT_THAT(scores(table, "score"), ElementsAre(0.25, IsNan(), -1234.5));
    if (source_file(name).extension() == ".mat") continue;
    EXPECT_THAT(texts(table, "group"), ElementsAre("a,b", "say \"hi\"", "c"));
  }
}

TEST_F(Tables, GivesOneResultHoweverTheFileWasSaved) {
  for (const char* text : {
           "id,age,w\n007,21,0.5\nb,34,1234.25\nc,40,\n",
           "\xef\xbb\xbfID,Age,W\r\n007,21,0.5\r\nb,34,1234.25\r\nc,40,NA",
           "id,age,w\r007,21,0.5\rb,34,1234.25\rc,40,none\r",
           "id;age;w\n007;21;0,5\nb;34;1.234,25\nc;40;\n;;\n;;\n",
           "sep=;\nid;age;w\n007;21;0,5\nb;34;1\u00a0234,25\nc;40;n/a\n",
           "id age w\n007 21 0,5\nb 34 1234,25\nc 40 NaN\n",
           "  id \tage  w\n# a remark\n 007  21 .5\n\n b\t34 +1.23425e3 \n c 40 .\n",
           "\"id\", \"age\", w\n\"007\", \"21\", 0.5\n\"b\", 34, \"1,234.25\"\nc, 40, \"\"\n",
           "My study, wave 1\n\nid,age,w\n007,21,0.5\n  \nb,34,1234.25\nc,40,#N/A\n",
           "My study,,\nExported,2024,\n,,\nid,age,w\n007,21,0.5\nb,34,1234.25\nc,40,\n",
           "id,age,w,\n007,21,0.5,\nb,34,1234.25,\nc,40,,\n",
           "id,age,w\n007,21,0.5,\nb,34,1234.25,\nc,40,,\n",
           "id|age|w\n007|21|0.5\nb|34|1234.25\nc|40|\nTotal|95|1234.75\n",
           "#id,age,w\n007,21,0.5\nb,34,1234.25\nc,40,\n",
       }) {
    SCOPED_TRACE(text);
    const Table table = read(text);
    EXPECT_EQ(table.column_count(), 3);
    EXPECT_THAT(texts(table, "id"), ElementsAre("007", "b", "c"));
    EXPECT_THAT(scores(table, "age"), ElementsAre(21, 34, 40));
    EXPECT_THAT(scores(table, "w"), ElementsAre(0.5, 1234.25, IsNan()));
  }
}

TEST_F(Tables, ReadsASingleColumnWithOrWithoutAName) {
  for (const char* text : {"1.5\n2\n3.25\n", "w\n1.5\n2\n3.25", "my score\n1,5\n2\n3,25\n",
                           "w\n1,5\n2,0\n3,25\n", "Scores of wave one\n\nw\n1.5\n2\n3.25\n"}) {
    EXPECT_THAT(scores(read(text), ""), ElementsAre(1.5, 2, 3.25)) << text;
  }
  EXPECT_THAT(scores(read("w\n1\n\"\"\n3\n"), ""), ElementsAre(1, IsNan(), 3));
  EXPECT_THAT(scores(read("1,5\n2,6\n"), "2"), ElementsAre(5, 6));
}

TEST_F(Tables, EachColumnHasItsOwnDecimalMark) {
  const Table table = read("a;b;c\n0.25;1.234,5;1.500\n1.125;2.100;2.500\n");
  EXPECT_THAT(scores(table, "a"), ElementsAre(0.25, 1.125));
  EXPECT_THAT(scores(table, "b"), ElementsAre(1234.5, 2100));
  EXPECT_REFUSED(scores(table, "c"), "'1.500' could be 1.5 or 1500");
  EXPECT_THAT(scores(read("a;b\n1;1,500\n2;2,250\n"), "b"), ElementsAre(1.5, 2.25));
}

TEST_F(Tables, RefusesWhatIsAmbiguousOrBroken) {
  EXPECT_REFUSED(scores(read("a\tb\n1\t1,234\n2\t5,678\n"), "b"), "'1,234' could be 1234 or 1.234");
  EXPECT_REFUSED(scores(read("a;b\n1.5;1,234\n2,5;2\n"), "b"), "line 2, column 'b'");
  EXPECT_REFUSED(scores(read("a,b\n1,2\n\n3,absent\n"), "b"),
                 "t.csv: line 4, column 'b': 'absent' is not a number");
  EXPECT_REFUSED(scores(read("a,b\n1,2\n3,Inf\n"), "b"), "'Inf' is not finite");
  EXPECT_REFUSED(scores(read("0.5,x,1.5\n1,2,3\n"), "2"), "line 1");
  EXPECT_REFUSED(read("a,b,c\n1,2,3\n4,5"), "line 3: the row has 2 cells, but the table has 3");
  EXPECT_REFUSED(read("a,b,c\n1,2,3\n4,5,6\n7,8,9,10\n"), "line 4: the row has 4 cells");
  EXPECT_REFUSED(read("a,b\nx,1,2,3\ny,4,5,6\n"), "the header does not name the 4 columns");
  EXPECT_REFUSED(read("a,b\n1,2\n3,\"open\n4,5\n"), "line 3: a quote is never closed");
  EXPECT_REFUSED(read("a,b\n"), "no rows");
  EXPECT_REFUSED(read(" \n\n"), "no data");
  EXPECT_REFUSED(read(test::file_text(table_fixture("pandas.xlsx"))), "not a text file");
  EXPECT_REFUSED(read_table(table_fixture("pandas_utf16.txt")), "UTF-8");
}

TEST_F(Tables, FindsColumnsOrSuggestsTheNearest) {
  const Table table = read("Participant ID,weber,rt,RT,x,x\n1,2,3,4,5,6\n");
  EXPECT_EQ(table.column("participant_id"), 0);
  EXPECT_EQ(table.column("RT"), 3);
  EXPECT_REFUSED(table.column("Rt"), "could be column 3");
  EXPECT_REFUSED(table.column("x"), "could be column 5");
  EXPECT_REFUSED(table.column("webre"), "Did you mean 'weber'?");
  EXPECT_REFUSED(table.column("zzz"), "Its columns are Participant ID, weber");
}

TEST_F(Tables, StopsAtACodeUntilItIsNamedOrVouchedFor) {
  const std::string text = "iq,rt,low\n99,450,3\n110,999,999\n-9999.0,1200,5\n112,800,absent\n";
  EXPECT_REFUSED(scores(read(text), "iq"), "line 4, column 'iq': -9999 lies far outside");
  EXPECT_THAT(scores(read(text, {.missing_values = {"-9999"}}), "iq"),
              ElementsAre(99, 110, IsNan(), 112));
  EXPECT_THAT(scores(read(text, {.missing_values = {"none"}}), "iq"), Contains(-9999));
  EXPECT_THAT(scores(read(text), "rt"), Contains(999));
  EXPECT_REFUSED(scores(read(text, {.missing_values = {"absent"}}), "low"), "999 lies far outside");
}

TEST_F(Tables, OrdersLevelsNaturallyAndJoinsSpellings) {
  const Table table =
      read("a,b,c,d\nsub-10,10,Male,Aa\nsub-2,-1,male,aa\nNA,2.0,none,AA\nsub-2,2,MALE,aa\n");
  EXPECT_THAT(table.categories(0).levels, ElementsAre("sub-2", "sub-10"));
  EXPECT_THAT(table.categories(0).codes, ElementsAre(1, 0, Categories::missing, 0));
  EXPECT_THAT(table.categories(1).levels, ElementsAre("-1", "2", "10"));
  EXPECT_THAT(texts(table, "c"), ElementsAre("Male", "Male", "none", "Male"));
  EXPECT_THAT(table.notes(), Contains(HasSubstr("'male' was read as 'Male'")));
  EXPECT_REFUSED(table.categories(3), "'Aa' and 'aa' differ only in letter case");
}

TEST_F(Tables, UnicodeSpellingsAndAFinalPeriodMakeNoNewLevel) {
  const std::string text =
      "Gro\u0308sse,group,sign\n1,Zo\u00e9e,\u03b4\n2,Zoe\u0301e,\u0394\n3,ZO\u00c9E,\u03b4\n"
      "4,ctl.,\u03b4\n5,ctl,\u03b4\n6,\uff43\uff54\uff4c,\u03b4\n7,ctl\u00a0,\u03b4\n";
  const Table table = read(text);
  EXPECT_THAT(table.categories(1).levels, ElementsAre("ctl", "Zo\u00e9e"));
  EXPECT_THAT(table.notes(), Contains(HasSubstr("was read as")));
  EXPECT_REFUSED(table.categories(2), "differ only in letter case");
  const auto kept = [&](const std::string& condition) {
    return scores(read(text, {.where = {condition}}), "gr\u00f6sse");
  };
  EXPECT_THAT(kept("group = ctl"), ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(kept("group = zo\u00e9e"), ElementsAre(1, 2, 3));
  EXPECT_THAT(kept("sign = \u0394"), ElementsAre(2));
}

TEST_F(Tables, StacksByNameAndNamesTheFileThatLacksAColumn) {
  const std::string a = folder.write("a.csv", "id,rt,extra\np1,1,x\np1,2,y\n");
  const std::string b = folder.write("b.tsv", "RT\tid\n3,5\tp2\n");
  const Table table = read_tables({a, b});
  EXPECT_THAT(texts(table, "id"), ElementsAre("p1", "p1", "p2"));
  EXPECT_THAT(scores(table, "rt"), ElementsAre(1, 2, 3.5));
  EXPECT_EQ(table.file(2), b);
  EXPECT_EQ(table.line(2), 2);
  EXPECT_REFUSED(table.column("extra"), "b.tsv: there is no column 'extra'");
  EXPECT_REFUSED(read_tables({a, b, a}), "given twice");
}

TEST_F(Tables, NeverStacksAFileOnItsCopy) {
  std::string rows = "rt\n";
  for (int row = 0; row < 20; ++row) rows += std::to_string(row) + "\n";
  const auto stacked = [&](const char* first, const char* second, const std::string& text) {
    return read_tables({folder.write(first, text), folder.write(second, text)});
  };
  EXPECT_REFUSED(stacked("anna_old.csv", "anna.csv", rows), "would count twice");
  for (const char* copy : {"sub-01 (1).csv", "sub-01(1).csv", "sub-01 - Copy.csv", "sub-01_b.csv"})
    EXPECT_REFUSED(stacked("sub-01.csv", copy, rows), "would count twice");
  EXPECT_REFUSED(stacked("all.csv", "final.csv", "subject" + rows.substr(2)), "would count twice");
  const Table runs = stacked("sub-01_run-1.csv", "sub-01_run-2.csv", rows);
  EXPECT_EQ(runs.row_count(), 40);
  EXPECT_THAT(runs.notes(), ElementsAre(testing::HasSubstr("sub-01_run-2.csv")));
  EXPECT_EQ(stacked("p1.csv", "p10.csv", rows).row_count(), 40);
  EXPECT_EQ(stacked("anna.csv", "anna_2.csv", "rt\n1\n2\n").row_count(), 4);
}

TEST_F(Tables, FiltersRows) {
  const auto kept = [&](const Texts& where) {
    return texts(
        read("id,phase,age\na,practice,17\nb,main,18.0\nc,,-9999\nd,Main,\n", {.where = where}),
        "id");
  };
  EXPECT_THAT(kept({"phase = main"}), ElementsAre("b", "d"));
  EXPECT_THAT(kept({"phase!='practice'"}), ElementsAre("b", "c", "d"));
  EXPECT_THAT(kept({"phase != n/a", "age<=18"}), ElementsAre("a", "b"));
  EXPECT_THAT(kept({"age == 18"}), ElementsAre("b"));
  EXPECT_THAT(kept({"age > 17"}), ElementsAre("b"));
  EXPECT_REFUSED(kept({"age < 19"}), "-9999");
  EXPECT_REFUSED(kept({"phase != practise"}), "Did you mean 'practice'?");
  EXPECT_REFUSED(kept({"age > 50"}), "no row meets");
  EXPECT_REFUSED(kept({"age > old"}), "no column 'old'");
  EXPECT_REFUSED(kept({"age"}), "not a condition");
}

TEST_F(Tables, JoinsByIdBeforeFiltering) {
  const std::string people = folder.write(
      "people.tsv",
      "participant_id\tage\trt\nsub-02\t30\t0\nsub-01\told\t0\nsub-09\t1\t0\nsub-09\t2\t0\n");
  const std::string trials = "who,rt\n1,5\n2,6\n3,7\n2,8\n";
  const Table table = read(trials, {.join = {people}, .id = "who"});
  EXPECT_THAT(texts(table, "age"), ElementsAre("old", "30", "?", "30"));
  EXPECT_THAT(table.names(), ElementsAre("who", "rt", "age", "rt.people"));
  EXPECT_THAT(table.notes(), Contains(HasSubstr("no row for 1 ID: 3")));
  EXPECT_REFUSED(scores(table, "age"), "people.tsv: line 3");
  EXPECT_THAT(scores(read(trials, {.where = {"age=30"}, .join = {people}, .id = "who"}), "rt"),
              ElementsAre(6, 8));
  EXPECT_REFUSED(read("who\n9\n", {.join = {people}, .id = "who"}), "on an earlier row");
  EXPECT_REFUSED(read("who\n5\n", {.join = {people}, .id = "who"}), "none of its IDs");
}

TEST_F(Tables, ReadsAWorkbookAsItIsShown) {
  const std::string book = table_fixture("openpyxl.xlsx");
  const Table table = read_table(book, {.sheet = "wave 1"});
  EXPECT_THAT(texts(table, "id"), ElementsAre("007", "12"));
  EXPECT_THAT(texts(table, "group"), ElementsAre("control", "control"));
  EXPECT_THAT(texts(table, "seen"), ElementsAre("2024-02-29", "?"));
  EXPECT_THAT(scores(table, "passed"), ElementsAre(1, 0));
  EXPECT_REFUSED(scores(table, "twice"), "row 4, column 'twice': 'formula with no saved result'");
  EXPECT_EQ(read_table(book + ":2").names(), table.names());
  EXPECT_THAT(read_table(book).notes(), Contains(HasSubstr("read the sheet 'Wave 1'")));
  EXPECT_REFUSED(read_table(book + ":Wave 2"), "'Notes' and 'Wave 1'");
  EXPECT_REFUSED(read_table(table_fixture("two_waves.xlsx")), "several sheets");
  EXPECT_REFUSED(read_table(folder.write("cut.xlsx", test::file_text(book).substr(0, 3000))),
                 "truncated");
}

TEST_F(Tables, ReadsAnArrayAsATable) {
  EXPECT_THAT(scores(read_table(table_fixture("matrix_c.npy")), "3"), ElementsAre(3, 6));
  EXPECT_THAT(texts(read_table(table_fixture("ids.npy")), ""), ElementsAre("007", "s 2", "Zoë"));
  EXPECT_THAT(scores(read_table(table_fixture("v7.mat:records")), "score"), ElementsAre(1.5, 2.5));
  EXPECT_THAT(texts(read_table(table_fixture("v7.mat:records.id")), ""), ElementsAre("a", "b"));
  EXPECT_THAT(scores(read_table(table_fixture("v73.mat:people.score")), ""),
              ElementsAre(0.25, IsNan(), -1234.5));
}

TEST_F(Tables, WrittenTextStaysTextAndReadsBack) {
  const Texts cells = {"=1+1",    "'=1+1", "@x",  "-x",  "a\tb", "say \"hi\"",
                       "a b'; x", "# no",  " x ", "a,b", "1\n2"};
  TsvWriter pairs({"=name", "n"});
  TsvWriter alone({"the name"});
  for (const std::string& cell : cells) {
    pairs.row(cell, 100'000);
    alone.row(cell);
  }
  EXPECT_THAT(pairs.text(), testing::StartsWith("'=name\tn\n'=1+1\t100000\n''=1+1\t100000\n"));
  for (const Table& table : {read(pairs.text()), read(alone.text())}) {
    ASSERT_EQ(table.row_count(), cells.size());
    for (std::size_t row = 0; row < cells.size(); ++row) EXPECT_EQ(table.text(row, 0), cells[row]);
  }
  EXPECT_EQ(number_text(NAN), "n/a");
  EXPECT_EQ(number_text(1e5), "100000");
}

// Large enough for several blocks, whose ends then fall inside cells that hold line breaks.
TEST_F(Tables, ALargeFileReadsBackExactlyOnAnyNumberOfThreads) {
  std::mt19937_64 random(1);
  Texts words;
  std::vector<double> values;
  TsvWriter tsv({"word", "value"});
  for (int row = 0; row < 40'000; ++row) {
    const std::string word = std::to_string(random() % 5000);
    words.push_back(row < 20'000 ? word + "\n\"1\"\t2\n3\t4\n5\t6\nx" : word);
    values.push_back(
        std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), row % 200 - 100));
    tsv.row(words.back(), values.back());
  }
  for (const unsigned threads : {1U, 3U}) {
    const Table table = read(tsv.text(), {.threads = threads});
    EXPECT_TRUE(texts(table, "word") == words);
    EXPECT_TRUE(scores(table, "value") == values);
  }
  EXPECT_REFUSED(read(tsv.text() + "cut"), "line 120002");
}

TEST_F(Tables, DamagedTextIsReadOrRefusedButNeverCrashes) {
  const std::string clean = "# c\nTitle\nid,\"a b\",w\n1,\"x\"\"y\",0.5\n2,z,\"1,5\"\nTotal,,2\n";
  const std::string_view bytes = "\",;\t\r\n #'.0a";
  std::mt19937 random(2);
  int read_count = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text = clean.substr(random() % 12, 1 + random() % 80);
    for (int i = 0; i < trial % 6; ++i)
      text[random() % text.size()] = bytes[random() % bytes.size()];
    try {
      const Table table = read(text, {.threads = 1});
      for (std::size_t column = 0; column < table.column_count(); ++column) {
        EXPECT_EQ(table.categories(column).codes.size(), table.row_count());
      }
      ++read_count;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("t.csv"));
    }
  }
  EXPECT_GT(read_count, 100);
}

}  // namespace
}  // namespace numerus::tables
