#include "analysis/connectomes/id_index.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/format.h>

#include "analysis/connectomes/edges.hpp"
#include "numerus/core/spelling.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"
#include "tables/table_data.hpp"

namespace numerus::analysis {

using namespace tables;

namespace {

std::size_t id_column(const Table& table, const std::string& name) {
  const std::optional<std::size_t> likely = table.find(name) ? std::nullopt : find_id_column(table);
  if (!likely || name != MatchOptions().id) return table.column(name);
  throw InputError({.file = table_name(table),
                    .cause = "there is no column " + quote(name),
                    .remedy = fmt::format("If the IDs are in {}, name that column with [[id]].",
                                          quote(table.name(*likely)))});
}

}  // namespace

std::string session_of(const std::string& file) {
  std::string session;
  if (const std::size_t at = file.rfind("_Condition");
      is_conn_results(file) && at != std::string::npos)
    return file.substr(at + 1, file.find('.', at) - at - 1);
  for (const std::filesystem::path& name : std::filesystem::path(file)) {
    const std::size_t mark = name.native().find("_MR");
    if (mark != std::string::npos) session = split_visit(name.native().substr(0, mark + 3)).session;
    session = bids_entity(name, "ses").value_or(session);
  }
  return session;
}

std::string no_row(const Table& table) {
  return table.row_count() == table.original_row_count()
             ? "no row in the table"
             : spelled("no row in the table that meets [[where]]");
}

IdIndex::IdIndex(const Table& table, const MatchOptions& options)
    : table_(table), column_(id_column(table, options.id)), sessions_(table.row_count()) {
  Categories ids = table.categories(column_);
  ids_ = std::move(ids.levels);
  rows_.resize(ids_.size());
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    if (ids.codes[row] != Categories::missing) rows_[ids.codes[row]].push_back(row);
  }
}

void IdIndex::read_sessions(const std::vector<std::string>& files) {
  std::map<std::string, std::string> labels;
  for (const std::string& file : files)
    labels.emplace(session_key(session_of(file)), session_of(file));
  labels.erase("");
  if (labels.empty()) return;
  const auto names_a_session = [&](const std::string& label) {
    return labels.contains(session_key(label));
  };
  if (std::ranges::any_of(ids_,
                          [&](auto& id) { return names_a_session(split_visit(id).session); })) {
    // A file that is named for a visit has the table's ID as it is.
    if (std::ranges::any_of(files,
                            [](auto& file) { return file.find("ses-") != std::string::npos; }))
      merge_visits();
    return;
  }
  const std::optional<std::size_t> column = find_session_column(table_);
  if (!column || column == column_) return;
  const Categories sessions = table_.categories(*column);
  if (!sessions.levels.empty() && std::ranges::none_of(sessions.levels, names_a_session)) {
    const std::string& label = labels.begin()->second;
    throw InputError(
        {.file = table_name(table_),
         .cause = fmt::format(
             "its column {} has the sessions {}, and none is that of a scan, such as {}",
             quote(table_.name(*column)), list_some(sessions.levels), quote(label)),
         .remedy = fmt::format(
             "If the rows are meant for those scans, pass [[derive 'session_id = \"{}\"']].",
             label)});
  }
  for (std::size_t row = 0; row < sessions_.size(); ++row) {
    if (sessions.codes[row] != Categories::missing)
      sessions_[row] = session_key(sessions.levels[sessions.codes[row]]);
  }
}

std::vector<std::size_t> IdIndex::rows_of(std::size_t id, const std::string& session) const {
  if (session.empty()) return rows_[id];
  std::vector<std::size_t> rows;
  for (const std::string& key : {session_key(session), std::string()}) {
    if (!rows.empty()) break;
    std::ranges::copy_if(rows_[id], std::back_inserter(rows),
                         [&](std::size_t row) { return sessions_[row] == key; });
  }
  return rows;
}

std::optional<std::size_t> IdIndex::row_of(std::size_t id,
                                           const std::vector<std::string>& sessions) const {
  std::set<std::size_t> found;
  for (const std::string& session : sessions) {
    for (const std::size_t row : rows_of(id, session)) found.insert(row);
  }
  const std::vector<std::size_t> rows(found.begin(), found.end());
  if (rows.size() <= 1) return rows.empty() ? std::nullopt : std::optional(rows[0]);
  const bool same_file = table_.file(rows[0]) == table_.file(rows[1]);
  throw table_.error(
      rows[1], column_,
      fmt::format("the ID {} is on two rows: this one and line {}{}", quote(ids()[id]),
                  table_.line(rows[0]), same_file ? "" : " of " + table_.file(rows[0])),
      "Remove one, or pick a row for each subject with [[where]].");
}

void IdIndex::refuse_no_match(const std::vector<std::string>& names,
                              const std::string& remedy) const {
  throw InputError(
      {.file = table_name(table_),
       .cause = fmt::format("no ID in column {} ({}) matches any connectome ({})",
                            quote(table_.name(column_)), list_some(ids(), 3), list_some(names, 2)),
       .remedy = remedy});
}

void IdIndex::merge_visits() {
  std::map<std::string, std::vector<std::size_t>, decltype(&natural_less)> people(natural_less);
  for (std::size_t id = 0; id < ids_.size(); ++id) {
    const auto [person, session] = split_visit(ids_[id]);
    for (const std::size_t row : rows_[id]) {
      people[person].push_back(row);
      sessions_[row] = session_key(session);
    }
  }
  ids_.clear();
  rows_.clear();
  for (auto& [person, rows] : people) {
    ids_.push_back(person);
    rows_.push_back(std::move(rows));
  }
}

}  // namespace numerus::analysis
