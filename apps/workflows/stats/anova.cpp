#include "numerus/stats/anova.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include <fmt/format.h>

#include "common/plot.hpp"
#include "common/progress.hpp"
#include "common/text.hpp"
#include "numerus/stats/contrasts.hpp"
#include "numerus/tables/text.hpp"
#include "workflows/stats/figures.hpp"
#include "workflows/stats/repeated_data.hpp"

namespace numerus::app {
namespace {

constexpr std::size_t most_clauses = 15;

struct AnovaCommand : StatsOptions {
  std::string formula;
  RepeatedOptions repeated;
  stats::AnovaOptions test;
  std::vector<std::string> contrasts;
  stats::Adjustment adjustment = stats::Adjustment::tukey;
};

struct Analysis {
  std::string response_name;
  std::vector<stats::Variable> between;
  std::vector<stats::Variable> within;
  stats::AnovaResult result;
  std::function<std::string()> draw_fit = {};  ///< For a model with no factor.

  [[nodiscard]] std::vector<std::string> factor_names() const {
    std::vector<std::string> names;
    for (const auto* variables : {&within, &between}) {
      for (const stats::Variable& variable : *variables) {
        if (variable.is_factor()) names.push_back(variable.name);
      }
    }
    return names;
  }
};

/// Type III tests a factor where the covariates that it interacts with are zero.
void note_uncentered(const stats::Formula& formula, const Analysis& analysis, Findings& findings) {
  using Transform = stats::FormulaVariable::Transform;
  for (std::size_t j = 0; j < formula.variables.size(); ++j) {
    const stats::FormulaVariable& variable = formula.variables[j];
    const bool is_covariate = std::ranges::any_of(analysis.between, [&](auto& used) {
      return !used.is_factor() && tables::equal_ignoring_case(used.name, variable.name);
    });
    const bool interacts =
        !analysis.within.empty() || std::ranges::any_of(formula.terms, [&](auto& term) {
          return term.size() > 1 && std::ranges::binary_search(term, j);
        });
    if (!is_covariate || !interacts || variable.transform == Transform::center ||
        variable.transform == Transform::scale)
      continue;
    findings.notes.push_back(
        fmt::format("Type III tests the effects that interact with {0} at {0} = 0. "
                    "Write center({1}) to test them at its mean.",
                    variable.name, variable.column));
  }
}

Analysis run_anova(const AnovaCommand& options, StatsInput& input, Findings& findings) {
  const bool repeated = !options.repeated.within.empty();
  if (!repeated) input.check_one_row_each(findings, "For a repeated design, add --within.");
  if (options.formula.empty() && options.repeated.measures.empty())
    throw UsageError("--formula is required.");
  const stats::Formula formula = read_formula(
      options.formula.empty() ? "score ~ 1" : options.formula, input.table(), input.id_column());
  stats::AnovaOptions settings = options.test;
  settings.threads = options.table.threads;
  std::optional<ProgressLine> progress;
  const auto with_progress = [&]() -> const stats::AnovaOptions& {
    if (settings.permutations.count > 0)
      settings.permutations.progress = progress.emplace("Permutations").callback();
    return settings;
  };
  Analysis analysis;
  if (repeated) {
    const RepeatedModel data = read_repeated(input, formula, options.repeated, findings);
    analysis = {data.response_name, data.model.variables, data.within,
                stats::repeated_anova(data.measures, data.within, data.predictors, data.model,
                                      with_progress())};
  } else {
    const auto data =
        std::make_shared<const ModelData>(read_model(input.table(), formula, Use::anova_rule));
    data->columns.report_rows(findings);
    analysis = {data->response_name(),
                data->model.variables,
                {},
                stats::anova(data->response(), data->predictors(), data->model, with_progress()),
                [data] {
                  return fit_svg(data->response(), data->predictors(), data->model,
                                 data->response_name(), "");
                }};
  }
  if (settings.type == stats::SumOfSquares::type3) note_uncentered(formula, analysis, findings);
  return analysis;
}

Section terms_of(const Analysis& analysis, bool permuted) {
  const bool repeated = !analysis.within.empty();
  Section section{"terms", "", {}, stats::coefficient_limit};
  for (const stats::AnovaTerm& term : analysis.result.terms) {
    Record& record = section.records.emplace_back()
                         .text("term", "Term", term.name)
                         .real("ss", "SS", term.ss)
                         .count("df", "df", term.df)
                         .real("error_ss", repeated ? "Error SS" : "", term.error_ss)
                         .count("error_df", repeated ? "Error df" : "", term.error_df)
                         .ratio("f", "F", term.f)
                         .p("p", "p", term.p);
    if (permuted) record.p("p_permutation", "p (permutation)", term.p_permutation);
    record.ratio("partial_eta2", "Partial η²", term.partial_eta2)
        .ratio("generalized_eta2", repeated ? "Generalized η²" : "", term.generalized_eta2)
        .ratio("eta2", repeated ? "" : "η²", term.eta2)
        .ratio("partial_omega2", repeated ? "" : "Partial ω²", term.partial_omega2);
    if (!term.sphericity) continue;
    record.ratio("mauchly_w", "", term.sphericity->mauchly_w)
        .p("mauchly_p", "", term.sphericity->mauchly_p)
        .ratio("epsilon_gg", "", term.sphericity->greenhouse_geisser)
        .p("p_gg", "", term.sphericity->p_greenhouse_geisser)
        .ratio("epsilon_hf", "", term.sphericity->huynh_feldt)
        .p("p_hf", "", term.sphericity->p_huynh_feldt);
  }
  if (!repeated) {
    section.records.emplace_back()
        .text("", "Term", "Residuals")
        .real("", "SS", analysis.result.residual_ss)
        .count("", "df", analysis.result.residual_df);
  }
  return section;
}

Section sphericity_of(const stats::AnovaResult& result) {
  Section section{"", "Sphericity, with the corrections of Greenhouse-Geisser and Huynh-Feldt"};
  for (const stats::AnovaTerm& term : result.terms) {
    if (!term.sphericity) continue;
    section.records.emplace_back()
        .text("", "Term", term.name)
        .ratio("", "Mauchly's W", term.sphericity->mauchly_w)
        .p("", "p", term.sphericity->mauchly_p)
        .ratio("", "ε (GG)", term.sphericity->greenhouse_geisser)
        .p("", "p (GG)", term.sphericity->p_greenhouse_geisser)
        .ratio("", "ε (HF)", term.sphericity->huynh_feldt)
        .p("", "p (HF)", term.sphericity->p_huynh_feldt);
  }
  return section;
}

/// The factors in text such as "group:time", as the model spells them.
std::vector<std::string> named_factors(const std::string& text, const Analysis& analysis) {
  const std::vector<std::string> known = analysis.factor_names();
  std::vector<std::string> names;
  for (std::size_t at = 0, end = 0; at <= text.size(); at = end + 1) {
    end = std::min(text.find_first_of(":*", at), text.size());
    std::string wanted = text.substr(at, end - at);
    wanted.erase(0, wanted.find_first_not_of(" `"));
    wanted.erase(wanted.find_last_not_of(" `") + 1);
    if (wanted.starts_with("factor(")) wanted = wanted.substr(7, wanted.size() - 8);
    const auto found = std::ranges::find_if(
        known, [&](auto& name) { return tables::equal_ignoring_case(name, wanted); });
    if (found == known.end()) {
      const std::optional<std::string> nearest = tables::nearest_name(wanted, known);
      throw InputError({.place = "--contrasts",
                        .cause = fmt::format("'{}' is not a factor of the model", wanted),
                        .remedy = nearest ? fmt::format("Did you mean '{}'?", *nearest)
                                  : known.empty()
                                      ? "The model has none."
                                      : fmt::format("Its factors are {}.", listed(known))});
    }
    names.push_back(*found);
  }
  return names;
}

/// Adds the means and their comparisons for text such as "time|group". Returns the factors.
std::vector<std::string> add_contrasts(const std::string& text, const AnovaCommand& options,
                                       const Analysis& analysis, Section& means, Section& contrasts,
                                       Findings& findings) {
  const std::size_t bar = text.find('|');
  std::vector<std::string> factors = named_factors(text.substr(0, bar), analysis);
  stats::ContrastOptions settings{
      {}, options.adjustment, options.confidence, options.table.threads};
  if (bar != std::string::npos) settings.by = named_factors(text.substr(bar + 1), analysis);
  const std::string name =
      joined(factors, ":") + (settings.by.empty() ? "" : " | ") + joined(settings.by, ":");
  std::vector<std::string> clauses;
  for (const stats::Contrast& c : stats::compare_means(analysis.result, factors, settings)) {
    const std::string pair = fmt::format("{} - {}", joined(c.first, " "), joined(c.second, " "));
    contrasts.records.emplace_back()
        .text("factors", "Factors", name)
        .texts("by", "Within", c.by)
        .text("contrast", "Contrast", pair)
        .texts("first", "", c.first)
        .texts("second", "", c.second)
        .real("estimate", "Estimate", c.estimate)
        .real("se", "SE", c.se)
        .interval("", options.confidence, c.interval)
        .ratio("t", "t", c.t)
        .count("df", "df", c.df)
        .p("p", "p", c.p)
        .p("p_unadjusted", "", c.p_unadjusted);
    clauses.push_back(
        fmt::format("{}{} = {}, t({}) = {}, {}",
                    c.by.empty() ? "" : fmt::format("for {}, ", cell_text(settings.by, c.by)), pair,
                    number(c.estimate), df_text(c.df), fixed(c.t, 2), p_clause(c.p)));
  }
  if (clauses.size() <= most_clauses) {
    findings.sentence += fmt::format(" Contrasts of {} with {} gave {}.", joined(factors, " × "),
                                     adjustment_text(options.adjustment), joined(clauses, "; "));
  }
  factors.insert(factors.end(), settings.by.begin(), settings.by.end());
  for (const stats::MarginalMean& mean :
       stats::marginal_means(analysis.result, factors, options.confidence)) {
    means.records.emplace_back()
        .text("factors", "Factors", joined(factors, ":"))
        .texts("levels", "Levels", mean.levels)
        .real("mean", "Mean", mean.mean)
        .real("se", "SE", mean.se)
        .interval("", options.confidence, mean.interval);
  }
  return factors;
}

std::string type_text(stats::SumOfSquares type) {
  return std::string(static_cast<std::size_t>(type), 'I');
}

std::string design_text(const Analysis& analysis) {
  const bool covariates = !std::ranges::all_of(analysis.between, &stats::Variable::is_factor);
  const char* design = analysis.within.empty()    ? ""
                       : analysis.between.empty() ? "repeated-measures "
                                                  : "mixed ";
  return fmt::format("{}{}", design, covariates ? "ANCOVA" : "ANOVA");
}

std::string anova_sentence(const Analysis& analysis, const stats::AnovaOptions& settings) {
  std::vector<std::string> clauses;
  bool corrected = false;
  for (const stats::AnovaTerm& term : analysis.result.terms) {
    if (clauses.size() == most_clauses) {
      clauses.emplace_back("...");
      break;
    }
    corrected |= term.sphericity.has_value();
    const double epsilon = term.sphericity ? term.sphericity->greenhouse_geisser : 1;
    std::string name = term.name;
    for (std::size_t at = 0; (at = name.find(':', at)) != std::string::npos;)
      name.replace(at, 1, " × ");
    clauses.push_back(
        fmt::format("for {}, F({}, {}) = {}, {}{}, partial η² = {}", name,
                    df_text(epsilon * term.df), df_text(epsilon * term.error_df), fixed(term.f, 2),
                    p_clause(term.sphericity ? term.sphericity->p_greenhouse_geisser : term.p),
                    std::isnan(term.p_permutation)
                        ? ""
                        : fmt::format(" (permutation {})", p_clause(term.p_permutation)),
                    fixed(term.partial_eta2, 3)));
  }
  return fmt::format("{} {} of {} (n = {}, type {} sums of squares{}) gave, {}.",
                     analysis.within.empty() ? "An" : "A", design_text(analysis),
                     analysis.response_name, grouped(analysis.result.n), type_text(settings.type),
                     corrected ? ", Greenhouse-Geisser correction" : "", joined(clauses, "; "));
}

/// The first factor runs along the axis, with a line for each combination of the others.
std::string means_svg(const Analysis& analysis, std::vector<std::string> factors,
                      double confidence) {
  std::rotate(factors.begin(), factors.begin() + 1, factors.end());
  const std::vector<stats::MarginalMean> means =
      stats::marginal_means(analysis.result, factors, confidence);
  Axis axis{.label = factors.back()};
  for (const stats::MarginalMean& mean : stats::marginal_means(analysis.result, {factors.back()})) {
    axis.categories.push_back(mean.levels[0]);
  }
  const std::size_t levels = axis.categories.size();
  const std::size_t lines = means.size() / levels;
  Plot plot(axis, {.label = analysis.response_name});
  for (std::size_t line = 0; line < lines; ++line) {
    std::vector<double> x;
    std::vector<double> y;
    std::vector<double> low;
    std::vector<double> high;
    for (std::size_t level = 0; level < levels; ++level) {
      const stats::MarginalMean& mean = means[line * levels + level];
      x.push_back(level + 0.3 * ((line + 0.5) / lines - 0.5));
      y.push_back(mean.mean);
      low.push_back(mean.interval.low);
      high.push_back(mean.interval.high);
    }
    const std::string label =
        cell_text({factors.begin(), factors.end() - 1}, means[line * levels].levels);
    const std::string color = color::series(line);
    if (lines > 1 || !analysis.within.empty()) plot.line(x, y, {.color = color});
    plot.error_bars(x, low, high, {.color = color}).points(x, y, {label, color, false, 1.5});
  }
  return plot.note(fmt::format("Marginal means with {:g}% CIs", 100 * confidence)).svg();
}

Findings analyze_anova(const AnovaCommand& options, StatsInput& input) {
  Findings findings;
  const Analysis analysis = run_anova(options, input, findings);
  const stats::AnovaResult& result = analysis.result;
  findings.title = fmt::format("Type {} {} of {}: {}", type_text(options.test.type),
                               design_text(analysis), analysis.response_name,
                               counted(result.n, analysis.within.empty() ? "row" : "subject"));
  findings.sections = {variables_section(analysis.between, analysis.within),
                       terms_of(analysis, options.test.permutations.count > 0),
                       sphericity_of(result)};
  findings.summary.count("n", "", result.n)
      .count("type", "", static_cast<int>(options.test.type))
      .real("residual_ss", "", result.residual_ss)
      .count("residual_df", "", result.residual_df)
      .count("permutations", "", options.test.permutations.count);
  findings.sentence = anova_sentence(analysis, options.test);

  std::vector<std::string> drawn = analysis.factor_names();
  if (drawn.size() > 2) drawn.resize(2);
  if (!options.contrasts.empty()) {
    Section means{"means", "Marginal means"};
    Section contrasts{"contrasts", "Contrasts, with " + adjustment_text(options.adjustment)};
    for (const std::string& text : options.contrasts)
      drawn = add_contrasts(text, options, analysis, means, contrasts, findings);
    findings.sections.insert(findings.sections.end(), {means, contrasts});
    findings.summary.text("adjust", "", adjustment_word(options.adjustment));
  }
  findings.draw = [analysis, drawn, &options] {
    return drawn.empty() ? analysis.draw_fit() : means_svg(analysis, drawn, options.confidence);
  };
  return findings;
}

}  // namespace

void add_anova(Command& parent) {
  using stats::Adjustment;
  using stats::SumOfSquares;
  Command& command =
      parent.subcommand("anova", "Analysis of variance and covariance, between or within subjects");
  auto& options = command.make<AnovaCommand>();
  command
      .option("--formula", options.formula,
              fmt::format("As in R. Text, or at most {} distinct whole numbers, is a factor; "
                          "factor(x) and num(x) override",
                          stats::factor_level_limit))
      .value_name("'Y ~ A * B'");
  command.choice("--type", options.test.type,
                 {{"1", SumOfSquares::type1},
                  {"2", SumOfSquares::type2},
                  {"3", SumOfSquares::type3},
                  {"I", SumOfSquares::type1},
                  {"II", SumOfSquares::type2},
                  {"III", SumOfSquares::type3}},
                 "The type of the sums of squares");
  command
      .option("--contrasts", options.contrasts,
              "Compare all pairs of means: of A, of A:B, or of 'A|B', which is A within each B")
      .commas()
      .value_name("FACTORS");
  add_adjust(command, options.adjustment,
             {Adjustment::tukey, Adjustment::holm, Adjustment::fdr, Adjustment::bonferroni,
              Adjustment::none},
             "The correction of the contrasts");
  add_permutations(command, options.test.permutations);
  add_confidence(command, options);
  command.heading("Repeated measures");
  command
      .option("--within", options.repeated.within, "Factors that vary within the subjects of --id")
      .commas()
      .value_name("COLUMN");
  command
      .option("--measures", options.repeated.measures,
              "The columns of a wide table. --within then names the factor, or gives several as "
              "time=pre/post,load=low/high")
      .commas()
      .value_name("COLUMN")
      .needs("--within");
  command
      .flag("--drop-incomplete", options.repeated.drop_incomplete,
            "Leave out a subject who lacks a measure")
      .needs("--within");
  command.example(
      "numerus stats anova scores.csv --formula 'math ~ group * sex' --contrasts 'sex|group'");
  command.example("numerus stats anova long.csv --formula 'y ~ group' --within time --id id");
  command.example(
      "numerus stats anova wide.csv --formula 'y ~ group' --within time --measures pre,post");
  finish_stats_command(command, options,
                       "the marginal means of the first two factors, or of the last contrasts",
                       [&options](StatsInput& input) { return analyze_anova(options, input); });
}

}  // namespace numerus::app
