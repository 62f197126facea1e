#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/statistics/models.hpp"
#include "analysis/statistics/parts.hpp"

namespace numerus::analysis {
namespace {

std::string model_name(const stats::MixedOptions& options, const stats::MixedResult& fit) {
  const char* family = options.family == stats::Family::normal    ? "linear"
                       : options.family == stats::Family::poisson ? "Poisson"
                       : options.probit                           ? "probit"
                                                                  : "logistic";
  return fmt::format("{} {}", family, fit.random.empty() ? "regression" : "mixed model");
}

void add_random(const RegressOptions& options, Regression& findings) {
  const stats::MixedResult& fit = *findings.mixed;
  Section spreads("random", "Random effects");
  Section correlations("correlations", "Their correlations");
  Section effects("effects", "", 0);
  for (const stats::RandomEffects& term : fit.random) {
    for (std::size_t k = 0; k < term.names.size(); ++k) {
      spreads.next_row()
          .text("group", "Group", term.group)
          .count("levels", "Levels", term.levels.size())
          .text("term", "Term", term.names[k])
          .real("sd", "SD", term.sd[k]);
      for (std::size_t j = k + 1; j < term.names.size(); ++j) {
        correlations.next_row()
            .text("group", "Group", term.group)
            .text("first", "Term", term.names[k])
            .text("second", "With", term.names[j])
            .ratio("r", "r", term.correlations(k, j));
      }
      if (options.detail == Detail::text || term.levels.size() == fit.fitted.n_elem) continue;
      for (std::size_t g = 0; g < term.levels.size(); ++g)
        effects.next_row()
            .value("group", term.group)
            .value("level", term.levels[g])
            .value("term", term.names[k])
            .value("estimate", term.modes(g, k));
    }
  }
  if (!std::isnan(fit.residual_sd))
    spreads.next_row().text("", "Group", "Residual").real("", "SD", fit.residual_sd);
  append(findings.sections, {spreads, correlations, effects});
}

void add_fit_notes(const RegressOptions& options, Regression& findings) {
  const stats::MixedResult& fit = *findings.mixed;
  std::vector<std::string>& notes = findings.notes;
  if (!fit.converged) {
    notes.emplace_back(
        "The fit did not converge, so do not report it. Take out random slopes or their "
        "correlations, with || in place of |, and fit again.");
  }
  if (fit.is_singular) {
    notes.emplace_back(
        "The fit is singular: some random effect has no variance, or follows the others perfectly. "
        "The fixed effects still hold. For a "
        "simpler model, drop the correlations with ||, and then any effect whose SD is 0.");
  }
  for (const stats::RandomEffects& term : fit.random) {
    if (term.levels.size() >= (options.model.family == stats::Family::normal ? 5 : 20)) continue;
    notes.push_back(
        fmt::format("{} has only {} levels, so its variance is rough, and p may be too small.",
                    term.group, term.levels.size()));
  }
  const std::string excess = fmt::format("The counts vary {} times as much as their family allows",
                                         fixed(fit.dispersion, 2));
  if (fit.is_corrected) {
    notes.push_back(
        excess +
        (fit.random.empty()
             ? ", so the errors were widened by the root of that, as in a quasi-likelihood model."
             : ", so each row got a random intercept of its own."));
  } else if (fit.dispersion > 1.2) {
    notes.push_back(excess + ", and the errors do not allow for that.");
  }
}

}  // namespace

void report_mixed(const RegressOptions& options, const FormulaData& source, Regression& findings) {
  const stats::MixedResult& fit = *findings.mixed;
  const bool is_normal = options.model.family == stats::Family::normal;
  const std::string name = model_name(options.model, fit);
  const char* method = is_normal && options.model.reml   ? "REML"
                       : is_normal || fit.random.empty() ? "maximum likelihood"
                                                         : "Laplace's approximation";
  findings.title = fmt::format("{}{}, by {}: {}", static_cast<char>(std::toupper(name[0])),
                               name.substr(1), method, options.formula);
  Section coefficients("coefficients");
  std::vector<std::string> clauses;
  for (const stats::WaldTest& b : test_coefficients(fit.estimates, options.confidence)) {
    coefficients.next_row()
        .text("term", "Term", b.name)
        .real("estimate", "Estimate", b.estimate)
        .real("se", "SE", b.se)
        .interval("", options.confidence, b.interval);
    add_wald_cells(coefficients, b.t, b.df, b.p);
    add_ratio_cells(coefficients, options.model, b.estimate, b.interval, options.confidence);
    if (coefficients.row_count() == 1 && source.formula.intercept &&
        fit.estimates.values.n_elem > 1)
      continue;
    clauses.push_back(fmt::format("for {}, b = {}, {}, {}", b.name, number(b.estimate),
                                  interval_text(options.confidence, b.interval),
                                  wald_text(b.t, b.df, b.p)));
  }
  findings.sections.push_back(std::move(coefficients));
  add_random(options, findings);
  findings.summary.count("n", "n", fit.fitted.n_elem).value("method", method);
  add_likelihood(findings.summary, fit.log_likelihood, fit.parameters, fit.fitted.n_elem, true);
  findings.summary.value("residual_sd", fit.residual_sd)
      .ratio("dispersion", "Dispersion", fit.dispersion)
      .value("dispersion_corrected", fit.is_corrected)
      .value("singular", fit.is_singular)
      .value("converged", fit.converged);
  add_fit_notes(options, findings);
  if (!fit.converged) return;
  if (clauses.size() > most_clauses) clauses = {"the estimates above"};
  findings.sentence =
      fmt::format("A {} of {} (n = {}, by {}{}{}) gave, {}.", name, source.data.response_name(),
                  grouped(fit.fitted.n_elem), method,
                  is_normal ? ", with Satterthwaite's degrees of freedom" : "",
                  fit.is_corrected ? ", corrected for overdispersion" : "", joined(clauses, "; "));
}

}  // namespace numerus::analysis
