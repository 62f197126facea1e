// The marginal means of a model, and their contrasts.

#include <algorithm>
#include <cmath>
#include <sstream>

#include <fmt/format.h>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "analysis/statistics/parts.hpp"
#include "numerus/stats/contrasts.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::analysis {
namespace {

/// The factors in text such as "group:time", as the model spells them.
std::vector<std::string> named_factors(const std::string& text,
                                       const std::vector<stats::Variable>& factors) {
  const auto known = collect<std::string>(factors, &stats::Variable::name);
  std::vector<std::string> names;
  std::vector<std::string> parts;
  for (std::string& wanted : boost::split(parts, text, boost::is_any_of(":*"))) {
    boost::trim_if(wanted, boost::is_any_of(" `"));
    if (wanted.starts_with("factor(")) wanted = wanted.substr(7, wanted.size() - 8);
    const auto found = std::ranges::find_if(
        known, [&](auto& name) { return tables::equal_ignoring_case(name, wanted); });
    if (found == known.end()) {
      const std::optional<std::string> nearest = tables::nearest_name(wanted, known);
      throw InputError({.place = "[[contrasts]]",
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

/// Contrasts other than all pairs.
struct Plan {
  arma::mat weights;
  std::vector<std::string> names;
};

Plan trend_plan(const stats::Variable& factor, Result& result) {
  arma::vec scores(factor.levels.size());
  std::ranges::transform(factor.levels, scores.begin(),
                         [](auto& level) { return tables::parse_number(level).value_or(NAN); });
  if (scores.has_nan()) {
    scores = arma::regspace(1, scores.n_elem);
    result.notes.push_back(
        fmt::format("The trend takes {} as equal steps, in that order. [[order]] sets another.",
                    tables::list_some(factor.levels, 10)));
  } else if (arma::range(arma::diff(arma::sort(scores))) > 1e-9 * arma::range(scores)) {
    result.notes.push_back(
        fmt::format("The trend follows the values of {}, which are unevenly spaced.", factor.name));
  }
  return {stats::trend_weights(scores),
          {"linear", "quadratic", "cubic", "quartic", "degree 5", "degree 6"}};
}

Plan weighted_plan(const std::string& text) {
  std::vector<double> weights;
  std::vector<std::string> written;
  std::istringstream words(text);
  for (std::string word; words >> word; written.push_back(word)) {
    const std::size_t slash = std::min(word.find('/'), word.size());
    weights.push_back(
        tables::parse_number(word.substr(0, slash)).value_or(NAN) /
        (slash < word.size() ? tables::parse_number(word.substr(slash + 1)).value_or(NAN) : 1));
  }
  const arma::vec column(weights);
  if (!column.is_finite() || !arma::any(column) ||
      std::abs(arma::accu(column)) > 1e-9 * arma::norm(column)) {
    throw UsageError(
        fmt::format("[[contrasts]] takes trend, or weights that add up to 0, with spaces between "
                    "them, such as '1 -1/2 -1/2', not '{}'.",
                    text));
  }
  return {column, {joined(written, " ")}};
}

struct MeansReport {
  const ModelTestOptions& options;
  const stats::FittedMeans& fit;
  const std::vector<stats::Variable>& known;
  const stats::MixedOptions& link;
  Result& result;
  Section means{"means", "Marginal means"};
  Section contrasts{"contrasts"};
  std::vector<std::string> corrections;

  /// For text such as "time|group". Returns the factors.
  std::vector<std::string> add(const std::string& text) {
    const std::size_t bar = text.find('|');
    const std::string compared = text.substr(0, bar);
    const std::size_t sign = compared.find('=');
    std::vector<std::string> factors = named_factors(compared.substr(0, sign), known);
    stats::ContrastOptions settings{{}, options.adjustment, options.confidence, link.threads};
    if (bar != std::string::npos) settings.by = named_factors(text.substr(bar + 1), known);
    Plan plan;
    if (sign != std::string::npos) {
      const std::string wanted = boost::trim_copy(compared.substr(sign + 1));
      if (wanted == "trend" && factors.size() > 1) throw UsageError("A trend is of one factor.");
      plan = wanted == "trend"
                 ? trend_plan(*std::ranges::find(known, factors[0], &stats::Variable::name), result)
                 : weighted_plan(wanted);
      settings.weights = plan.weights;
      if (settings.adjustment == stats::Adjustment::tukey)
        settings.adjustment = stats::Adjustment::none;
    }
    add_comparisons(factors, settings, plan);
    append(factors, settings.by);
    add_means(factors);
    return factors;
  }

  void add_comparisons(const std::vector<std::string>& factors,
                       const stats::ContrastOptions& settings, const Plan& plan) {
    const std::string name =
        joined(factors, ":") + (settings.by.empty() ? "" : " | ") + joined(settings.by, ":");
    std::vector<std::string> clauses;
    for (const stats::Contrast& c : stats::compare_means(fit, factors, settings)) {
      const std::string label =
          c.first.empty() ? plan.names[clauses.size() % plan.weights.n_cols]
                          : fmt::format("{} - {}", joined(c.first, " "), joined(c.second, " "));
      contrasts.next_row()
          .text("factors", "Factors", name)
          .texts("by", "Within", c.by)
          .text("contrast", "Contrast", label)
          .texts("first", "", c.first)
          .texts("second", "", c.second)
          .real("estimate", "Estimate", c.estimate)
          .real("se", "SE", c.se)
          .interval("", options.confidence, c.interval);
      add_wald_cells(contrasts, c.t, c.df, c.p);
      add_ratio_cells(contrasts, link, c.estimate, c.interval, options.confidence);
      contrasts.p("p_unadjusted", "", c.p_unadjusted)
          .text("adjust", "", adjustment_word(settings.adjustment));
      clauses.push_back(
          fmt::format("{}{} = {}, {}",
                      c.by.empty() ? "" : fmt::format("for {}, ", cell_text(settings.by, c.by)),
                      label, number(c.estimate), wald_text(c.t, c.df, c.p)));
    }
    const std::string correction = adjustment_text(settings.adjustment);
    if (std::ranges::count(corrections, correction) == 0) corrections.push_back(correction);
    if (clauses.size() > most_clauses) return;
    result.sentence += fmt::format(" Contrasts of {} with {} gave {}.", joined(factors, " × "),
                                   correction, joined(clauses, "; "));
  }

  void add_means(const std::vector<std::string>& factors) {
    for (const stats::MarginalMean& mean :
         stats::marginal_means(fit, factors, options.confidence)) {
      means.next_row()
          .text("factors", "Factors", joined(factors, ":"))
          .texts("levels", "Levels", mean.levels)
          .real("mean", "Mean", mean.mean)
          .real("se", "SE", mean.se)
          .interval("", options.confidence, mean.interval);
      if (link.family == stats::Family::normal) continue;
      means
          .real("response", link.family == stats::Family::poisson ? "Rate" : "Probability",
                inverse_link(mean.mean, link))
          .interval(
              "response_", options.confidence,
              {inverse_link(mean.interval.low, link), inverse_link(mean.interval.high, link)});
    }
  }
};

}  // namespace

std::vector<std::string> report_contrasts(const ModelTestOptions& options,
                                          const stats::FittedMeans& fit,
                                          const std::vector<stats::Variable>& factors,
                                          const stats::MixedOptions& link, Result& result) {
  MeansReport report = {options, fit, factors, link, result};
  std::vector<std::string> last;
  for (const std::string& text : options.contrasts) last = report.add(text);
  report.contrasts.title = "Contrasts, with " + (report.corrections.size() == 1
                                                     ? report.corrections[0]
                                                     : "Tukey's correction of the pairs alone");
  result.sections.insert(result.sections.end(), {report.means, report.contrasts});
  result.summary.text("adjust", "", adjustment_word(options.adjustment));
  return last;
}

}  // namespace numerus::analysis
