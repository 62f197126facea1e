#include "workflows/stats/anova.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include "common/progress.hpp"
#include "common/text.hpp"
#include "numerus/tables/text.hpp"
#include "workflows/stats/figures.hpp"

namespace numerus::app {
namespace {

/// Type III tests a factor where the covariates that it interacts with are zero.
void note_uncentered(const stats::Formula& formula, const AnovaAnalysis& analysis,
                     Findings& findings) {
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

AnovaAnalysis run_anova(const AnovaCommand& options, StatsInput& input, Findings& findings) {
  const bool repeated = !options.repeated.within.empty();
  if (!repeated) input.check_one_row_each(findings, "For a repeated design, add --within.");
  if (options.formula.empty() && options.repeated.measures.empty())
    throw UsageError("--formula is required.");
  const stats::Formula formula =
      read_formula(options.formula.empty() ? "score ~ 1" : options.formula, input);
  stats::AnovaOptions settings = options.test;
  settings.threads = options.table.threads;
  std::optional<ProgressLine> progress;
  const auto with_progress = [&]() -> const stats::AnovaOptions& {
    if (settings.permutations.count > 0)
      settings.permutations.progress = progress.emplace("Permutations").callback();
    return settings;
  };
  AnovaAnalysis analysis;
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

Section terms_of(const AnovaAnalysis& analysis, bool permuted) {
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

std::string type_text(stats::SumOfSquares type) {
  return std::string(static_cast<std::size_t>(type), 'I');
}

std::string design_text(const AnovaAnalysis& analysis) {
  const bool covariates = !std::ranges::all_of(analysis.between, &stats::Variable::is_factor);
  const char* design = analysis.within.empty()    ? ""
                       : analysis.between.empty() ? "repeated-measures "
                                                  : "mixed ";
  return fmt::format("{}{}", design, covariates ? "ANCOVA" : "ANOVA");
}

std::string anova_sentence(const AnovaAnalysis& analysis, const stats::AnovaOptions& settings) {
  std::vector<std::string> clauses;
  bool corrected = false;
  for (const stats::AnovaTerm& term : analysis.result.terms) {
    if (clauses.size() == most_clauses) {
      clauses.emplace_back("...");
      break;
    }
    corrected |= term.sphericity.has_value();
    const double epsilon = term.sphericity ? term.sphericity->greenhouse_geisser : 1;
    const std::string name = boost::replace_all_copy(term.name, ":", " × ");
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

Findings analyze_anova(const AnovaCommand& options, StatsInput& input) {
  Findings findings;
  const AnovaAnalysis analysis = run_anova(options, input, findings);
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
  if (!options.contrasts.empty()) drawn = report_contrasts(options, analysis, findings);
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
  add_confidence(command, options.confidence);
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
