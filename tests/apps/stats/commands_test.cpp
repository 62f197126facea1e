// What the commands read, print, save and refuse.

#include <cmath>

#include "stats_support.hpp"

namespace numerus::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;
using Arguments = std::vector<std::string>;

const std::string people = stats_reference() / "people.csv";
const std::string long_table = stats_reference() / "long.csv";

const std::string repeated =
    "id,group,time,y\n"
    "s1,a,pre,1\ns1,a,post,3\ns2,a,pre,2\ns2,a,post,5\ns3,b,pre,4\ns3,b,post,4.5\n"
    "s4,b,pre,6\ns4,b,post,8\ns5,b,pre,3\ns5,b,post,3\n";
const Arguments mixed = {"anova", "-", "--formula", "y ~ group", "--within", "time", "--id", "id"};

Arguments with(Arguments arguments, const Arguments& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

void expect_error(const Arguments& arguments, const std::string& input, const std::string& text,
                  int status = 1) {
  const Outcome outcome = run_stats(arguments, input);
  EXPECT_EQ(outcome.status, status) << text;
  EXPECT_THAT(outcome.err, HasSubstr(text));
  EXPECT_EQ(outcome.out, "");
}

TEST(StatsCommands, EachPrintsATableAndASentenceAndDrawsAPlot) {
  const ScratchFolder folder;
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {{"describe", people, "--columns", "y"}, "Mean y was"},
      {{"describe", people, "--columns", "x,y", "--by", "group,sex"}, "for group a, sex f was"},
      {{"jarque-bera", people, "--column", "y"}, "JB = "},
      {{"correlate", people, "--x", "x", "--y", "y", "--permutations", "99"}, "by 99 permutations"},
      {{"correlate", people, "--x", "x", "--y", "y", "--confounds", "group,age", "--method",
        "spearman"},
       "given group and age"},
      {{"correlate", people, "--x", "x,y"}, "Of 9 Pearson correlations"},
      {{"steiger", people, "--columns", "y,x,age"}, "Steiger's z = "},
      {{"t-test", people, "--column", "y", "--by", "sex"}, "A Welch t test"},
      {{"t-test", people, "--x", "x", "--y", "z", "--paired"}, "A paired t test"},
      {{"t-test", people, "--column", "x"}, "A one-sample t test"},
      {{"chi-square", people, "--x", "group", "--y", "sex"}, "χ²(2, N = "},
      {{"regress", people, "--formula", "y ~ group * x"}, "for group[b]:x, b = "},
      {{"regress", people, "--formula", "y ~ ."}, "R² = "},
      {{"anova", people, "--formula", "y ~ x"}, "An ANCOVA of y"},
      {{"anova", long_table, "--formula", "y ~ group", "--within", "time", "--id", "id",
        "--contrasts", "time|group"},
       "Greenhouse-Geisser correction"}};
  for (const auto& [arguments, words] : cases) {
    SCOPED_TRACE(words);
    const Outcome outcome = run_stats(with(arguments, {"--plot", folder / "plot.svg"}));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr(words));
    EXPECT_THAT(outcome.out,
                testing::EndsWith(stats_json(arguments)["sentence"].get<std::string>() + "\n"));
    EXPECT_THAT(file_text(folder / "plot.svg"),
                testing::AllOf(HasSubstr("</svg>"), Not(HasSubstr("nan"))));
    std::filesystem::remove(folder / "plot.svg");
  }
}

TEST(StatsCommands, NameWhatIsWrong) {
  const std::string table =
      "y,a,b,x,twice,one\n1,p,u,0.5,1,3\n2,p,v,0.1,0.2,3\n4,q,u,0.7,1.4,3\n3,q,u,0.2,0.4,3\n7,p,v,"
      "0.9,1.8,3\n";
  const auto anova = [](const std::string& formula) {
    return Arguments{"anova", "-", "--formula", formula};
  };
  expect_error(anova("y ~ a * b"), table, "empty cell: no row has a = q, b = v");
  expect_error(anova("y ~ x + twice"), table, "'twice' is collinear with 'x'");
  expect_error(anova("y ~ a + one"), table, "'one' is constant");
  expect_error({"anova", people, "--formula", "y ~ group:sex"}, "", "Add its main effects");
  expect_error(anova("y ~ twise"), table, "Did you mean 'twice'?");
  expect_error(anova("log(y) ~ log(x)"), table + "5,q,u,0,0,3\n",
               "line 7, column 'x': log(x) has no finite value at 0");
  expect_error(anova("y ~ x"), table + "5,q,u,absent,0,3\n", "'absent' is not a number");
  expect_error(with(anova("y ~ a"), {"--contrasts", "b"}), table,
               "'b' is not a factor of the model");
  expect_error(with(anova("y ~ a"), {"--id", "b"}), table, "add --within", 2);
  expect_error({"regress", "-", "--formula", "y ~ x + one"}, table, "'one' is constant");
  expect_error({"correlate", "-", "--x", "x", "--y", "one"}, table, "'one' is constant");
  expect_error({"correlate", "-", "--x", "y", "--y", "x", "--confounds", "twice"}, table,
               "'x' is collinear");
  expect_error({"steiger", "--r12", "0.9", "--r13", "0.9", "--r23", "-0.5", "--n", "50"}, "",
               "impossible");
  expect_error({"steiger", "--r12", "0.9", "--r13", "0.9", "--n", "50"}, "",
               "--r12 --r13 --r23 --n", 2);
  expect_error({"t-test", people, "--column", "y", "--by", "group"}, "",
               "'group' has 3 levels (a, b");
  expect_error({"steiger", "-", "--columns", "y,x,twice"}, table, "'twice' is collinear with 'x'");
  expect_error({"describe", "-", "--columns", "a"}, table, "Name a column that holds numbers");
  expect_error(anova("y ~ x + (1 | a)"), table, "are for regress", 2);
  expect_error({"describe"}, "", "Name a table", 2);
}

TEST(StatsAnova, FewWholeNumbersAreAFactorUnlessTheFormulaSaysOtherwise) {
  const auto role = [](const std::string& formula) {
    return stats_json({"anova", people, "--formula", formula})["variables"][0]["role"];
  };
  EXPECT_EQ(role("y ~ DOSE"), "factor");
  EXPECT_EQ(role("y ~ num(dose)"), "covariate");
  EXPECT_EQ(role("y ~ z"), "covariate");
  EXPECT_EQ(role("y ~ factor(z)"), "factor");
  EXPECT_THAT(run_stats({"anova", people, "--formula", "y ~ dose"}).out,
              testing::ContainsRegex("dose +factor +0, 5"));
}

TEST(StatsAnova, RowsLeftOutAreCountedAndTheirLevelsForgotten) {
  const json found =
      stats_json({"anova", "-", "--formula", "y ~ g"}, "y,g\n1,a\n2,a\n,c\n4,b\n6,b\n9,NA\n");
  EXPECT_EQ(found["rows_left_out"], 2);
  EXPECT_EQ(found["terms"][0]["df"], 1);
  EXPECT_THAT(found["notes"].dump(), HasSubstr("Left out 2 of 6 rows: 1 lacks y and 1 lacks g."));
}

TEST(StatsAnova, RepeatedDesignsRefuseBrokenSubjects) {
  expect_error(mixed, repeated + "s6,a,pre,2\n", "id 's6' has no value for time = post");
  expect_error(mixed, repeated + "s6,a,pre,2\ns6,a,post,\n", "--drop-incomplete");
  expect_error(mixed, repeated + "s1,b,pre,2\n", "id 's1' is in two groups of 'group'");
  expect_error({"anova", "-", "--within", "time", "--measures", "a,b"}, "a,b\n1,2\n3,\n4,7\n",
               "row '2' has no value for time = b");
  const json dropped = stats_json(with(mixed, {"--drop-incomplete"}), repeated + "s6,a,pre,2\n");
  EXPECT_EQ(dropped["terms"], stats_json(mixed, repeated)["terms"]);
  EXPECT_EQ(dropped["rows_left_out"], 1);
  EXPECT_EQ(dropped["subjects_left_out"], json({"s6"}));
}

TEST(StatsAnova, RepeatedRowsAreAveragedAndThatIsSaid) {
  const json found = stats_json(mixed, repeated + "s1,a,pre,0\ns1,a,pre,2\n");
  EXPECT_EQ(found["terms"], stats_json(mixed, repeated)["terms"]);
  EXPECT_THAT(found["notes"].dump(), HasSubstr("Averaged repeated rows in 1 of 10 cells"));
}

TEST(StatsAnova, SaysWhenRowsOfOneSubjectCountAsSeveral) {
  const std::string table = "participant_id,g,y\n1,a,1\n2,a,3\n3,b,4\n4,b,7\n";
  const Arguments anova = {"anova", "-", "--formula", "y ~ g"};
  EXPECT_THAT(stats_json(with(anova, {"--id", "participant_id"}), table)["notes"],
              testing::IsEmpty());
  EXPECT_THAT(stats_json(anova, table + "2,b,5\n")["notes"].dump(),
              HasSubstr("'2' has several rows"));
}

TEST(StatsTTest, PairsALongTableByIdNotByOrder) {
  const json found =
      stats_json({"t-test", "-", "--column", "y", "--by", "time", "--paired", "--id", "id"},
                 "id,time,y\nb,2,5\na,1,1\nc,1,4\nb,1,2\nc,2,5\na,2,3\n");
  // The differences are -2, -3 and -1.
  EXPECT_NEAR(found["t"], -2 * std::sqrt(3), 1e-13);
}

TEST(StatsSteiger, ATableGivesWhatItsCorrelationsDo) {
  const json pairs = stats_json({"correlate", people, "--columns", "x,y,z,age"})["pairs"];
  Arguments values = {"steiger", "--n", pairs[0]["n"].dump()};
  std::size_t k = 0;
  for (const char* name : {"--r12", "--r13", "--r14", "--r23", "--r24", "--r34"})
    values = with(values, {name, pairs[k++]["r"].dump()});
  EXPECT_EQ(stats_json({"steiger", people, "--columns", "x,y,z,age"})["z"],
            stats_json(values)["z"]);
  const json women =
      stats_json({"correlate", people, "--x", "x", "--y", "y", "--where", "sex = f"});
  const json men = stats_json({"correlate", people, "--x", "x", "--y", "y", "--where", "sex = m"});
  EXPECT_EQ(stats_json({"steiger", people, "--columns", "x,y", "--by", "sex"})["z"],
            stats_json({"steiger", "--r12", women["r"].dump(), "--n", women["n"].dump(), "--r34",
                        men["r"].dump(), "--n34", men["n"].dump()})["z"]);
}

TEST(StatsChiSquare, WeightsStandForRows) {
  EXPECT_EQ(stats_json({"chi-square", "-", "--x", "side", "--count-column", "n"},
                       "side,n\nacross,20\nwithin,30\nacross,30\n")["statistic"],
            5.0);
}

TEST(StatsDescribe, FindsOutliersInScoresAndSavesTheRest) {
  ScratchFolder folder;
  const std::string table = folder.write("in.csv",
                                         "id;g;rt;acc\n001;;1;1\n002;a;400;0,8\n003;a;510;1\n004;a;"
                                         "490;1\n005;a;450;0,5\n006;a;500;0\n");
  const Arguments describe = {"describe",
                              table,
                              "--id",
                              "id",
                              "--by",
                              "g",
                              "--rt",
                              "rt",
                              "--accuracy",
                              "acc",
                              "--outliers",
                              "1.4",
                              "--drop-outliers",
                              "--save"};
  const json found = stats_json(with(describe, {folder / "kept.tsv"}));
  EXPECT_EQ(found["columns"][0]["mean"], 500);
  EXPECT_EQ(found["columns"][0]["missing"], 1);
  EXPECT_EQ(found["rows_left_out"], 2);
  ASSERT_EQ(found["outliers"].size(), 1U);
  EXPECT_EQ(found["outliers"][0]["id"], "005");
  EXPECT_EQ(file_text(folder / "kept.tsv"),
            "id\tg\trt\tacc\ties\n002\ta\t400\t0."
            "8\t500\n003\ta\t510\t1\t510\n004\ta\t490\t1\t490\n006\ta\t500\t0\tn/a\n");
  expect_error(with(describe, {table}), "", "is an input", 2);
}

TEST(StatsDescribe, ATrialWithNoResponseLowersTheAccuracy) {
  const std::string trials = "id,rt,correct\na,500,1\na,,0\nb,300,1\na,700,1\na,90,0\n";
  const json found =
      stats_json({"describe", "-", "--rt", "rt", "--correct", "correct", "--by", "id"}, trials);
  EXPECT_EQ(found["efficiency"][0]["ies"], 1200);
  EXPECT_EQ(found["efficiency"][1]["ies"], 300);
  expect_error({"describe", "-", "--rt", "rt", "--accuracy", "correct"}, trials, "--correct", 2);
}

TEST(StatsDescribe, TakesAnswersAsWordsAndSavesOnlyTsv) {
  const Arguments trials = {"describe", "-", "--rt", "rt", "--correct", "answer"};
  const std::string words = "rt,answer\n500,Correct\n90,incorrect\n";
  EXPECT_EQ(stats_json(trials, words)["efficiency"][0]["ies"], 1000);
  const ScratchFolder folder;
  expect_error(with(trials, {"--save", folder / "kept.xlsx"}), words, "must end in .tsv", 2);
}

TEST(StatsCommands, SuggestTheNearestName) {
  expect_error({"ttest"}, "", "Did you mean t-test?", 2);
  expect_error({"describe", "-", "--colums", "y"}, repeated, "Did you mean --columns?", 2);
}

TEST(StatsTables, AListWithoutInIsRefused) {
  for (const char* condition : {"group != a,b", "y != 1,002,003"})
    expect_error({"describe", "-", "--where", condition}, repeated, "COLUMN in (A, B)");
  expect_error({"describe", "-", "--where", "group != a or b"}, repeated, "no column 'b'");
}

TEST(StatsTables, NoneIsALevel) {
  const std::string doses = "dose,y\nNone,1\nNone,2\nlow,3\nlow,5\nhigh,4\nhigh,7\n";
  const Arguments test = {"anova", "-", "--formula", "y ~ dose"};
  EXPECT_THAT(run_stats(test, doses).out, HasSubstr("F(2, 3)"));
  EXPECT_THAT(run_stats(with(test, {"--missing-value", "None"}), doses).out, HasSubstr("F(1, 2)"));
}

TEST(StatsTables, AFormulaComputesItsTermsAndSkipsRowNames) {
  // log(y + 1) is 1 + 2 a / b, but for the rounding of y.
  const std::string rows =
      ",y,a,b\n1,19.0855,1,1\n2,6.3891,1,2\n3,147.4132,4,2\n4,53.5982,3,2\n5,1.7183,0,5\n";
  const auto fit =
      stats_json({"regress", "-", "--formula", "log(y + 1) ~ I(a / b)"}, rows)["coefficients"];
  EXPECT_EQ(fit[1]["term"], "I(a / b)");
  EXPECT_NEAR(fit[1]["estimate"], 2, 1e-4);
  EXPECT_EQ(stats_json({"regress", "-", "--formula", "log(y) ~ ."}, rows)["coefficients"].size(),
            3U);
  expect_error({"regress", "-", "--formula", "y ~ poly(a, 2)"}, rows,
               "'poly' is not a known function");
}

TEST(StatsTables, RowsOfOnePersonAreNoticedUnderAnyUsualName) {
  for (const std::string name : {"Subject", "subj_id", "ID", "eid"}) {
    EXPECT_THAT(run_stats({"t-test", "-", "--column", "y"}, name + ",y\n1,2\n1,3\n2,5\n").out,
                HasSubstr("several rows"));
  }
}

std::size_t count_in_plot(const Arguments& arguments, const std::string& input,
                          const std::string& part) {
  const ScratchFolder folder;
  const Outcome outcome = run_stats(with(arguments, {"--plot", folder / "p.svg"}), input);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const std::string svg = file_text(folder / "p.svg");
  std::size_t count = 0;
  for (std::size_t at = 0; (at = svg.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST(StatsCommands, BoxesShowEveryValueAndEachColumnHasItsOwnScale) {
  const std::string table = "y,z,g\n1,1,a\n2,2,a\n3,3,a\n4,4,a\n50,5,a\n2,6,b\n3,7,b\n";
  EXPECT_EQ(count_in_plot({"t-test", "-", "--column", "y", "--by", "g"}, table, "<circle"), 7U);
  EXPECT_EQ(count_in_plot({"describe", "-", "--by", "g"}, table, "<circle"), 14U);
  EXPECT_EQ(count_in_plot({"describe", "-"}, table, "aria-label='Count against"), 2U);
}

TEST(StatsCommands, SayWhenRowsOfOneSubjectCountAsSeveral) {
  expect_error({"chi-square", long_table, "--x", "group", "--id", "id"}, "", "several rows", 2);
  expect_error({"steiger", "-", "--columns", "a,b,c", "--id", "id"},
               "id,a,b,c\n1,1,2,4\n1,2,1,3\n2,5,3,1\n3,3,7,2\n4,4,4,9\n", "several rows", 2);
}

TEST(StatsAnova, ContrastsNameAFactorAsTheFormulaDoes) {
  const json found =
      stats_json({"anova", people, "--formula", "y ~ factor(dose)", "--contrasts", "factor(dose)"});
  EXPECT_EQ(found["contrasts"].size(), 3U);
}

TEST(StatsCommands, NamesStayTextInAPlot) {
  const ScratchFolder folder;
  const Outcome outcome =
      run_stats({"t-test", "-", "--column", "y", "--by", "g", "--plot", folder / "p.svg"},
                "y,g\n1,<script>\n2,<script>\n4,a&b\n7,a&b\n");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(file_text(folder / "p.svg"),
              testing::AllOf(HasSubstr("script"), Not(HasSubstr("<script"))));
}

}  // namespace
}  // namespace numerus::test
