#include "analysis/psychophysics/trials.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "numerus/analysis/columns.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"
#include "tables/cells.hpp"

namespace numerus::analysis {
namespace {

using tables::Categories;
using tables::Table;

arma::vec read_stimuli(const Table& table, std::size_t column, const StimulusRule& rule) {
  arma::vec values = table.scores(column);
  for (std::size_t row = 0; row < values.n_elem; ++row) {
    try {
      if (!std::isnan(values[row])) values[row] = rule(values[row]);
    } catch (const InputError& error) {
      throw table.error(row, column,
                        fmt::format("{}, and this is {}", error.problem().cause, values[row]),
                        error.problem().remedy);
    }
  }
  return values;
}

/// The sub-X of a BIDS name, or else the name without its extensions.
std::string subject_in_name(const std::string& file) {
  std::filesystem::path name = std::filesystem::path(file).filename();
  if (const auto label = tables::bids_entity(name, "sub")) return "sub-" + *label;
  if (name.extension() == ".gz") name = name.stem();
  return name.stem();
}

Categories subjects_from_files(const Table& table) {
  std::vector<std::size_t> starts;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    if (row == 0 || table.file(row) != table.file(starts.back())) starts.push_back(row);
  }
  std::vector<std::string> names;
  std::set<std::string> plain_names;
  bool clash = false;
  for (const std::size_t start : starts) {
    names.push_back(subject_in_name(table.file(start)));
    clash |= !names.back().starts_with("sub-") && !plain_names.insert(names.back()).second;
  }
  // Files such as anna/trials.csv and ben/trials.csv are not one person.
  for (std::size_t k = 0; clash && k < starts.size(); ++k) names[k] = table.file(starts[k]);

  Categories subjects{.levels = names};
  sort_distinct(subjects.levels, tables::natural_less);
  starts.push_back(table.row_count());
  for (std::size_t k = 0; k < names.size(); ++k) {
    const auto level = std::ranges::lower_bound(subjects.levels, names[k], tables::natural_less);
    subjects.codes.resize(starts[k + 1], level - subjects.levels.begin());
  }
  return subjects;
}

/// Two spellings would split one person's trials between two fits.
void refuse_respelled(const std::vector<std::string>& subjects, const TrialSource& source) {
  std::map<std::string, const std::string*> spellings;
  for (const std::string& subject : subjects) {
    const auto [first, is_new] = spellings.emplace(tables::loose_id(subject), &subject);
    if (is_new) continue;
    throw InputError({.file = tables::list_some(source.files),
                      .cause = fmt::format("the subjects {} and {} may be one person",
                                           tables::quote(*first->second), tables::quote(subject)),
                      .remedy = "Spell the ID one way, or give two people IDs that differ more."});
  }
}

/// An ID that was left at its default would pool the people whom the files' names tell apart.
void refuse_shared_ids(const Table& table, std::size_t column, const Categories& subjects) {
  std::vector<std::string> owners(subjects.levels.size());
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const std::uint32_t code = subjects.codes[row];
    if (code == Categories::missing ||
        (row > 0 && code == subjects.codes[row - 1] && &table.file(row) == &table.file(row - 1)))
      continue;
    const std::string owner = subject_in_name(table.file(row));
    if (!owner.starts_with("sub-")) continue;
    if (owners[code].empty()) owners[code] = owner;
    if (tables::loose_id(owners[code]) == tables::loose_id(owner)) continue;
    throw table.error(row, column,
                      fmt::format("the files of {} and {} have the same ID", owners[code], owner),
                      "Correct the ID, or name its column with [[id]] if they are one person.");
  }
}

Categories read_subjects(const Table& table, const TrialSource& source, GroupedTrials& trials) {
  const std::optional<std::size_t> column =
      source.names_id() ? table.column(source.table.id) : tables::find_id_column(table, false);
  if (column) trials.id_column = table.name(*column);
  if (!source.names_id()) {
    trials.notes.push_back(
        column ? fmt::format("Subjects come from the column '{}'.", trials.id_column)
               : spelled("Each file is taken as one subject; [[id]] names a column of subjects."));
  }
  if (!column) return subjects_from_files(table);
  Categories subjects = table.categories(*column);
  if (!source.names_id() && table.files().size() > 1) refuse_shared_ids(table, *column, subjects);
  return subjects;
}

/// Renumbers the rows by the pairs of their code and their level of `factor`, in the order of the
/// pairs, and returns the pairs. A row that lacks either becomes missing.
std::vector<std::array<std::uint32_t, 2>> cross(std::vector<std::uint32_t>& codes,
                                                const std::vector<std::uint32_t>& factor) {
  std::map<std::array<std::uint32_t, 2>, std::uint32_t> numbers;
  std::vector<const std::uint32_t*> number_of(codes.size());
  for (std::size_t row = 0; row < codes.size(); ++row) {
    if (codes[row] == Categories::missing || factor[row] == Categories::missing) continue;
    const bool as_before =
        row > 0 && codes[row] == codes[row - 1] && factor[row] == factor[row - 1];
    number_of[row] = as_before ? number_of[row - 1] : &numbers[{codes[row], factor[row]}];
  }
  std::vector<std::array<std::uint32_t, 2>> pairs;
  for (auto& [pair, number] : numbers) {
    number = pairs.size();
    pairs.push_back(pair);
  }
  for (std::size_t row = 0; row < codes.size(); ++row) {
    codes[row] = number_of[row] != nullptr ? *number_of[row] : Categories::missing;
  }
  return pairs;
}

/// Fills in the subjects, conditions and keys, and returns the group of each row.
std::vector<std::uint32_t> read_groups(const Table& table, const TrialSource& source,
                                       GroupedTrials& trials) {
  Categories subjects = read_subjects(table, source, trials);
  trials.subjects = std::move(subjects.levels);
  refuse_respelled(trials.subjects, source);
  std::vector<std::uint32_t> condition(table.row_count());
  trials.conditions = {{}};
  for (const std::string& name : source.by) {
    const std::size_t column = table.column(name);
    const Categories factor = table.groups(column);
    trials.by.push_back(table.name(column));
    std::vector<std::vector<std::string>> finer;
    for (const auto [coarse, level] : cross(condition, factor.codes)) {
      finer.push_back(trials.conditions[coarse]);
      finer.back().push_back(factor.levels[level]);
    }
    trials.conditions = std::move(finer);
  }
  for (const auto [subject, level] : cross(subjects.codes, condition)) {
    trials.keys.push_back({subject, level});
  }
  return std::move(subjects.codes);
}

/// Counts the rows that lack each value.
void report_left_out(const Table& table, const TrialSource& source,
                     const std::vector<std::string>& stimulus_columns, GroupedTrials& trials) {
  std::vector<std::string> names = stimulus_columns;
  names.push_back(source.correct);
  if (!trials.id_column.empty()) names.push_back(trials.id_column);
  append(names, source.by);
  std::vector<std::string> gaps;
  for (const std::string& name : names) {
    const std::size_t column = table.column(name);
    const std::size_t count =
        name == source.correct
            ? arma::find_nan((source.is_choice ? read_choices : read_responses)(table, column))
                  .eval()
                  .n_elem
            : std::ranges::count(table.categories(column).codes, Categories::missing);
    if (count > 0)
      gaps.push_back(fmt::format("{} {} {}", grouped(count), count == 1 ? "lacks" : "lack",
                                 table.name(column)));
  }
  trials.notes.push_back(fmt::format("Left out {} of {}: {}.", grouped(trials.rows_left_out),
                                     counted(table.row_count(), "row"), listed(gaps)));
}

void keep_complete_rows(const Table& table, const std::vector<std::uint32_t>& group_of,
                        GroupedTrials& trials) {
  std::vector<bool> left_out(group_of.size());
  std::vector<std::vector<arma::uword>> members(trials.keys.size());
  arma::uword kept = 0;
  for (std::size_t row = 0; row < group_of.size(); ++row) {
    bool complete = group_of[row] != Categories::missing && !std::isnan(trials.correct[row]);
    for (const arma::vec& values : trials.stimuli) complete &= !std::isnan(values[row]);
    left_out[row] = !complete;
    if (!complete) continue;
    trials.correct[kept] = trials.correct[row];
    for (arma::vec& values : trials.stimuli) values[kept] = values[row];
    members[group_of[row]].push_back(kept++);
  }
  trials.rows_left_out = group_of.size() - kept;
  if (kept > 0) table.note_lost_files(left_out);
  trials.correct.resize(kept);
  for (arma::vec& values : trials.stimuli) values.resize(kept);
  trials.groups = stats::TrialGroups(members.begin(), members.end());
}

[[noreturn]] void refuse_no_trials(const Table& table, const TrialSource& source,
                                   const std::string& id_column, std::vector<std::string> names) {
  names.push_back(source.correct);
  if (!id_column.empty()) names.push_back(id_column);
  append(names, source.by);
  const auto empty = std::ranges::find_if(names, [&](const std::string& name) {
    return table.categories(table.column(name)).levels.empty();
  });
  throw InputError({.file = tables::list_some(source.files),
                    .cause = empty == names.end()
                                 ? "no row has a stimulus, a response, a subject and a condition"
                                 : fmt::format("the column '{}' is empty in every row", *empty),
                    .remedy = "Check the names of the columns, and any [[where]]."});
}

}  // namespace

GroupedTrials read_trials(const TrialSource& source,
                          const std::vector<std::string>& stimulus_columns,
                          const StimulusRule& rule) {
  const Table table = tables::read_tables(source.files, source.table);
  GroupedTrials trials{.files = table.files()};
  for (const std::string& name : stimulus_columns) {
    trials.stimuli.push_back(read_stimuli(table, table.column(name), rule));
  }
  trials.correct =
      (source.is_choice ? read_choices : read_responses)(table, table.column(source.correct));
  keep_complete_rows(table, read_groups(table, source, trials), trials);
  if (trials.correct.empty()) refuse_no_trials(table, source, trials.id_column, stimulus_columns);

  const std::vector<std::string> table_notes = table.notes();
  trials.notes.insert(trials.notes.begin(), table_notes.begin(), table_notes.end());
  if (trials.rows_left_out > 0) report_left_out(table, source, stimulus_columns, trials);
  std::vector<bool> fitted(trials.subjects.size());
  for (const FitKey& key : trials.keys) fitted[key.subject] = true;
  std::vector<std::string> lost;
  for (std::size_t s = 0; s < fitted.size(); ++s) {
    if (!fitted[s]) lost.push_back(trials.subjects[s]);
  }
  if (!lost.empty()) {
    trials.notes.push_back(
        fmt::format("No row names a condition for {}.", tables::list_some(lost)));
  }
  return trials;
}

void add_parameter(CohortFits& fits, const std::string& name,
                   const std::vector<stats::CurveParameter>& values) {
  const std::string prefix = fits.columns.empty() ? "" : name + "_";
  fits.add_column(name, values, &stats::CurveParameter::value);
  fits.add_column(prefix + "low", values, [](const auto& each) { return each.interval.low; })
      .is_for_people = prefix.empty();
  fits.add_column(prefix + "high", values, [](const auto& each) { return each.interval.high; })
      .is_for_people = prefix.empty();
}

void declare_trials(OptionSet& set, TrialSource& source, bool needs_correct) {
  declare_files(set, source).required();
  Option correct =
      set.column("correct", source.correct, "1 or 0, true or false, correct or incorrect");
  if (needs_correct) correct.required();
  set.column("by", source.by, "Fit each level of these columns apart");
}

}  // namespace numerus::analysis
