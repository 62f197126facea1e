#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "cohort/runner/levels.hpp"
#include "numerus/cohort/group.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/stats/descriptives.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::cohort {

namespace {

using Subjects = std::map<std::string, GroupSubject>;

/// Gives each subject its row, and adds those that only the table has.
void add_table_rows(const tables::Table& table, Subjects& subjects) {
  const std::size_t column = participant_column(table);
  std::vector<std::string> ids;
  std::vector<std::string> visits;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    if (table.is_missing(row, column)) throw table.error(row, column, "the ID is missing");
    const std::string_view text = table.text(row, column);
    const std::string id(text.substr(tables::lower_case(text).starts_with("sub-") ? 4 : 0));
    const tables::VisitId visit =
        subjects.contains(id) ? tables::VisitId{id} : tables::split_visit(id);
    ids.push_back(visit.person);
    visits.push_back(visit.session);
  }
  // Rows that repeat a person may say which session they are of.
  const std::optional<std::size_t> sessions = tables::find_session_column(table);
  if (sessions && table.categories(column).levels.size() < ids.size()) {
    for (std::size_t row = 0; row < ids.size(); ++row) {
      const std::string_view label = table.text(row, *sessions);
      visits[row] = label.substr(label.starts_with("ses-") ? 4 : 0);
    }
  }
  auto labels = collect<std::string>(subjects, [&](const auto& entry) { return entry.first; });
  const std::vector<std::optional<std::size_t>> matches = tables::match_ids(ids, labels);
  for (std::size_t row = 0; row < ids.size(); ++row) {
    const std::string& label = matches[row] ? labels[*matches[row]] : ids[row];
    if (!subjects[label].table_rows.try_emplace(visits[row], row).second) {
      throw table.error(row, column, fmt::format("sub-{} has a second row", label),
                        "BIDS allows one row a participant. Remove one, and run 'group' again.");
    }
  }
}

std::string reason_for(const GroupSubject& subject, const StageStatus& page, bool in_input) {
  if (page.state == StageState::failed) return "failed: " + on_one_line(page.error);
  const auto is_done = [](const SetResult& set) { return set.status.state == StageState::done; };
  if (!in_input && std::ranges::none_of(subject.sets, is_done)) return "no scans";
  if (subject.sets.empty()) {
    return page.state == StageState::done ? "no scans that match" : "not processed";
  }
  std::vector<std::string> reasons;
  for (const SetResult& set : subject.sets) {
    if (set.kept()) continue;
    const std::string which = subject.sets.size() > 1 ? set.name.without({"sub"}).stem() + " " : "";
    reasons.push_back(which + set.reason());
  }
  return joined(reasons, " | ");
}

void check_one_setting_a_task(const Group& group, const CohortFolder& folder) {
  std::map<std::string, const SetResult*> first_of_task;
  for (const SetResult* set : group.sets()) {
    if (set->status.state != StageState::done) continue;
    const SetResult* first = first_of_task.try_emplace(set->name.value("task"), set).first->second;
    if (first->summary.settings_hash == set->summary.settings_hash) continue;
    std::vector<std::string> differing;
    for (const auto& option : set->summary.options) {
      if (std::ranges::count(first->summary.options, option) == 0)
        differing.push_back(option.first);
    }
    throw InputError(
        {.file = folder.path(),
         .cause =
             fmt::format("{} and {} were made with different settings ({})", first->name.stem(),
                         set->name.stem(),
                         differing.empty() ? "the atlas, the template or the version of the scans"
                                           : tables::list_some(differing)),
         .remedy = "Run the participant level on the whole cohort with one set of options."});
  }
}

void add_notes(Group& group, const std::set<std::string>& in_input) {
  std::vector<std::string> absent, unlisted;
  for (const GroupSubject& subject : group.subjects) {
    if (!subject.kept()) continue;
    if (!in_input.contains(subject.label)) absent.push_back("sub-" + subject.label);
    if (group.table && subject.table_rows.empty()) unlisted.push_back("sub-" + subject.label);
  }
  if (!absent.empty()) {
    group.notes.push_back(fmt::format(
        "Kept from an earlier run, though not in the input now: {}. To drop a subject, remove its "
        "folder from the output.",
        tables::list_some(absent)));
  }
  if (!unlisted.empty()) {
    group.notes.push_back(fmt::format("The input's participants.tsv has no row for {}.",
                                      tables::list_some(unlisted)));
  }
}

}  // namespace

std::size_t participant_column(const tables::Table& table) {
  for (const char* name : {"participant_id", "subject_id", "subject"}) {
    if (const std::optional<std::size_t> column = table.find(name)) return *column;
  }
  return table.column("participant_id");  // Throws, and lists the columns.
}

double least_score(const std::vector<const RunSummary*>& runs, const char* name) {
  double least = arma::datum::nan;
  for (const RunSummary* run : runs) {
    if (run->scores.contains(name)) least = std::fmin(least, run->scores.at(name));
  }
  return least;
}

std::span<const FitScoreColumn> Group::scores() const {
  for (const SetResult* set : sets()) {
    if (!std::ranges::all_of(set->summary.runs, [](auto& run) { return run.scores.empty(); }))
      return fit_columns;
  }
  return {};
}

std::vector<FitRank> Group::ranked_fits() const {
  std::vector<FitRank> ranks;
  for (const GroupSubject& subject : subjects) {
    if (!std::isnan(least_score(subject.runs(), fit_columns[0].name)))
      ranks.push_back({&subject, fit_columns.data(), arma::datum::inf});
  }
  for (const FitScoreColumn& score : fit_columns) {
    if (score.is_flag || ranks.empty()) continue;
    arma::vec values(collect<double>(
        ranks, [&](const FitRank& rank) { return least_score(rank.subject->runs(), score.name); }));
    const double median = stats::finite_median(values);
    values -= median;
    // Where all score nearly alike, a difference of 1% is still none to look at.
    values /= std::max(1.4826 * stats::finite_median(arma::abs(values)), 0.01 * std::abs(median));
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (values[i] < ranks[i].z) ranks[i] = {ranks[i].subject, &score, values[i]};
    }
  }
  std::ranges::stable_sort(ranks, {}, &FitRank::z);
  return ranks;
}

bool GroupSubject::kept() const { return std::ranges::any_of(sets, &SetResult::kept); }

std::vector<const RunSummary*> GroupSubject::runs() const {
  std::vector<const RunSummary*> all;
  for (const SetResult& set : sets) append(all, runs_of(set));
  return all;
}

std::vector<const RunSummary*> runs_of(const SetResult& set) {
  return collect<const RunSummary*>(set.summary.runs, [&](const RunSummary& run) { return &run; });
}

double mean_over_runs(const std::vector<const RunSummary*>& runs, double RunSummary::* measure) {
  const auto used = [](const RunSummary* run) { return run->exclusion.empty(); };
  const bool any_used = std::ranges::any_of(runs, used);
  std::vector<double> values;
  for (const RunSummary* run : runs) {
    if (used(run) || !any_used) values.push_back(run->*measure);
  }
  return values.empty() ? arma::datum::nan : arma::mean(arma::vec(values));
}

std::size_t Group::kept_subjects() const {
  return static_cast<std::size_t>(std::ranges::count_if(subjects, &GroupSubject::kept));
}

std::vector<const SetResult*> Group::sets() const {
  std::vector<const SetResult*> all;
  for (const GroupSubject& subject : subjects) {
    for (const SetResult& set : subject.sets) all.push_back(&set);
  }
  return all;
}

Group read_group(const imaging::Cohort& cohort, const CohortFolder& folder, unsigned threads) {
  const std::map<std::string, std::vector<imaging::BidsName>> stored = folder.sets();
  if (stored.empty()) {
    throw InputError({.file = folder.path(),
                      .cause = "it holds no subject's results",
                      .remedy = "Run the participant level first."});
  }
  Group group;
  Subjects subjects;
  std::set<std::string> in_input;
  for (const imaging::CohortSubject& subject : cohort.subjects) in_input.insert(subject.label);
  for (const std::string& label : in_input) subjects.try_emplace(label);
  for (const auto& entry : stored) subjects.try_emplace(entry.first);
  if (!cohort.participants_table.empty()) {
    group.table = tables::read_table(cohort.participants_table);
    add_table_rows(*group.table, subjects);
  }
  for (auto& [label, subject] : subjects) {
    subject.label = label;
    group.subjects.push_back(std::move(subject));
  }
  std::ranges::stable_sort(group.subjects, tables::natural_less, &GroupSubject::label);

  parallel_for(group.subjects.size(), threads, [&](std::size_t index, unsigned) {
    GroupSubject& subject = group.subjects[index];
    const bool has_scans = in_input.contains(subject.label);
    if (const auto sets = stored.find(subject.label); sets != stored.end()) {
      for (const imaging::BidsName& set : sets->second) subject.sets.push_back(folder.read(set));
    }
    const bool has_stage = has_scans || !subject.sets.empty();
    const StageStatus page = has_stage ? folder.page_stage(subject.label).status() : StageStatus{};
    subject.has_page = !page.files.empty();
    subject.reason = reason_for(subject, page, has_scans);
  });
  check_one_setting_a_task(group, folder);

  add_notes(group, in_input);
  return group;
}

}  // namespace numerus::cohort
