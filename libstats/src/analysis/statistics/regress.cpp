#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/models.hpp"
#include "analysis/statistics/parts.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::analysis {
namespace {

/// Those that the terms name.
std::vector<stats::Variable> variables_of(const stats::Model& model, bool only_factors) {
  std::vector<stats::Variable> used;
  for (std::size_t j = 0; j < model.variables.size(); ++j) {
    const bool is_used = std::ranges::any_of(
        model.terms, [&](auto& term) { return std::ranges::binary_search(term, j); });
    if (is_used && (!only_factors || model.variables[j].is_factor()))
      used.push_back(model.variables[j]);
  }
  return used;
}

void add_terms(const RegressOptions& options, const stats::Estimates& estimates, Result& result) {
  const std::vector<stats::Term>& terms = estimates.model.terms;
  // Otherwise they only repeat the coefficients.
  const bool is_shown = options.type == stats::SumOfSquares::type1 ||
                        estimates.values.n_elem > terms.size() + 1 ||
                        std::ranges::any_of(terms, [](auto& term) { return term.size() > 1; });
  if (!is_shown && options.detail == Detail::text) return;
  Section& section = result.sections.emplace_back(
      "terms",
      fmt::format("Whole terms, type {}", std::string(static_cast<int>(options.type), 'I')),
      is_shown ? 200 : 0);
  for (const stats::TermTest& term : test_terms(estimates, options.type)) {
    section.next_row().text("term", "Term", term.name).count("df", "df", term.df);
    std::isinf(term.error_df)
        ? section.ratio("chi_square", "χ²", term.f * term.df)
        : section.count("error_df", "Error df", term.error_df).ratio("f", "F", term.f);
    section.p("p", "p", term.p);
  }
}

/// The rows that the model used, with all their columns.
void save_residuals(const std::filesystem::path& file, const tables::Table& table,
                    const FormulaData& source, const arma::vec& residuals) {
  std::vector<std::string> names = table.names();
  for (const char* added : {"fitted", "residual"}) {
    std::string name = added;
    while (std::ranges::count(names, name) > 0) name += "_new";
    names.push_back(name);
  }
  tables::TsvWriter tsv(names);
  const arma::vec observed = source.observed();
  std::vector<arma::vec> numbers(table.column_count());
  for (arma::uword i = 0; i < residuals.n_elem; ++i) {
    const std::size_t row = source.data.columns.table_row(i);
    for (std::size_t column = 0; column < table.column_count(); ++column) {
      const std::string_view cell = table.is_missing(row, column) ? "" : table.text(row, column);
      // Numbers are written anew only where they have a decimal comma.
      arma::vec& known = numbers[column];
      if (cell.find(',') != cell.npos && known.is_empty())
        known = table.is_numeric(column) ? table.numbers(column)
                                         : arma::vec(table.row_count(), arma::fill::value(NAN));
      known.is_empty() || std::isnan(known[row]) ? tsv.add(cell) : tsv.add(known[row]);
    }
    tsv.row(observed[i] - residuals[i], residuals[i]);
  }
  tsv.save(file);
}

Regression analyze_regression(const RegressOptions& given, TableInput& input) {
  check_table_name(input, given.save, "save");
  RegressOptions options = given;
  options.model.threads = input.threads();
  options.model.progress = options.progress;
  const stats::Family family = options.model.family;
  if (options.model.probit && family != stats::Family::binomial)
    throw UsageError("[[link probit]] needs [[family binomial]].");
  FormulaData source(options.formula, input, family);
  const ModelData& data = source.data;
  const std::vector<stats::Variable> factors = variables_of(data.model, true);
  Regression findings = {{.sections = {variables_section(variables_of(data.model, false))}}};
  findings.family = family;
  if (factors.empty()) findings.sections[0].most_shown = 0;

  arma::vec residuals;
  if (source.is_least_squares(family)) {
    const bool needs_residuals = options.detail == Detail::all || !options.save.empty() ||
                                 !factors.empty() ||
                                 data.columns.values.n_rows <= stats::most_for_shapiro_wilk;
    findings.fit = source.least_squares({options.confidence, input.threads(), needs_residuals});
    report_least_squares(options, source, findings);
    residuals = findings.fit.residuals;
  } else {
    findings.mixed = source.fit(options.model);
    report_mixed(options, source, findings);
    residuals = (findings.observed = source.observed()) - findings.mixed->fitted;
  }
  const stats::Estimates& estimates =
      findings.mixed ? findings.mixed->estimates : findings.fit.estimates;
  if (!findings.fit.exact_fit) add_terms(options, estimates, findings);
  if (!options.contrasts.empty())
    report_contrasts(options, estimates, factors, options.model, findings);
  if (!options.compare.empty()) report_comparison(options, source, input, findings);
  if (!options.save.empty()) save_residuals(options.save, input.table(), source, residuals);
  if (family == stats::Family::normal && !findings.fit.exact_fit) {
    report_assumptions(
        stats::check_assumptions(residuals, data.predictors(), data.model, input.threads()),
        " They differ.", findings);
    if (std::ranges::all_of(data.response(), [](double value) { return value == 0 || value == 1; }))
      findings.notes.emplace_back(
          "The response is 0 or 1, which a straight line fits poorly. [[family binomial]] fits a "
          "logistic model.");
  }
  data.columns.report_rows(findings);
  if (source.random.empty())
    input.check_one_row_each(
        findings, "Add a random term, such as (1 | id), or keep one row each with [[where]].");
  findings.data = std::move(source.data);
  return findings;
}

}  // namespace

FormulaData::FormulaData(const std::string& text, TableInput& input, stats::Family family)
    : formula(read_formula(text, input)) {
  const bool is_binomial = family == stats::Family::binomial;
  if (formula.failures && !is_binomial) throw UsageError("cbind() needs [[family binomial]].");
  std::vector<ColumnRequest> more;
  for (const stats::FormulaRandomTerm& term : formula.random) {
    stats::RandomTerm& added = random.emplace_back(stats::RandomTerm{term.terms, term.intercept});
    for (const std::string& name : term.group) {
      const std::size_t known = std::ranges::find(more, name, &ColumnRequest::name) - more.begin();
      if (known == more.size()) more.push_back({name, Use::factor});
      added.group.push_back(formula.variables.size() + known);
    }
  }
  for (const auto* extra : {&formula.failures, &formula.offset}) {
    if (*extra) more.push_back({(*extra)->column});
  }
  data = read_model(input.table(), formula, Use::by_content,
                    is_binomial && !formula.failures ? Use::choice : Use::number, more);
  std::size_t last = data.columns.values.n_cols - 1;
  outcomes.response = data.response();
  if (formula.offset) outcomes.offset = data.columns.values.col(last--);
  if (formula.failures) outcomes.trials = outcomes.response + data.columns.column(last);
}

stats::MixedResult FormulaData::fit(const stats::MixedOptions& options) const {
  return stats::fit_mixed(outcomes, data.predictors(), data.model, random, options);
}

stats::RegressionResult FormulaData::least_squares(const stats::RegressionOptions& options) const {
  if (outcomes.offset.is_empty())
    return stats::regress(outcomes.response, data.predictors(), data.model, options);
  return stats::regress(outcomes.response - outcomes.offset, data.predictors(), data.model,
                        options);
}

void add_likelihood(Section& record, double log_likelihood, double parameters, double n,
                    bool is_shown) {
  const auto add = [&](const char* key, const char* heading, double value) {
    record.cell(key, is_shown ? heading : "", value, fixed(value, 2));
  };
  add("log_likelihood", "Log likelihood", log_likelihood);
  add("aic", "AIC", 2 * parameters - 2 * log_likelihood);
  add("bic", "BIC", std::log(n) * parameters - 2 * log_likelihood);
}

void declare(OptionSet& set, RegressOptions& options) {
  using enum stats::Family;
  stats::MixedOptions& model = options.model;
  set.option("formula", options.formula,
             "As in R, with lme4's random terms. Text, or factor(x), counts as groups",
             "'Y ~ A + B'")
      .required();
  set.choice("family", model.family,
             {{"gaussian", normal}, {"binomial", binomial}, {"poisson", poisson}},
             "For measurements, for two outcomes, or for counts");
  set.choice("link", model.probit, {{"logit", false}, {"probit", true}}, "Of the binomial family");
  set.choice("likelihood", model.reml, {{"reml", true}, {"ml", false}},
             "What a linear mixed model maximizes");
  set.choice("dispersion", model.correct_dispersion, {{"auto", true}, {"none", false}},
             "Whether to correct for counts that vary more than their family allows");
  set.option("compare", options.compare, "Test the model against this smaller one", "'Y ~ A'");
  add_type(set, options.type);
  add_contrasts(set, options);
  set.option("save", options.save, "Write the rows, with fitted values and residuals", "FILE.tsv");
  add_confidence(set, options.confidence);
}

Regression regress(TableInput input, const RegressOptions& options) {
  return input.analyze(options, analyze_regression);
}

}  // namespace numerus::analysis
