// The marginal means of an ANOVA: their contrasts and their figure.

#include <algorithm>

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
std::vector<std::string> named_factors(const std::string& text, const Anova& analysis) {
  const std::vector<std::string> known = analysis.factor_names();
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

/// Adds the means and their comparisons for text such as "time|group". Returns the factors.
std::vector<std::string> add_contrasts(const std::string& text, const AnovaOptions& options,
                                       unsigned threads, Anova& analysis, Section& means,
                                       Section& contrasts) {
  const std::size_t bar = text.find('|');
  std::vector<std::string> factors = named_factors(text.substr(0, bar), analysis);
  stats::ContrastOptions settings{{}, options.adjustment, options.confidence, threads};
  if (bar != std::string::npos) settings.by = named_factors(text.substr(bar + 1), analysis);
  const std::string name =
      joined(factors, ":") + (settings.by.empty() ? "" : " | ") + joined(settings.by, ":");
  std::vector<std::string> clauses;
  for (const stats::Contrast& c : stats::compare_means(analysis.test, factors, settings)) {
    const std::string pair = fmt::format("{} - {}", joined(c.first, " "), joined(c.second, " "));
    contrasts.next_row()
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
    analysis.sentence += fmt::format(" Contrasts of {} with {} gave {}.", joined(factors, " × "),
                                     adjustment_text(options.adjustment), joined(clauses, "; "));
  }
  append(factors, settings.by);
  for (const stats::MarginalMean& mean :
       stats::marginal_means(analysis.test, factors, options.confidence)) {
    means.next_row()
        .text("factors", "Factors", joined(factors, ":"))
        .texts("levels", "Levels", mean.levels)
        .real("mean", "Mean", mean.mean)
        .real("se", "SE", mean.se)
        .interval("", options.confidence, mean.interval);
  }
  return factors;
}

}  // namespace

void report_contrasts(const AnovaOptions& options, unsigned threads, Anova& analysis) {
  Section means("means", "Marginal means");
  Section contrasts("contrasts", "Contrasts, with " + adjustment_text(options.adjustment));
  for (const std::string& text : options.contrasts)
    analysis.leading_factors = add_contrasts(text, options, threads, analysis, means, contrasts);
  analysis.sections.insert(analysis.sections.end(), {means, contrasts});
  analysis.summary.text("adjust", "", adjustment_word(options.adjustment));
}

}  // namespace numerus::analysis
