#include "report/analyses.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "numerus/stats/descriptives.hpp"
#include "report/plot.hpp"

namespace numerus::app {
namespace {

using namespace analysis;

// More would make a page that is slow to open and that nobody reads.
constexpr std::size_t most_subject_figures = 120;
constexpr std::size_t most_table_rows = 5000;
constexpr std::size_t most_conditions = 8;
constexpr Size small = {310, 250};

using FitList = std::vector<std::size_t>;

class FitFigures {
 public:
  explicit FitFigures(const CohortFits& fits)
      : fits_(fits), trials_(fits.trials), stimulus_(fits.plotted_stimulus(fits.trials)) {}

  /// A curve per condition, with the trials of the chosen fits pooled.
  [[nodiscard]] Plot psychometric(const FitList& chosen, Size size) const {
    Axis accuracy{.label = fits_.response_label, .high = 1.03};
    // Subjects share one scale, so that they can be compared at a glance.
    if (chosen.size() < fits_.flags.size()) accuracy.low = 0;
    Plot plot(stimulus_axis(), accuracy, size);
    const std::vector<FitList> conditions = by_condition(chosen);
    for (std::size_t c = 0; c < conditions.size(); ++c) {
      if (!conditions[c].empty()) add_curve(plot, conditions[c], style(c));
    }
    return plot;
  }

  [[nodiscard]] Plot distribution(const FitList& chosen) const {
    const std::vector<FitList> conditions = by_condition(chosen);
    if (conditions.size() == 1) {
      Plot plot({.label = fits_.estimate_label}, {.label = "Fits", .whole_numbers = true});
      return plot.histogram(estimates(chosen));
    }
    Axis x{.label = joined(trials_.by, ", ")};
    for (std::size_t c = 0; c < conditions.size(); ++c) x.categories.push_back(style(c).label);
    Plot plot(x, {.label = fits_.estimate_label});
    for (std::size_t c = 0; c < conditions.size(); ++c) {
      const std::vector<double> values = estimates(conditions[c]);
      if (values.empty()) continue;
      plot.box(c, values, {.color = color::series(c)})
          .strip(c, values, {.color = color::series(c)});
    }
    return plot;
  }

  [[nodiscard]] Plot track(const FitList& chosen) const {
    Plot plot({.label = "Trial", .whole_numbers = true}, stimulus_axis(), small);
    for (const std::size_t fit : chosen) {
      const arma::uvec& rows = trials_.groups[fit];
      const arma::vec shown = stimulus_.elem(rows);
      const arma::vec trial = arma::linspace(1, rows.n_elem, rows.n_elem);
      const arma::uvec errors = arma::find(trials_.correct.elem(rows) == 0);
      const std::string color = style(trials_.keys[fit].condition).color;
      plot.line(trial, shown, {.color = color, .size = 0.7});
      plot.points(arma::vec(trial.elem(errors)), arma::vec(shown.elem(errors)),
                  {.color = color::black});
      for (const double estimate : estimates({fit}))
        plot.horizontal_mark(estimate, {.color = color, .dashed = true});
    }
    return plot;
  }

  /// Those that are not flagged.
  [[nodiscard]] std::vector<double> estimates(const FitList& chosen, std::size_t column = 0) const {
    std::vector<double> values;
    for (const std::size_t fit : chosen) {
      if (fits_.flags[fit] == stats::FitFlag::none)
        values.push_back(fits_.columns[column].values[fit]);
    }
    return values;
  }

  [[nodiscard]] bool pools_conditions() const {
    return trials_.conditions.size() > most_conditions;
  }

 private:
  [[nodiscard]] Axis stimulus_axis() const {
    return {.label = fits_.stimulus_label, .log = fits_.stimulus_is_log};
  }

  [[nodiscard]] std::vector<FitList> by_condition(const FitList& chosen) const {
    if (pools_conditions()) return {chosen};
    std::vector<FitList> conditions(trials_.conditions.size());
    for (const std::size_t fit : chosen) conditions[trials_.keys[fit].condition].push_back(fit);
    return conditions;
  }

  [[nodiscard]] Style style(std::size_t condition) const {
    if (pools_conditions()) return {};
    return {.label = joined(trials_.conditions[condition], ", "),
            .color = color::series(condition)};
  }

  void add_curve(Plot& plot, const FitList& chosen, const Style& style) const {
    std::vector<double> shown;
    std::vector<double> correct;
    for (const std::size_t fit : chosen) {
      for (const arma::uword row : trials_.groups[fit]) {
        if (!std::isfinite(stimulus_[row])) continue;
        shown.push_back(stimulus_[row]);
        correct.push_back(trials_.correct[row]);
      }
    }
    if (shown.empty()) return;
    // Few trials on many levels, as QUEST leaves them, would give a row of zeros and ones.
    const std::size_t most_bins =
        fits_.is_adaptive ? std::clamp<std::size_t>(shown.size() / 8, 1, 12) : 12;
    const std::vector<stats::TrialBin> bins = stats::bin_trials(shown, correct, most_bins);
    const auto each = [&](double stats::TrialBin::* field) { return collect<double>(bins, field); };
    const std::vector<double> x = each(&stats::TrialBin::stimulus);
    plot.error_bars(x, each(&stats::TrialBin::low), each(&stats::TrialBin::high),
                    {.color = style.color, .size = 0.6});
    plot.points(x, each(&stats::TrialBin::accuracy), style);

    std::vector<double> medians(fits_.columns.size());
    for (std::size_t k = 0; k < medians.size(); ++k)
      medians[k] = stats::finite_median(estimates(chosen, k));
    if (std::isnan(medians[0])) return;
    const double low = fits_.curve_start.value_or(x.front());
    const double high = x.back();
    const arma::vec along = fits_.stimulus_is_log
                                ? arma::logspace(std::log10(low), std::log10(high), 80)
                                : arma::linspace(low, high, 80);
    arma::vec accuracy = along;
    accuracy.transform([&](double stimulus) { return fits_.curve(stimulus, medians); });
    plot.line(along, accuracy, {.color = style.color});
  }

  const CohortFits& fits_;
  const GroupedTrials& trials_;
  arma::vec stimulus_;
};

/// "w = 0.202, chance".
std::string outcome(const CohortFits& fits, const FitList& chosen) {
  if (chosen.size() > 3) return counted(chosen.size(), "fit");
  std::vector<std::string> parts;
  for (const std::size_t fit : chosen) {
    const bool usable = fits.flags[fit] == stats::FitFlag::none;
    parts.push_back(usable ? fmt::format("{} = {}", fits.columns[0].name,
                                         number(fits.columns[0].values[fit], 3))
                           : fmt::format("flagged {}", flag_name(fits.flags[fit])));
  }
  return listed(parts);
}

void add_subject_figures(Report& report, const CohortFits& fits, const FitFigures& figures) {
  std::vector<FitList> subjects(fits.trials.subjects.size());
  for (std::size_t fit = 0; fit < fits.flags.size(); ++fit)
    subjects[fits.trials.keys[fit].subject].push_back(fit);
  std::erase(subjects, FitList());

  report.section("Each subject");
  const std::size_t room = most_subject_figures / (fits.is_adaptive ? 2 : 1);
  if (subjects.size() > room) {
    std::ranges::stable_partition(
        subjects, [&](const FitList& own) { return figures.estimates(own).size() < own.size(); });
    report.paragraph(fmt::format("These are {} of the {}, flagged ones first.", room,
                                 counted(subjects.size(), "subject")));
    subjects.resize(room);
  }
  // Figures are named by position, since an ID may hold any character.
  const auto add_each = [&](std::string_view kind, const auto& draw) {
    for (const FitList& own : subjects) {
      const std::size_t subject = fits.trials.keys[own[0]].subject;
      const std::string& id = fits.trials.subjects[subject];
      report.figure(fmt::format("{}-{:03}", kind, subject + 1), draw(own).title(id).svg(),
                    fmt::format("Subject {}: {}.", id, outcome(fits, own)));
    }
  };
  add_each("psychometric", [&](const FitList& own) { return figures.psychometric(own, small); });
  if (!fits.is_adaptive) return;
  report.section("Trial by trial").paragraph("Dots mark errors. The dashed line is the threshold.");
  add_each("track", [&](const FitList& own) { return figures.track(own); });
}

}  // namespace

Report fit_report(const std::string& title, const CohortFits& fits) {
  Report report(title, fits.title);
  const FitFigures figures(fits);
  FitList all(fits.flags.size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<double> usable = figures.estimates(all);

  report.key_figures(
      {{"Median " + fits.columns[0].name, number(stats::finite_median(usable), 3),
        "of " + counted(usable.size(), "fit")},
       {"Subjects", grouped(fits.trials.subjects.size()),
        counted(fits.trials.correct.n_elem, "trial")},
       {"Flagged", grouped(flagged_count(fits)), "of " + counted(all.size(), "fit")}});
  for (const std::string& note : flag_notes(fits)) report.warning(note);
  if (!fits.trials.notes.empty()) report.bullets(fits.trials.notes);

  report.section("Results");
  report.figure(
      "psychometric", figures.psychometric(all, {}).svg(),
      fmt::format(
          "All trials, with 95% Wilson intervals. A curve is the model at the median estimates.{}",
          figures.pools_conditions() ? " Conditions are pooled in all figures." : ""));
  if (usable.size() > 1) {
    report.figure("distribution", figures.distribution(all).svg(),
                  "The fits that are not flagged.");
  }
  TextTable table = describe_fits(fits).sections[0].table();
  const bool cut = table.rows.size() > most_table_rows;
  if (cut) table.rows.resize(most_table_rows);
  report.table(table, cut ? fmt::format("The first {} fits. subjects.tsv has them all.",
                                        grouped(most_table_rows))
                          : "Every fit. subjects.tsv has them in full precision.");
  if (fits.trials.subjects.size() > 1 || fits.is_adaptive)
    add_subject_figures(report, fits, figures);
  report.methods(fits.methods);
  return report;
}

}  // namespace numerus::app
