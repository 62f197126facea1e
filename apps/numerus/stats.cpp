// numerus stats
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "commands.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"
#include "report/analyses.hpp"

namespace numerus::app {
namespace {

struct TestHelp {
  const char* name;
  const char* summary;
  std::string plot;  ///< What its figure shows.
  std::vector<std::string> examples;
};

template <class Found, class Options>
void add_test(Command& stats, Found (*test)(analysis::TableInput, const Options&),
              const TestHelp& help) {
  if (!stats.only.empty() && stats.only != help.name) return;
  Command& command = stats.subcommand(help.name, help.summary);
  auto& options = command.make<Options>();
  auto& source = command.make<analysis::TableSource>();
  auto& json = command.make<bool>();
  auto& plot = command.make<std::filesystem::path>();
  declare(command, options);
  declare_files(command, source);
  analysis::declare_reading(command, source.table).marks(source.id_is_named);
  command.heading("Output");
  add_json(command, json);
  command.option("plot", plot, "Draw " + help.plot, "FILE.svg");
  add_threads(command, source.table.threads);
  for (const std::string& example : help.examples) command.example(example);
  command.on_run([&, test](const Invocation& invocation) {
    if (!plot.empty() && !tables::equal_ignoring_case(plot.extension().string(), ".svg"))
      throw UsageError("[[plot]] writes SVG, so the name must end in .svg.");
    source.protect_from(plot);
    options.detail =
        json || Capture::current != nullptr ? analysis::Detail::json : analysis::Detail::text;
    std::optional<ProgressLine> progress;
    if (invocation.given("permutations"))
      options.progress = progress.emplace("Permutations").callback();
    const auto found = std::make_shared<const Found>(test(source, options));
    progress.reset();
    if (!plot.empty()) tables::write_file(plot, figure_svg(*found));
    if (Capture::current != nullptr)
      Capture::current->figure = [found] { return figure_svg(*found); };
    Output(invocation, {.json = json}, {}).publish(*found);
  });
}

}  // namespace

void add_stats(Command& parent) {
  Command& stats = parent.subcommand("stats", "Describe and test the columns of a table");
  add_test(stats, analysis::describe,
           {"describe",
            "Means, spreads, outliers and inverse efficiency",
            "a histogram of each column, or a box for each group",
            {"numerus stats describe scores.csv --columns weber,age --by group",
             "numerus stats describe scores.csv --rt rt --accuracy accuracy --outliers 3 "
             "--drop-outliers "
             "--save kept.tsv",
             "numerus stats describe trials.csv --rt rt --correct correct --by subject"}});
  add_test(stats, analysis::aggregate,
           {"aggregate",
            "Sum up trials as a row for each subject and condition",
            "a histogram of each column of the result",
            {"numerus stats aggregate trials.csv --by subject,condition --columns correct,rt --out "
             "means.tsv",
             "numerus stats aggregate trials.csv --by subject --wide condition --columns rt "
             "--statistic median"}});
  add_test(stats, analysis::jarque_bera,
           {"jarque-bera",
            "Test whether a column is normally distributed",
            "a normal Q-Q plot",
            {"numerus stats jarque-bera scores.csv --column weber"}});
  add_test(stats, analysis::correlate,
           {"correlate",
            "Pearson, Spearman, Kendall and partial correlations",
            "a scatter plot, or a map of several correlations",
            {"numerus stats correlate scores.csv --x weber --y math --confounds age",
             "numerus stats correlate scores.csv --columns weber,math,story --adjust fdr"}});
  add_test(stats, analysis::steiger,
           {"steiger",
            "Test whether two correlations differ",
            "both correlations and their difference, with intervals",
            {"numerus stats steiger --r12 0.3 --r13 0.4 --r23 0.5 --n 100",
             "numerus stats steiger --r12 0.3 --n 100 --r34 0.5 --n34 80",
             "numerus stats steiger scores.csv --columns strength,math,story"}});
  add_test(stats, analysis::t_test,
           {"t-test",
            "Compare one mean with a value, or two means",
            "the samples",
            {"numerus stats t-test scores.csv --column weber --by group",
             "numerus stats t-test scores.csv --x before --y after --paired",
             "numerus stats t-test scores.csv --column accuracy --mu 0.5"}});
  add_test(stats, analysis::rank_test,
           {"rank-test",
            "Mann-Whitney, Wilcoxon, Kruskal-Wallis and Friedman tests",
            "the samples",
            {"numerus stats rank-test scores.csv --column weber --by group",
             "numerus stats rank-test scores.csv --x before --y after --paired",
             "numerus stats rank-test long.csv --column y --by time --paired --id id"}});
  add_test(stats, analysis::reliability,
           {"reliability",
            "Cronbach's alpha, intraclass correlations and split-half reliability",
            "two items against each other, or a box for each of several",
            {"numerus stats reliability wide.csv --columns pre_low,pre_high,post_low,post_high",
             "numerus stats reliability long.csv --column y --by time --id id"}});
  add_test(stats, analysis::chi_square,
           {"chi-square",
            "Test counts: independence, goodness of fit, McNemar's and the binomial test",
            "the observed and expected counts",
            {"numerus stats chi-square scores.csv --x group --y sex",
             "numerus stats chi-square --counts 50,30",
             "numerus stats chi-square --counts 12,5,7,16 --rows 2"}});
  add_test(stats, analysis::regress,
           {"regress",
            "Linear, logistic, Poisson and mixed models",
            "the fitted lines, or observed against fitted values",
            {"numerus stats regress scores.csv --formula 'math ~ weber + age + group'",
             "numerus stats regress trials.csv --formula 'log(rt) ~ left + I(left^2)'",
             "numerus stats regress trials.csv --formula 'correct ~ contrast + (1 | subject)' "
             "--family binomial"}});
  add_test(
      stats, analysis::anova,
      {"anova",
       "Analysis of variance and covariance, between or within subjects",
       "the marginal means of the first two factors, or of the last contrasts",
       {"numerus stats anova scores.csv --formula 'math ~ group * sex' --contrasts 'sex|group'",
        "numerus stats anova long.csv --formula 'y ~ group' --within time --id id",
        "numerus stats anova wide.csv --formula 'y ~ group' --within time --measures pre,post"}});
}

}  // namespace numerus::app
