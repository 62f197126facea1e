#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/models.hpp"
#include "analysis/statistics/parts.hpp"
#include "numerus/analysis/connectomes.hpp"
#include "numerus/stats/distributions.hpp"

namespace numerus::analysis {
namespace {

bool has_random_effects_of(const stats::MixedResult& larger, const stats::MixedResult& smaller) {
  return std::ranges::all_of(smaller.random, [&](const stats::RandomEffects& term) {
    return std::ranges::any_of(larger.random, [&](const stats::RandomEffects& own) {
      return own.group == term.group && std::ranges::all_of(term.names, [&](auto& name) {
               return std::ranges::count(own.names, name) > 0;
             });
    });
  });
}

/// By maximum likelihood. Least squares leaves its residual sum of squares in `dispersion`.
stats::MixedResult refit(const FormulaData& source, stats::MixedOptions options) {
  options.reml = options.correct_dispersion = false;
  if (!source.is_least_squares(options.family)) return source.fit(options);
  const stats::RegressionResult fit =
      source.least_squares({.threads = options.threads, .residuals = false});
  return {.log_likelihood = fit.log_likelihood,
          .parameters = fit.coefficients.size() + 1.0,
          .dispersion = fit.residual_ss};
}

/// What the correction of overdispersion added to the larger model, the smaller needs too.
void add_row_effects(FormulaData& source) {
  Columns& columns = source.data.columns;
  source.random.push_back({.group = {source.data.model.variables.size()}});
  source.data.model.variables.push_back({"row", numbered_labels(columns.values.n_rows)});
  columns.values.insert_cols(columns.values.n_cols, arma::regspace(0, columns.values.n_rows - 1.0));
}

}  // namespace

void report_comparison(const RegressOptions& options, const FormulaData& source, TableInput& input,
                       Regression& findings) {
  const std::size_t n = source.outcomes.response.n_elem;
  std::vector<std::size_t> rows(n);
  for (std::size_t row = 0; row < n; ++row) rows[row] = source.data.columns.table_row(row);
  TableInput same_rows(input.table().select_rows(rows), input.source().table.id);
  FormulaData larger = source;
  FormulaData smaller(options.compare, same_rows, options.model.family);
  const auto same = [](const arma::vec& a, const arma::vec& b) {
    return arma::approx_equal(a, b, "reldiff", 1e-12);
  };
  const auto refusal = [&](const char* what) {
    return UsageError(
        fmt::format("[[compare]] needs a smaller model of the same response, but '{}' {}.",
                    options.compare, what));
  };
  if (!same(smaller.outcomes.response, larger.outcomes.response) ||
      !same(smaller.outcomes.trials, larger.outcomes.trials) ||
      !same(smaller.outcomes.offset, larger.outcomes.offset))
    throw refusal("has another response or offset, or a column with other gaps");
  if (!stats::spans(larger.data.predictors(), larger.data.model, smaller.data.predictors(),
                    smaller.data.model))
    throw refusal("has a fixed effect that [[formula]] lacks");
  const bool is_corrected = findings.mixed && findings.mixed->is_corrected;
  if (is_corrected && !larger.random.empty()) {
    add_row_effects(larger);
    add_row_effects(smaller);
  }
  const stats::MixedResult big = refit(larger, options.model);
  const stats::MixedResult small = refit(smaller, options.model);
  if (!has_random_effects_of(big, small))
    throw refusal("has a random effect that [[formula]] lacks");
  const double df = big.parameters - small.parameters;
  if (df < 1) throw refusal("has as many parameters");

  Section models("comparison", "Comparison, by maximum likelihood");
  for (const auto& [text, fit] : {std::pair(options.compare, &small), {options.formula, &big}}) {
    models.next_row()
        .text("formula", "Formula", text)
        .count("parameters", "Parameters", fit->parameters);
    add_likelihood(models, fit->log_likelihood, fit->parameters, n, true);
    if (!fit->converged)
      findings.notes.push_back(
          fmt::format("The fit of {} did not converge, so do not report the comparison.", text));
  }
  const double chi_square = std::max(0.0, 2 * (big.log_likelihood - small.log_likelihood));
  std::string test;
  if (!findings.mixed || (is_corrected && larger.random.empty())) {
    const double error_df = findings.mixed ? findings.mixed->estimates.df : findings.fit.error_df;
    const double f =
        (findings.mixed ? chi_square / big.dispersion
                        : std::max(0.0, small.dispersion / big.dispersion - 1) * error_df) /
        df;
    const double p = stats::f_tail(f, df, error_df);
    models.ratio("f", "F", f)
        .count("df", "df", df)
        .count("error_df", "Error df", error_df)
        .p("p", "p", p);
    test =
        fmt::format("F({}, {}) = {}, {}", df_text(df), df_text(error_df), fixed(f, 2), p_clause(p));
  } else {
    const double p = stats::chi_square_tail(chi_square, df);
    models.ratio("chi_square", "χ²", chi_square).count("df", "df", df).p("p", "p", p);
    test = fmt::format("a likelihood ratio χ²({}) = {}, {}", df_text(df), fixed(chi_square, 2),
                       p_clause(p));
  }
  if (!has_random_effects_of(small, big))
    findings.notes.emplace_back(
        "A variance cannot be negative, so the comparison of random effects is conservative.");
  findings.sections.push_back(std::move(models));
  findings.sentence += fmt::format(" Against {}, the model gave {}.", options.compare, test);
}

}  // namespace numerus::analysis
