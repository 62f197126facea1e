#include "numerus/stats/correlate.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>

#include <fmt/format.h>

#include "common/plot.hpp"
#include "common/progress.hpp"
#include "common/text.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/stats/ranks.hpp"
#include "numerus/stats/regression.hpp"
#include "workflows/stats/columns.hpp"
#include "workflows/stats/commands.hpp"
#include "workflows/stats/figures.hpp"

namespace numerus::app {
namespace {

constexpr std::size_t most_pairs = 1'000'000;

struct CorrelateCommand : StatsOptions {
  std::vector<std::string> x;
  std::vector<std::string> y;
  std::vector<std::string> columns;
  std::vector<std::string> confounds;
  stats::CorrelateOptions test;
};

struct Correlations {
  Columns columns;  ///< The data, then the confounds.
  stats::ColumnPairs pairs;
  stats::CorrelateOptions options;
  std::vector<stats::CorrelationTest> tests;

  [[nodiscard]] bool is_ranked() const { return options.method == stats::Correlation::spearman; }
  [[nodiscard]] arma::mat confounds() const {
    return columns.columns(options.names.size(), options.confounds.size());
  }
};

/// Fills `names` with each column once, and pairs them: each x with each y, or all with all.
stats::ColumnPairs choose_pairs(const CorrelateCommand& options, StatsInput& input,
                                const std::vector<std::string>& confounds,
                                std::vector<std::string>& names, Findings& findings) {
  const tables::Table& table = input.table();
  std::map<std::size_t, arma::uword> position_of;
  const auto positions = [&](const std::vector<std::string>& wanted) {
    std::vector<arma::uword> found;
    std::set<std::size_t> met;
    for (const std::string& each : wanted) {
      const std::size_t column = table.column(each);
      if (position_of.emplace(column, names.size()).second) names.push_back(table.name(column));
      if (met.insert(column).second) found.push_back(position_of[column]);
    }
    return found;
  };
  std::vector<std::string> all = options.columns;
  if (all.empty() && options.y.empty())
    all = numeric_columns(table, input.label_columns(), confounds, findings);
  const std::vector<arma::uword> xs = positions(options.x.empty() ? all : options.x);
  const std::vector<arma::uword> ys = positions(options.y.empty() ? all : options.y);
  if (xs.size() * ys.size() / (options.x.empty() ? 2 : 1) > most_pairs) {
    throw InputError(
        {.cause = fmt::format("these columns pass the limit of {} pairs", grouped(most_pairs))});
  }
  std::vector<bool> is_y(names.size());
  for (const arma::uword y : ys) is_y[y] = true;
  stats::ColumnPairs pairs;
  for (const arma::uword x : xs) {
    for (const arma::uword y : ys) {
      // The xs are numbered first, so a pair that is in both lists has come up once already.
      if (y > x || (y < x && !is_y[x])) pairs.emplace_back(x, y);
    }
  }
  if (pairs.empty()) throw UsageError("A correlation needs two different columns.");
  return pairs;
}

Correlations correlate_table(const CorrelateCommand& options, StatsInput& input,
                             Findings& findings) {
  std::vector<ColumnRequest> confounds;
  std::vector<std::string> confound_names;
  for (const std::string& name : options.confounds) {
    const bool forced = name.starts_with("factor(") && name.ends_with(')');
    confound_names.push_back(forced ? name.substr(7, name.size() - 8) : name);
    confounds.push_back({confound_names.back(), forced ? Use::factor : Use::by_content});
  }
  Correlations found{.options = options.test};
  std::vector<std::string>& names = found.options.names;
  found.pairs = choose_pairs(options, input, confound_names, names, findings);
  std::vector<ColumnRequest> requests = requests_for(names, Use::number, found.pairs.size() > 1);
  append(requests, confounds);
  found.columns = read_columns(input.table(), requests);
  found.options.confounds = found.columns.variables_at(names.size(), confounds.size());
  found.options.confidence = options.confidence;
  found.options.threads = options.table.threads;
  stats::CorrelateOptions running = found.options;
  std::optional<ProgressLine> progress;
  if (running.permutations.count > 0)
    running.permutations.progress = progress.emplace("Permutations").callback();
  found.tests = stats::correlate_columns(found.columns.columns(0, names.size()), found.pairs,
                                         found.confounds(), running);
  return found;
}

void add_pair(Record& record, const Correlations& found, std::size_t k, bool in_table) {
  const stats::CorrelationTest& test = found.tests[k];
  const auto heading = [&](const char* text) { return in_table ? text : ""; };
  record.text("x", heading("x"), found.options.names[found.pairs[k].first])
      .text("y", heading("y"), found.options.names[found.pairs[k].second])
      .count("n", "n", test.n)
      .ratio("r", "r", test.r)
      .ratio_interval("", found.options.confidence, test.interval)
      .ratio("t", "t", test.t)
      .count("df", "df", test.df)
      .p("p", "p", test.p);
  if (found.options.permutations.count > 0)
    record.p("p_permutation", "p (permutation)", test.p_permutation);
  record.p("p_adjusted", heading("p (adjusted)"), test.p_adjusted);
}

std::string result_text(const Correlations& found, const stats::CorrelationTest& test, double p) {
  const std::string interval =
      std::isnan(test.interval.low)
          ? ""
          : interval_text(found.options.confidence, test.interval, 2) + ", ";
  return fmt::format("{}({}) = {}, {}{}", found.is_ranked() ? "rho" : "r", df_text(test.df),
                     fixed(test.r, 2), interval, p_clause(p));
}

std::string correlation_sentence(const Correlations& found, const std::string& kind,
                                 const std::string& given) {
  const auto names_of = [&](std::size_t k) {
    return fmt::format("{} and {}", found.options.names[found.pairs[k].first],
                       found.options.names[found.pairs[k].second]);
  };
  const std::size_t permutations = found.options.permutations.count;
  if (found.tests.size() == 1) {
    const stats::CorrelationTest& test = found.tests[0];
    const std::string permuted = permutations == 0
                                     ? ""
                                     : fmt::format(" ({} by {})", p_clause(test.p_permutation),
                                                   counted(permutations, "permutation"));
    return fmt::format("The {} between {}{} was {}{}.", kind, names_of(0), given,
                       result_text(found, test, test.p), permuted);
  }
  const std::size_t significant =
      std::ranges::count_if(found.tests, [](auto& test) { return test.p_adjusted < 0.05; });
  const auto strongest =
      std::ranges::max_element(found.tests, {}, [](auto& test) { return std::abs(test.r); });
  return fmt::format("Of {}{}, {} had {}p < 0.05 with {}. The strongest was between {}, {}{}.",
                     counted(found.tests.size(), kind), given, grouped(significant),
                     permutations > 0 ? "a permutation " : "",
                     adjustment_text(found.options.adjustment),
                     names_of(strongest - found.tests.begin()),
                     result_text(found, *strongest, strongest->p_adjusted),
                     found.options.adjustment == stats::Adjustment::none ? "" : " (corrected)");
}

/// Draws what was correlated: the values or their ranks, less what the confounds explain.
std::string scatter_svg(const Correlations& found) {
  arma::mat values = found.columns.values;
  std::vector<std::string> labels = found.options.names;
  const bool partial = !found.options.confounds.empty();
  const std::string note = result_text(found, found.tests[0], found.tests[0].p);
  if (found.is_ranked() && !partial) {
    const arma::vec x = values.col(0);
    const arma::vec y = values.col(1);
    return Plot({.label = labels[0]}, {.label = labels[1]}).points(x, y).note(note).svg();
  }
  for (arma::uword j = 0; found.is_ranked() && j < values.n_cols; ++j) {
    if (!found.columns.variables[j].is_factor()) values.col(j) = stats::mid_ranks(values.col(j));
  }
  for (arma::uword j = 0; partial && j < 2; ++j) {
    const stats::Model model = stats::main_effects(found.options.confounds);
    const arma::mat confounds = values.tail_cols(values.n_cols - 2);
    values.col(j) -=
        stats::predict(stats::regress(values.col(j), confounds, model), confounds, model);
    labels[j] += found.is_ranked() ? " (residual rank)" : " (residual)";
  }
  return fit_svg(values.col(1), values.col(0), stats::main_effects({{labels[0]}}), labels[1], note);
}

std::string matrix_svg(const Correlations& found) {
  const std::vector<std::string>& names = found.options.names;
  arma::mat r(names.size(), names.size(), arma::fill::value(stats::undefined));
  r.diag().ones();
  arma::uword last_x = 0;
  arma::uword first_y = names.size();
  for (std::size_t k = 0; k < found.pairs.size(); ++k) {
    const auto [x, y] = found.pairs[k];
    r(x, y) = r(y, x) = found.tests[k].r;
    last_x = std::max(last_x, x);
    first_y = std::min(first_y, y);
  }
  const bool all_with_all = found.pairs.size() == names.size() * (names.size() - 1) / 2;
  if (all_with_all) std::tie(last_x, first_y) = std::pair{names.size() - 1, 0};
  const arma::mat shown = r(arma::span(0, last_x), arma::span(first_y, names.size() - 1));
  return heat_map_svg({.rows = shown.n_rows,
                       .columns = shown.n_cols,
                       .values = {shown.memptr(), shown.n_elem},
                       .x = {.categories = {names.begin() + first_y, names.end()}},
                       .y = {.categories = {names.begin(), names.begin() + last_x + 1}},
                       .scale = {.label = found.is_ranked() ? "rho" : "r", .low = -1, .high = 1},
                       .colors = ColorMap::diverging});
}

Findings analyze_correlations(const CorrelateCommand& options, StatsInput& input) {
  Findings findings;
  const auto found =
      std::make_shared<const Correlations>(correlate_table(options, input, findings));
  const bool one_pair = found->pairs.size() == 1;
  std::vector<std::string> confounds;
  for (const stats::Variable& confound : found->options.confounds) {
    confounds.push_back(confound.name);
    findings.notes.push_back(fmt::format(
        "The confound {} is {}.", confound.name,
        confound.is_factor() ? "a factor with " + counted(confound.levels.size(), "level")
                             : "a number"));
  }
  const std::string kind =
      fmt::format("{} {}correlation", found->is_ranked() ? "Spearman" : "Pearson",
                  confounds.empty() ? "" : "partial ");
  const std::string given = confounds.empty() ? "" : " given " + listed(confounds);
  findings.title = one_pair ? fmt::format("{} of {}{}", kind, listed(found->options.names), given)
                            : fmt::format("{}s{}, with {}", kind, given,
                                          adjustment_text(found->options.adjustment));
  if (one_pair) add_pair(findings.summary, *found, 0, false);
  findings.summary.text("method", "", found->is_ranked() ? "spearman" : "pearson")
      .texts("confounds", "", confounds)
      .text("adjust", "", adjustment_word(found->options.adjustment))
      .count("permutations", "", found->options.permutations.count);
  Section pairs{"pairs", "", std::vector<Record>(found->pairs.size()), one_pair ? 0U : 500U};
  const std::size_t worded =
      std::min(found->pairs.size(), options.output.json ? most_pairs : pairs.most_shown);
  require_memory(3500.0 * worded, "the results of " + counted(worded, "pair"));
  for (std::size_t k = 0; k < worded; ++k) add_pair(pairs.records[k], *found, k, true);
  findings.sections.push_back(std::move(pairs));
  found->columns.report_rows(findings);
  input.check_one_row_each(findings, "Keep one row each with --where.");
  const std::size_t most_missing = found->columns.values.n_rows -
                                   std::ranges::min(found->tests, {}, &stats::CorrelationTest::n).n;
  if (most_missing > 0) {
    findings.notes.push_back(
        fmt::format("Each pair leaves out the rows that lack one of its values: up to {} of {}.",
                    grouped(most_missing), counted(found->columns.values.n_rows, "row")));
  }
  findings.sentence = correlation_sentence(*found, kind, given);
  findings.draw = [found, one_pair] { return one_pair ? scatter_svg(*found) : matrix_svg(*found); };
  return findings;
}

}  // namespace

void add_correlate(Command& parent) {
  using stats::Adjustment;
  Command& command = parent.subcommand("correlate", "Pearson, Spearman and partial correlations");
  auto& options = command.make<CorrelateCommand>();
  command.option("--x", options.x, "Correlate each of these columns with each of --y")
      .commas()
      .value_name("COLUMN");
  command.option("--y", options.y, "The other side")
      .commas()
      .value_name("COLUMN")
      .needs("--x")
      .default_text("all that hold numbers");
  command.option("--columns", options.columns, "Instead, correlate all pairs of these")
      .commas()
      .value_name("COLUMN")
      .excludes("--x");
  command.choice(
      "--method", options.test.method,
      {{"pearson", stats::Correlation::pearson}, {"spearman", stats::Correlation::spearman}},
      "Correlate the values or their ranks");
  command
      .option("--confounds", options.confounds,
              "Hold these constant. Text, or factor(C), counts as groups")
      .commas()
      .value_name("COLUMN");
  add_adjust(command, options.test.adjustment,
             {Adjustment::holm, Adjustment::fdr, Adjustment::bonferroni, Adjustment::none},
             "The correction of p over several pairs");
  add_permutations(command, options.test.permutations);
  add_confidence(command, options.confidence);
  command.example("numerus stats correlate scores.csv --x weber --y math --confounds age");
  command.example("numerus stats correlate scores.csv --columns weber,math,story --adjust fdr");
  finish_stats_command(
      command, options, "a scatter plot, or a map of several correlations",
      [&options](StatsInput& input) { return analyze_correlations(options, input); });
}

}  // namespace numerus::app
