// The columns that CPM uses, and a cohort's own figures of motion.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/format.h>

#include "analysis/dataset/reader.hpp"
#include "numerus/stats/cpm.hpp"
#include "numerus/stats/inference.hpp"
#include "numerus/store/words.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"
#include "numerus/tables/tsv.hpp"

namespace numerus::analysis {
namespace {

using tables::Table;

std::optional<std::size_t> column_if_named(const Table& table, const std::string& name) {
  return name.empty() ? std::nullopt : std::optional(table.column(name));
}

/// Whether most cells are words. A few words among numbers are slips, and must be refused.
bool holds_words(const Table& rows, std::size_t column) {
  if (rows.is_numeric(column)) return false;
  std::ptrdiff_t excess = 0;
  for (std::size_t row = 0; row < rows.row_count(); ++row) {
    std::string text(rows.text(row, column));
    std::ranges::replace(text, ',', '.');
    if (!rows.is_missing(row, column)) excess += tables::parse_number(text) ? -1 : 1;
  }
  return excess > 0;
}

Grouping grouping_of(const Table& rows, std::optional<std::size_t> column) {
  if (!column) return {};
  const tables::Categories groups = rows.categories(*column);
  return {rows.name(*column), arma::conv_to<arma::uvec>::from(groups.codes), groups.levels};
}

Target target_of(const Table& rows, std::size_t column) {
  Target target = {.name = rows.name(column)};
  if (holds_words(rows, column)) {
    const Grouping classes = grouping_of(rows, column);
    if (classes.levels.size() > 2) {
      throw rows.error(0, column,
                       fmt::format("the score is words ({}), and not of two classes",
                                   tables::list_some(classes.levels)),
                       "Pick a column of numbers, or keep two classes with [[where]].");
    }
    target.scores = arma::conv_to<arma::vec>::from(classes.codes);
    target.classes = classes.levels;
  } else {
    target.scores = rows.numbers(column);
    if (stats::is_two_class(target.scores)) {
      target.classes = {tables::number_text(target.scores.min()),
                        tables::number_text(target.scores.max())};
    }
  }
  if (target.scores.min() < target.scores.max()) return target;
  throw InputError(
      {.file = rows.file(0),
       .place = fmt::format("column '{}'", target.name),
       .cause = fmt::format("the score is constant: all {} have {}",
                            counted(target.scores.n_elem, "subject"), rows.text(0, column)),
       .remedy = "Pick another [[target]]."});
}

/// A column for each level, so that none is the reference. Two levels need only one.
arma::mat indicators(const Grouping& grouping) {
  arma::mat columns(grouping.codes.n_elem, grouping.levels.size());
  for (arma::uword row = 0; row < columns.n_rows; ++row) columns(row, grouping.codes[row]) = 1;
  return columns.n_cols == 2 ? columns.tail_cols(1) : columns;
}

void require_enough(const std::vector<Member>& members, const std::vector<LeftOut>& dropped) {
  constexpr std::size_t fewest = stats::cpm_min_training_subjects + 1;
  if (members.size() >= fewest) return;
  std::vector<std::string> reasons;
  reasons.reserve(dropped.size());
  for (const auto& [subject, reason] : dropped)
    reasons.push_back(fmt::format("{} ({})", subject, reason));
  throw InputError(
      {.cause = fmt::format(
           "too few subjects: {} with both a connectome and a score, where CPM needs at least {}",
           members.size(), fewest),
       .remedy = reasons.empty() ? "" : fmt::format("Left out: {}.", tables::list_some(reasons))});
}

/// Refuses folds that part a group, in the table's own words.
void check_groups_whole(const Table& rows, std::size_t fold_column, const Dataset& inputs) {
  std::map<arma::uword, arma::uword> fold_of_group;
  for (arma::uword row = 0; row < inputs.groups.codes.n_elem; ++row) {
    const arma::uword group = inputs.groups.codes[row];
    const arma::uword fold =
        fold_of_group.try_emplace(group, inputs.folds.codes[row]).first->second;
    if (fold == inputs.folds.codes[row]) continue;
    throw rows.error(
        row, fold_column,
        fmt::format("the {} '{}' is in this fold and in fold '{}'", inputs.groups.column,
                    inputs.groups.levels[group], inputs.folds.levels[fold]),
        "Keep each group in one fold, or its members give each other's scores away.");
  }
}

/// Where people have several connectomes, makes each a group, unless groups are set, which must
/// then keep people whole.
void group_sessions(Dataset& inputs) {
  if (inputs.sessions.empty() && inputs.people() == inputs.subjects.size()) return;
  Grouping& groups = inputs.groups;
  const bool named = !groups.codes.is_empty();
  if (!named) groups = {"subject", arma::uvec(inputs.subjects.size())};
  std::map<std::string, arma::uword> group_of;
  for (std::size_t k = 0; k < inputs.subjects.size(); ++k) {
    const std::string person = tables::split_visit(inputs.subjects[k]).person;
    const auto [entry, is_new] =
        group_of.try_emplace(person, named ? groups.codes[k] : group_of.size());
    if (!named) {
      if (is_new) groups.levels.push_back(person);
      groups.codes[k] = entry->second;
    } else if (groups.codes[k] != entry->second) {
      throw InputError(
          {.place = fmt::format("column '{}'", groups.column),
           .cause = fmt::format("the sessions of '{}' are in different groups", person),
           .remedy = "A group must hold all of a subject's sessions."});
    }
  }
}

}  // namespace

CohortMotion::CohortMotion(const std::string& participants_table) {
  if (participants_table.empty()) return;
  read(participants_table);
  const auto by_connectome =
      std::filesystem::path(participants_table).replace_filename("connectomes.tsv");
  if (std::filesystem::exists(by_connectome)) read(by_connectome);
}

void CohortMotion::read(const std::string& file) {
  const tables::Table table = tables::read_table(file);
  if (!table.find(column)) return;
  const arma::vec motion = table.numbers(table.column(column));
  // A subject's own table may have columns of these names too.
  const bool by_connectome = file.ends_with("connectomes.tsv");
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const auto cell = [&](const char* name, std::string_view prefix) {
      const std::size_t at = table.column(name);
      std::string_view text = table.is_missing(row, at) ? "" : table.text(row, at);
      if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
      return std::string(text);
    };
    figures_[{cell("participant_id", "sub-"), by_connectome ? cell("session_id", "ses-") : "",
              by_connectome ? cell("task", "") : ""}] = motion[row];
  }
}

double CohortMotion::of_file(const std::string& file) const {
  const auto entity = [name = std::filesystem::path(file).filename()](const char* key) {
    return tables::bids_entity(name, key).value_or("");
  };
  auto found = figures_.find({entity("sub"), entity("ses"), entity("task")});
  if (found == figures_.end()) found = figures_.find({entity("sub"), "", ""});
  return found == figures_.end() ? stats::undefined : found->second;
}

arma::vec CohortMotion::of(const std::vector<Member>& members) const {
  arma::vec motion(members.size());
  for (std::size_t k = 0; k < members.size(); ++k) {
    for (const std::vector<std::string>& runs : members[k].files) motion[k] += of_file(runs[0]);
    motion[k] /= members[k].files.size();
  }
  return motion;
}

Variables::Variables(Table table, const DatasetOptions& options,
                     const std::string& participants_table)
    : table_(std::move(table)),
      cohort_motion_(participants_table),

      site_(column_if_named(table_, options.site)),
      group_(column_if_named(table_, options.group)),
      fold_(column_if_named(table_, options.fold_column)),
      motion_(column_if_named(table_, options.motion)) {
  if (options.targets.empty() && table_.column_count() > 1) {
    throw InputError({.file = table_.file(0),
                      .cause = "the table has several columns",
                      .remedy = fmt::format("Name the score with [[target]]: one of {}.",
                                            tables::list_some(table_.names(), 20))});
  }
  std::set<std::size_t> taken;
  const auto claim = [&](const std::string& name) {
    const std::size_t column = table_.column(name);
    if (taken.insert(column).second) return column;
    throw InputError({.cause = fmt::format(
                          "the column '{}' is named twice among the targets, confounds and site",
                          table_.name(column))});
  };
  if (options.targets.empty()) targets_.push_back(claim(""));
  for (const std::string& name : options.targets) targets_.push_back(claim(name));

  // The folder's own table has only each subject's mean, and not that of the scans in use.
  std::error_code ignored;
  const std::optional<std::size_t> own = table_.find(CohortMotion::column);
  const bool from_cohort =
      !cohort_motion_.empty() &&
      (!own || std::filesystem::equivalent(table_.file(0), participants_table, ignored));
  if (from_cohort && motion_ == own) motion_.reset();
  if (!from_cohort && !motion_ && own && table_.is_numeric(*own)) motion_ = own;
  for (const std::string& name : options.confounds) {
    if (name.starts_with("factor(") && name.ends_with(")")) {
      confounds_.push_back({claim(name.substr(7, name.size() - 8)), true});
    } else if (from_cohort && tables::equal_ignoring_case(name, CohortMotion::column)) {
      confounds_.emplace_back();
    } else {
      confounds_.push_back({claim(name)});
    }
  }
  if (site_) confounds_.push_back({claim(options.site), true});
}

Table Variables::rows_of(const std::vector<Member>& members) const {
  auto rows = collect<std::size_t>(members, &Member::row);
  return table_.select_rows(rows);
}

void Variables::drop_incomplete(std::vector<Member>& members, std::vector<LeftOut>& dropped) const {
  const Table rows = rows_of(members);
  std::vector<std::string> reasons(members.size());
  const auto need_values = [&](const arma::vec& values, const std::string& what) {
    for (const arma::uword k : arma::uvec(arma::find_nonfinite(values))) {
      if (reasons[k].empty()) reasons[k] = "no " + what;
    }
  };
  const auto need = [&](std::optional<std::size_t> column, bool as_words, const std::string& what) {
    if (!column || members.empty()) return;

    if (!as_words && !holds_words(rows, *column)) return need_values(rows.scores(*column), what);
    arma::vec codes(members.size());
    static_cast<void>(rows.write_levels({*column, codes.memptr()}));
    need_values(codes, what);
  };
  for (const std::size_t target : targets_) {
    need(target, false, targets_.size() == 1 ? "score" : rows.name(target));
  }
  for (const auto& [column, as_category] : confounds_) {
    if (!column) need_values(cohort_motion_.of(members), CohortMotion::column);
    need(column, as_category, column ? rows.name(*column) : "");
  }
  need(group_, true, "group");
  need(fold_, true, "fold");
  std::vector<Member> kept;
  for (std::size_t k = 0; k < members.size(); ++k) {
    if (reasons[k].empty()) {
      kept.push_back(std::move(members[k]));
    } else {
      const std::string& session = members[k].session;
      dropped.push_back(
          {members[k].id, reasons[k] + (session.empty() ? "" : " in session " + session)});
    }
  }
  members = std::move(kept);
}

void Variables::fill_confounds(const std::vector<Member>& members, Dataset& inputs) const {
  const Table rows = rows_of(members);
  inputs.confounds.clear();
  inputs.confound_values.reset();
  for (const auto& [column, as_category] : confounds_) {
    Confound confound = {column ? rows.name(*column) : CohortMotion::column};
    arma::mat values;
    if (column && (as_category || holds_words(rows, *column))) {
      const Grouping levels = grouping_of(rows, column);
      confound.levels = levels.levels.size();
      if (2 * confound.levels > rows.row_count()) {
        throw rows.error(
            0, *column,
            fmt::format("a category of {} leaves too little to compare among {}",
                        counted(confound.levels, "level"), counted(rows.row_count(), "subject")),
            "For families or repeated scans, use [[group]].");
      }
      values = indicators(levels);
    } else {
      values = column ? rows.numbers(*column) : cohort_motion_.of(members);
    }
    if (values.min() == values.max()) confound.levels = 1;
    inputs.confounds.push_back(confound);
    inputs.confound_values = arma::join_rows(inputs.confound_values, values);
  }
}

void Variables::fill(const std::vector<Member>& members, Dataset& inputs) const {
  require_enough(members, inputs.dropped_subjects);
  const Table rows = rows_of(members);
  inputs.targets.clear();
  for (const std::size_t column : targets_) inputs.targets.push_back(target_of(rows, column));
  if (motion_) {
    inputs.motion = rows.scores(*motion_);
  } else if (!cohort_motion_.empty()) {
    inputs.motion = cohort_motion_.of(members);
  }
  inputs.motion_column = motion_ ? rows.name(*motion_) : CohortMotion::column;
  fill_confounds(members, inputs);
  inputs.sites = grouping_of(rows, site_);
  inputs.groups = grouping_of(rows, group_);
  inputs.folds = grouping_of(rows, fold_);
  group_sessions(inputs);
  if (group_ && inputs.groups.levels.size() < 2) {
    throw rows.error(0, *group_, "every subject is in the same group",
                     "A group is a family or a person.");
  }
  if (!fold_) return;
  if (inputs.folds.levels.size() < 2) {
    throw rows.error(0, *fold_, "every subject is in the same fold",
                     "A fold column needs two or more values.");
  }
  check_groups_whole(rows, *fold_, inputs);
}

}  // namespace numerus::analysis
