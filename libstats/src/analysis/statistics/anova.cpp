#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include "analysis/statistics/parts.hpp"
#include "analysis/statistics/reading.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::analysis {
namespace {

/// Type III tests a factor where the covariates that it interacts with are zero.
void note_uncentered(const stats::Formula& formula, Anova& analysis) {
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
    analysis.notes.push_back(
        fmt::format("Type III tests the effects that interact with {0} at {0} = 0. "
                    "Write center({1}) to test them at its mean.",
                    variable.name, variable.column));
  }
}

Anova run_anova(const AnovaOptions& options, TableInput& input) {
  Anova analysis;
  const bool repeated = !options.repeated.within.empty();
  if (!repeated) input.check_one_row_each(analysis, "For a repeated design, add [[within]].");
  if (options.formula.empty() && options.repeated.measures.empty())
    throw UsageError("[[formula]] is required.");
  const stats::Formula formula =
      read_formula(options.formula.empty() ? "score ~ 1" : options.formula, input);
  if (!formula.random.empty() || formula.failures || formula.offset)
    throw UsageError(
        "Random terms, cbind() and offset() are for regress. For a repeated design, anova takes "
        "[[id]] and [[within]].");
  stats::AnovaOptions settings = options.test;
  settings.threads = input.threads();
  settings.permutations.progress = options.progress;
  if (repeated) {
    const RepeatedModel data = read_repeated(input, formula, options.repeated, analysis);
    analysis.response_name = data.response_name;
    analysis.between = data.model.variables;
    analysis.within = data.within;
    analysis.test =
        stats::repeated_anova(data.measures, data.within, data.predictors, data.model, settings);
    report_assumptions(
        check_assumptions(analysis.test, data.measures, data.predictors, input.threads()),
        " They differ.", analysis);
  } else {
    const ModelData& data =
        analysis.data.emplace(read_model(input.table(), formula, Use::anova_rule));
    data.columns.report_rows(analysis);
    analysis.response_name = data.response_name();
    analysis.between = data.model.variables;
    analysis.test = stats::anova(data.response(), data.predictors(), data.model, settings);
    report_assumptions(
        check_assumptions(analysis.test, data.response(), data.predictors(), input.threads()),
        settings.welch                     ? ""
        : data.model.variables.size() == 1 ? " They differ, which [[welch]] allows for."
                                           : " They differ.",
        analysis);
  }
  if (settings.type == stats::SumOfSquares::type3) note_uncentered(formula, analysis);
  return analysis;
}

Section terms_of(const Anova& analysis, bool permuted) {
  const bool repeated = !analysis.within.empty();
  const bool welch = analysis.test.welch != nullptr;
  Section section("terms", "", stats::coefficient_limit + 1);
  for (const stats::AnovaTerm& term : analysis.test.terms) {
    Section& record = section.next_row()
                          .text("term", "Term", term.name)
                          .real("ss", "SS", term.ss)
                          .count("df", "df", term.df)
                          .real("error_ss", repeated ? "Error SS" : "", term.error_ss)
                          .count("error_df", repeated || welch ? "Error df" : "", term.error_df)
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
  if (!repeated && !welch) {
    section.next_row()
        .text("", "Term", "Residuals")
        .real("", "SS", analysis.test.residual_ss)
        .count("", "df", analysis.test.residual_df);
  }
  return section;
}

Section sphericity_of(const stats::AnovaResult& result) {
  Section section("", "Sphericity, with the corrections of Greenhouse-Geisser and Huynh-Feldt");
  for (const stats::AnovaTerm& term : result.terms) {
    if (!term.sphericity) continue;
    section.next_row()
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

std::string design_text(const Anova& analysis) {
  const bool covariates = !std::ranges::all_of(analysis.between, &stats::Variable::is_factor);
  const char* design = analysis.test.welch        ? "Welch "
                       : analysis.within.empty()  ? ""
                       : analysis.between.empty() ? "repeated-measures "
                                                  : "mixed ";
  return fmt::format("{}{}", design, covariates ? "ANCOVA" : "ANOVA");
}

std::string anova_sentence(const Anova& analysis, const stats::AnovaOptions& settings) {
  std::vector<std::string> clauses;
  bool corrected = false;
  for (const stats::AnovaTerm& term : analysis.test.terms) {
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
                     analysis.within.empty() && !settings.welch ? "An" : "A", design_text(analysis),
                     analysis.response_name, grouped(analysis.test.n), type_text(settings.type),
                     corrected ? ", Greenhouse-Geisser correction" : "", joined(clauses, "; "));
}

Anova analyze_anova(const AnovaOptions& options, TableInput& input) {
  Anova analysis = run_anova(options, input);
  const stats::AnovaResult& result = analysis.test;
  analysis.title = fmt::format("Type {} {} of {}: {}", type_text(options.test.type),
                               design_text(analysis), analysis.response_name,
                               counted(result.n, analysis.within.empty() ? "row" : "subject"));
  analysis.sections = {variables_section(analysis.between, analysis.within),
                       terms_of(analysis, options.test.permutations.count > 0),
                       sphericity_of(result)};
  analysis.summary.count("n", "", result.n)
      .count("type", "", static_cast<int>(options.test.type))
      .real("residual_ss", "", result.residual_ss)
      .count("residual_df", "", result.residual_df)
      .count("permutations", "", options.test.permutations.count);
  analysis.sentence = anova_sentence(analysis, options.test);

  analysis.confidence = options.confidence;
  analysis.leading_factors = analysis.factor_names();
  if (analysis.leading_factors.size() > 2) analysis.leading_factors.resize(2);
  if (options.contrasts.empty()) return analysis;
  std::vector<stats::Variable> factors = analysis.within;
  std::ranges::copy_if(analysis.between, std::back_inserter(factors), &stats::Variable::is_factor);
  analysis.leading_factors =
      report_contrasts(options, result, factors, {.threads = input.threads()}, analysis);
  return analysis;
}

}  // namespace

void declare(OptionSet& set, AnovaOptions& options) {
  set.option("formula", options.formula,
             fmt::format("As in R. Text, or at most {} distinct whole numbers, is a factor; "
                         "factor(x) and num(x) override",
                         stats::factor_level_limit),
             "'Y ~ A * B'");
  add_type(set, options.test.type);
  set.flag("welch", options.test.welch, "For one factor whose groups differ in variance")
      .excludes("within", "permutations");
  add_contrasts(set, options);
  add_permutations(set, options.test.permutations);
  add_confidence(set, options.confidence);
  set.heading("Repeated measures");
  set.column("within", options.repeated.within, "Factors that vary within the subjects of [[id]]");
  set.column("measures", options.repeated.measures,
             "The columns of a wide table. [[within]] then names the factor, or gives several as "
             "time=pre/post,load=low/high")
      .needs("within");
  set.flag("drop_incomplete", options.repeated.drop_incomplete,
           "Leave out a subject who lacks a measure")
      .needs("within");
}

Anova anova(TableInput input, const AnovaOptions& options) {
  return input.analyze(options, analyze_anova);
}

}  // namespace numerus::analysis
