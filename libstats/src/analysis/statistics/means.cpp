// The marginal means of a model, and their contrasts.

#include <algorithm>
#include <array>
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

  void add(const arma::vec& column, const std::string& name) {
    if (!names.empty() && column.n_elem != weights.n_rows)
      throw UsageError("Contrasts of the same factors need the same number of weights.");
    weights = arma::join_rows(weights, column);
    names.push_back(name);
  }
};

void add_trends(const stats::Variable& factor, Plan& plan, Result& result) {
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
  constexpr std::array names = {"linear", "quadratic", "cubic", "quartic", "degree 5", "degree 6"};
  const arma::mat weights = stats::trend_weights(scores);
  for (arma::uword k = 0; k < weights.n_cols; ++k) plan.add(weights.col(k), names.at(k));
}

void add_weights(const std::string& text, Plan& plan) {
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
  plan.add(column, joined(written, " "));
}

/// Contrasts that are corrected together.
struct ContrastFamily {
  std::vector<std::string> factors;
  std::vector<std::string> by;
  Plan plan;
};

/// From texts such as "time|group". All that is planned of the same means is one family.
std::vector<ContrastFamily> read_families(const std::vector<std::string>& texts,
                                          const std::vector<stats::Variable>& known,
                                          Result& result) {
  std::vector<ContrastFamily> families;
  for (const std::string& text : texts) {
    const std::size_t bar = text.find('|');
    const std::string compared = text.substr(0, bar);
    const std::size_t sign = compared.find('=');
    ContrastFamily family = {named_factors(compared.substr(0, sign), known)};
    if (bar != std::string::npos) family.by = named_factors(text.substr(bar + 1), known);
    const auto earlier = std::ranges::find_if(families, [&](const ContrastFamily& each) {
      return sign != std::string::npos && !each.plan.names.empty() &&
             each.factors == family.factors && each.by == family.by;
    });
    Plan& plan = (earlier == families.end() ? families.emplace_back(family) : *earlier).plan;
    if (sign == std::string::npos) continue;
    const std::string wanted = boost::trim_copy(compared.substr(sign + 1));
    if (wanted != "trend") {
      add_weights(wanted, plan);
    } else if (family.factors.size() == 1) {
      add_trends(*std::ranges::find(known, family.factors[0], &stats::Variable::name), plan,
                 result);
    } else {
      throw UsageError("A trend is of one factor.");
    }
  }
  return families;
}

struct MeansReport {
  const ModelTestOptions& options;
  const stats::FittedMeans& fit;
  const stats::MixedOptions& link;
  Result& result;
  Section means{"means", "Marginal means"};
  Section contrasts{"contrasts"};
  std::vector<std::string> corrections;

  /// Returns the factors.
  std::vector<std::string> add(const ContrastFamily& family) {
    stats::ContrastOptions settings{family.by, options.adjustment, options.confidence,
                                    link.threads};
    settings.weights = family.plan.weights;
    if (!family.plan.names.empty() && settings.adjustment == stats::Adjustment::tukey)
      settings.adjustment = stats::Adjustment::none;
    add_comparisons(family.factors, settings, family.plan);
    std::vector<std::string> factors = family.factors;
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
  MeansReport report = {options, fit, link, result};
  std::vector<std::string> last;
  for (const ContrastFamily& family : read_families(options.contrasts, factors, result))
    last = report.add(family);
  report.contrasts.title = "Contrasts, with " + (report.corrections.size() == 1
                                                     ? report.corrections[0]
                                                     : "Tukey's correction of the pairs alone");
  result.sections.insert(result.sections.end(), {report.means, report.contrasts});
  result.summary.text("adjust", "", adjustment_word(options.adjustment));
  return last;
}

}  // namespace numerus::analysis
