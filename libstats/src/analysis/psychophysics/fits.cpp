#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/analysis/psychophysics.hpp"
#include "numerus/stats/descriptives.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::analysis {
namespace {

using stats::FitFlag;

/// "subject" and the conditions, which give way to the names of results.
std::vector<std::string> label_names(const CohortFits& fits) {
  std::vector<std::string> names = {"subject"};
  const auto is_taken = [&](const std::string& name) {
    return name == "flag" || name == "participant_id" || std::ranges::count(names, name) > 0 ||
           std::ranges::count(fits.columns, name, &FitColumn::name) > 0;
  };
  for (std::string name : fits.trials.by) {
    while (is_taken(name)) name.insert(0, "by_");
    names.push_back(std::move(name));
  }
  return names;
}

void add_estimate(Section& section, const FitColumn& column, double value) {
  // Four decimals line up, but would round away a small linear intensity.
  const bool is_small = value != 0 && std::abs(value) < 1e-3;
  section.cell(column.name, column.is_for_people ? column.name : "",
               column.is_count        ? Json(static_cast<std::size_t>(value))
               : std::isfinite(value) ? Json(value)
                                      : Json(),
               is_small ? number(value, 3) : fixed(value, column.is_count ? 0 : 4));
}

Section fits_section(const CohortFits& fits) {
  const GroupedTrials& trials = fits.trials;
  const std::vector<std::string> labels = label_names(fits);
  Section section("subjects", "", fits.flags.size());
  section.file = "subjects.tsv";
  std::vector<std::string> aliases;
  for (std::size_t fit = 0; fit < fits.flags.size(); ++fit) {
    const std::string& subject = trials.subjects[trials.keys[fit].subject];
    section.next_row().text("subject", "subject", subject);
    for (std::size_t k = 1; k < labels.size(); ++k)
      section.text(labels[k], labels[k], trials.conditions[trials.keys[fit].condition][k - 1]);
    for (const FitColumn& column : fits.columns) add_estimate(section, column, column.values[fit]);
    const std::string flag(fits.flags[fit] == FitFlag::none ? "" : flag_name(fits.flags[fit]));
    section.cell("flag", "flag", flag.empty() ? Json() : Json(flag), flag);
    // The subject again, under the names that other tables of the study will know it by.
    for (const std::string& alias : aliases) section.value(alias, subject);
    if (fit > 0) continue;
    for (const std::string& alias : {std::string("participant_id"), trials.id_column}) {
      const auto same = [&](auto& column) {
        return tables::equal_ignoring_case(column.key, alias);
      };
      if (!alias.empty() && std::ranges::none_of(section.columns(), same))
        section.value(aliases.emplace_back(alias), subject);
    }
  }
  return section;
}

std::string_view flag_meaning(FitFlag flag) {
  switch (flag) {
    case FitFlag::perfect:
      return "no errors beyond lapses, so the levels were too easy, or too far apart, to measure a "
             "limit";
    case FitFlag::chance:
      return "the answers do not rise clearly from chance";
    case FitFlag::grid_end:
      return "the estimate lies at an end of the range that was searched";
    case FitFlag::not_converged:
      return "the posterior is wider than [[max_sd]]";
    default:
      return "no trial could be used";
  }
}

}  // namespace

std::size_t flagged_count(const CohortFits& fits) {
  return fits.flags.size() - std::ranges::count(fits.flags, FitFlag::none);
}

std::vector<std::string> flag_notes(const CohortFits& fits) {
  std::map<FitFlag, std::size_t> counts;
  for (const FitFlag flag : fits.flags) ++counts[flag];
  counts.erase(FitFlag::none);
  std::vector<std::string> notes;
  notes.reserve(counts.size());
  for (const auto& [flag, count] : counts) {
    notes.push_back(spelled(fmt::format("{} flagged {}: {}.", counted(count, "fit is", "fits are"),
                                        flag_name(flag), flag_meaning(flag))));
  }
  if (2 * counts[FitFlag::chance] > fits.flags.size())
    notes.emplace_back("Check that the column of answers is not coded the other way around.");
  return notes;
}

Result describe_fits(const CohortFits& fits) {
  Result result = {.title = fits.title, .prose = flag_notes(fits), .notes = fits.trials.notes};
  result.sections.push_back(fits_section(fits));
  const FitColumn& estimates = fits.columns[0];
  const double median = stats::finite_median(estimates.values);
  result.summary.values(fits.facts)
      .value("median_" + estimates.name, median)
      .value("flagged", flagged_count(fits))
      .value("rows_left_out", fits.trials.rows_left_out)
      .value("notes", result.notes)
      .value("methods", fits.methods);
  if (const std::size_t usable = fits.flags.size() - flagged_count(fits); usable > 1) {
    result.prose.insert(result.prose.begin(), fmt::format("Median {} of {}: {}.", estimates.name,
                                                          counted(usable, "fit"), number(median)));
  }
  return result;
}

}  // namespace numerus::analysis
