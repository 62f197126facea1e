#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/models.hpp"
#include "analysis/statistics/parts.hpp"

namespace numerus::analysis {
namespace {

Section coefficients_of(const stats::RegressionResult& fit, double confidence) {
  Section section("coefficients");
  for (const stats::Coefficient& b : fit.coefficients) {
    Section& record = section.next_row()
                          .text("term", "Term", b.name)
                          .real("estimate", "Estimate", b.estimate)
                          .real("se", "SE", b.se)
                          .interval("", confidence, b.interval)
                          .ratio("t", "t", b.t)
                          .p("p", "p", b.p)
                          .ratio("beta", "Beta", b.standardized);
    record.ratio("vif", fit.df > 1 ? "VIF" : "", b.vif);
  }
  return section;
}

std::string regression_sentence(const stats::RegressionResult& fit, const ModelData& data,
                                double confidence) {
  std::string sentence =
      fmt::format("A linear regression of {} (n = {})", data.response_name(), grouped(fit.n));
  if (fit.exact_fit) return sentence + " fitted it exactly.";
  if (fit.df == 0)
    return fmt::format("{} had only an intercept, {}.", sentence,
                       number(fit.coefficients[0].estimate));
  sentence += fmt::format(" gave R² = {} (adjusted {}), F({}, {}) = {}, {}", fixed(fit.r2, 3),
                          fixed(fit.adjusted_r2, 3), df_text(fit.df), df_text(fit.error_df),
                          fixed(fit.f, 2), p_clause(fit.p));
  constexpr double most_slopes = 8;
  for (std::size_t j = data.model.intercept ? 1 : 0;
       fit.df <= most_slopes && j < fit.coefficients.size(); ++j) {
    const stats::Coefficient& b = fit.coefficients[j];
    sentence += fmt::format("; for {}, b = {}, {}, t({}) = {}, {}", b.name, number(b.estimate),
                            interval_text(confidence, b.interval), df_text(fit.error_df),
                            fixed(b.t, 2), p_clause(b.p));
  }
  return sentence + ".";
}

}  // namespace

void report_least_squares(const RegressOptions& options, const FormulaData& source,
                          Regression& findings) {
  const stats::RegressionResult& fit = findings.fit;
  findings.title = "Linear regression: " + options.formula;
  findings.sections.push_back(coefficients_of(fit, options.confidence));
  findings.summary.count("n", "n", fit.n)
      .ratio("r2", "R²", fit.r2)
      .ratio("adjusted_r2", "Adjusted R²", fit.adjusted_r2)
      .real("residual_sd", "Residual SD", fit.residual_sd)
      .real("residual_ss", "", fit.residual_ss)
      .ratio("f", "F", fit.f)
      .count("df", "df", fit.df)
      .count("residual_df", "Residual df", fit.error_df)
      .p("p", "p", fit.p)
      .value("exact_fit", fit.exact_fit);
  add_likelihood(findings.summary, fit.log_likelihood, fit.coefficients.size() + 1.0, fit.n, false);
  if (fit.exact_fit)
    findings.notes.emplace_back("The model fits exactly, so its tests mean nothing.");
  if (!source.formula.intercept)
    findings.notes.emplace_back("With no intercept, R² and F compare the model with zero.");
  findings.sentence = regression_sentence(fit, source.data, options.confidence);
}

}  // namespace numerus::analysis
