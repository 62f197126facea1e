#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/format.h>

#include "analysis/connectomes/edges.hpp"
#include "numerus/analysis/roster.hpp"
#include "numerus/core/spelling.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"
#include "tables/table_data.hpp"

namespace numerus::analysis {

using namespace tables;

namespace {

namespace fs = std::filesystem;

/// From the file's name, or else from a folder on its path.
std::string session_of(const std::string& file) {
  std::string session;
  if (const std::size_t at = file.rfind("_Condition");
      is_conn_results(file) && at != std::string::npos)
    return file.substr(at + 1, file.find('.', at) - at - 1);
  for (const fs::path& name : fs::path(file)) {
    const std::size_t mark = name.native().find("_MR");
    if (mark != std::string::npos) session = split_visit(name.native().substr(0, mark + 3)).session;
    session = bids_entity(name, "ses").value_or(session);
  }
  return session;
}

std::string without_session_prefix(std::string_view label) {
  return std::string(label.substr(label.starts_with("ses-") ? 4 : 0));
}

/// The rows of each ID, and the session that each row is of.
class IdIndex {
 public:
  IdIndex(const Table& table, const MatchOptions& options)
      : table_(table), column_(table.column(options.id)), sessions_(table.row_count()) {
    Categories ids = table.categories(column_);
    ids_ = std::move(ids.levels);
    rows_.resize(ids_.size());
    for (std::size_t row = 0; row < table.row_count(); ++row) {
      if (ids.codes[row] != Categories::missing) rows_[ids.codes[row]].push_back(row);
    }
  }

  /// Makes one ID of a person's visits, where the IDs name visits and the files name sessions. Or
  /// else takes the table's column of sessions.
  void read_sessions(const std::vector<std::string>& files) {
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

  [[nodiscard]] const std::vector<std::string>& ids() const { return ids_; }

  /// Given a session, only the rows of that one, or else those that name none.
  [[nodiscard]] std::vector<std::size_t> rows_of(std::size_t id,
                                                 const std::string& session = {}) const {
    if (session.empty()) return rows_[id];
    std::vector<std::size_t> rows;
    for (const std::string& key : {session_key(session), std::string()}) {
      if (!rows.empty()) break;
      std::ranges::copy_if(rows_[id], std::back_inserter(rows),
                           [&](std::size_t row) { return sessions_[row] == key; });
    }
    return rows;
  }

  /// The one row of an ID that serves all of some sessions. Only an ID that is used may not repeat:
  /// tables fill the ID of absent scans with one word.
  [[nodiscard]] std::optional<std::size_t> row_of(std::size_t id,
                                                  const std::vector<std::string>& sessions = {
                                                      ""}) const {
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

  [[noreturn]] void refuse_no_match(const std::vector<std::string>& names,
                                    const std::string& remedy) const {
    throw InputError({.file = table_name(table_),
                      .cause = fmt::format("no ID in column {} ({}) matches any connectome ({})",
                                           quote(table_.name(column_)), list_some(ids(), 3),
                                           list_some(names, 2)),
                      .remedy = remedy});
  }

 private:
  void merge_visits() {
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

  const Table& table_;
  std::size_t column_;
  std::vector<std::string> ids_;
  std::vector<std::vector<std::size_t>> rows_;
  std::vector<std::string> sessions_;  ///< A session_key() for each row; empty where it names none.
};

std::string no_row(const Table& table) {
  return table.row_count() == table.original_row_count()
             ? "no row in the table"
             : spelled("no row in the table that meets [[where]]");
}

/// The name without the entities in which the runs of a session differ.
std::string without_run(const std::string& file) {
  std::string name = name_of(file);
  for (const std::string key : {"run", "dir"}) {
    if (const std::optional<std::string> value = bids_entity(name, key)) {
      const std::size_t start = name.find(fmt::format("_{}-{}", key, *value));
      if (start != std::string::npos) name.erase(start, key.size() + value->size() + 2);
    }
  }
  return name;
}

/// Whether a file holds another's run among others, as XCP-D's file of joined runs does.
bool is_joined_from(const std::string& file, const std::string& part) {
  const auto own = bids_entities(name_of(file));
  const auto theirs = bids_entities(name_of(part));
  return without_run(file) == without_run(part) && own.size() < theirs.size() &&
         std::ranges::includes(theirs, own);
}

/// Refuses two files of one session that are versions of each other, or of other protocols.
void check_variants(const std::string& id, const std::string& file, const std::string& first,
                    bool average) {
  auto own = bids_entities(name_of(file));
  auto theirs = bids_entities(name_of(first));
  for (const auto& entity : theirs) own.try_emplace(entity.first, "none");
  for (const auto& [key, value] : own) {
    const EntityRole role = role_of(key);
    const std::string& other = theirs.try_emplace(key, "none").first->second;
    if (other == value || role == EntityRole::repeat || (average && role == EntityRole::protocol))
      continue;
    throw InputError(
        {.file = file,
         .cause = fmt::format("the ID {} is on two files that differ in {}: this one and {}",
                              quote(id), key, first),
         .remedy = fmt::format("Pick one, as in [[filter {}={}]].", key, other)});
  }
}

/// The files to average for one session.
std::vector<std::string> runs_of(const std::string& id, const std::vector<std::string>& files,
                                 bool average) {
  std::set<std::string> names;
  std::vector<std::string> runs;
  for (const std::string& file : files) {
    if (files.size() > 1) check_variants(id, file, files[0], average);
    const bool new_name = names.insert(name_of(file)).second;
    if (!new_name && bids_entity(name_of(file), "sub")) {
      throw InputError({.file = file,
                        .cause = fmt::format("it and {} are versions of one scan", files[0]),
                        .remedy = "Name only one of their folders."});
    }
    if (!average && (!new_name || without_run(file) != without_run(files[0]))) {
      throw InputError(
          {.file = file,
           .cause = fmt::format("the ID {} is on two files: this one and {}", quote(id), files[0]),
           .remedy = "Pick one visit's files with [[id_pattern]], or pass [[session average]] to "
                     "average them."});
    }
    if (std::ranges::none_of(files, [&](auto& other) { return is_joined_from(other, file); }))
      runs.push_back(file);
  }
  return runs;
}

bool names_one_session(const std::string& wanted) {
  return !wanted.empty() && wanted != "average" && wanted != "each";
}

/// What one subject's files give: a member for each session, one in all, or none. They have no
/// rows.
std::vector<Member> members_of(const std::string& id, const std::vector<std::string>& files,
                               const std::string& wanted) {
  std::map<std::string, std::vector<std::string>, decltype(&natural_less)> sessions(natural_less);
  for (const std::string& file : files) sessions[session_of(file)].push_back(file);
  if (wanted.empty() && sessions.size() > 1) {
    std::vector<std::string> labels;
    labels.reserve(sessions.size());
    for (const auto& [label, unused] : sessions) labels.push_back(label.empty() ? "none" : label);
    throw InputError(
        {.cause = fmt::format("{} has several sessions: {}", quote(id), list_some(labels, 10)),
         .remedy =
             fmt::format("Pass [[session {}]] for one, [[session average]], or [[session each]].",
                         labels.back())});
  }
  std::vector<Member> members;
  for (const auto& [label, runs] : sessions) {
    if (names_one_session(wanted) && label != without_session_prefix(wanted)) continue;
    if (members.empty() || wanted == "each") {
      members.push_back({.id = id, .session = wanted == "each" ? label : ""});
    }
    members.back().files.push_back(runs_of(id, runs, wanted == "average"));
  }
  return members;
}

void check_session(const std::vector<std::string>& files, const std::string& wanted) {
  if (!names_one_session(wanted)) return;
  std::set<std::string> labels;
  for (const std::string& file : files) labels.insert(session_of(file));
  if (labels.contains(without_session_prefix(wanted))) return;
  labels.erase("");
  throw InputError({.cause = "no file is of the session " + quote(wanted),
                    .remedy = labels.empty()
                                  ? "No name has a part ses-LABEL, so leave out [[session]]."
                                  : fmt::format("Pass [[session average]] or each, or one of {}.",
                                                list_some({labels.begin(), labels.end()}, 10))});
}

/// Leaves out tables that lie among the connectomes, and subjects who were excluded.
std::vector<std::string> candidate_files(const CohortFiles& cohort,
                                         const std::vector<std::string>& tables) {
  std::set<std::string> excluded;
  for (const LeftOut& each : cohort.excluded)
    excluded.insert(bids_entity(each.subject, "sub").value_or(each.subject));
  std::vector<std::string> files = cohort.files;
  std::erase_if(files, [&](const std::string& file) {
    std::error_code ignored;
    return excluded.contains(bids_entity(name_of(file), "sub").value_or("")) ||
           std::ranges::any_of(tables, [&](auto& own) {
             return name_of(own) == name_of(file) && fs::equivalent(own, file, ignored);
           });
  });
  return files;
}

void note_averages(Roster& roster) {
  std::size_t with_runs = 0;
  std::size_t with_sessions = 0;
  for (const Member& member : roster.members) {
    with_sessions += member.files.size() > 1;
    with_runs += std::ranges::any_of(member.files, [](auto& runs) { return runs.size() > 1; });
  }
  if (with_runs > 0)
    roster.notes.push_back(
        fmt::format("Runs were averaged for {}.", counted(with_runs, "subject")));
  if (with_sessions > 0)
    roster.notes.push_back(
        fmt::format("Sessions were averaged for {}.", counted(with_sessions, "subject")));
}

std::vector<std::string> read_subject_list(const std::string& source, const std::string& id,
                                           const ConnectomeStack& stack,
                                           const std::vector<std::string>& known) {
  const Table list = read_table(source, {.chosen_by_user = false});
  const std::size_t column = list.column(list.column_count() == 1 ? "" : id);
  std::vector<std::string> ids;
  // In a bare list of words, the first reads as a header.
  const std::string& head = list.name(column);
  const bool worded =
      list.data().layers[0].sheets[0]->origin != Origin::array && !parse_number(head);
  if (worded && list.row_count() + 1 == stack.subjects() &&
      (std::ranges::any_of(head, is_digit) || match_ids({head}, known)[0])) {
    ids.push_back(head);
  }
  const Categories listed = list.categories(column);
  for (std::size_t row = 0; row < list.row_count(); ++row) {
    if (listed.codes[row] == Categories::missing)
      throw list.error(row, column, "the ID is missing");
    ids.push_back(listed.levels[listed.codes[row]]);
  }
  if (ids.size() == stack.subjects()) return ids;
  throw InputError(
      {.file = source,
       .cause = fmt::format("it lists {}, but {} holds {}", counted(ids.size(), "subject"),
                            stack.source(), stack.subjects()),
       .remedy = "List one ID a line, in the order of the stack."});
}

Roster match_listed(const std::string& source, const std::vector<std::string>& ids,
                    const Table& table, const IdIndex& index) {
  const std::vector<std::optional<std::size_t>> matches = match_ids(ids, index.ids());
  Roster roster;
  std::set<std::size_t> used;
  for (std::size_t position = 0; position < ids.size(); ++position) {
    const std::optional<std::size_t> row =
        matches[position] ? index.row_of(*matches[position]) : std::nullopt;
    if (!row) {
      roster.left_out.push_back({ids[position], no_row(table)});
    } else if (used.insert(*row).second) {
      roster.members.push_back(
          {.id = index.ids()[*matches[position]], .row = *row, .position = position});
    } else {
      throw InputError({.file = source,
                        .cause = fmt::format("the ID {} is listed twice", quote(ids[position]))});
    }
  }
  if (roster.members.empty()) index.refuse_no_match(ids, "Name the column of IDs with [[id]].");
  roster.unmatched_rows = table.row_count() - roster.members.size();
  return roster;
}

Roster match_in_order(const ConnectomeStack& stack, const Table& table,
                      const MatchOptions& options) {
  const bool before_filter = table.original_row_count() == stack.subjects();
  if (!before_filter && table.row_count() != stack.subjects()) {
    throw InputError(
        {.file = table_name(table),
         .cause =
             fmt::format("the table has {}, but {} holds {}", counted(table.row_count(), "row"),
                         stack.source(), counted(stack.subjects(), "subject")),
         .remedy = "List the IDs of the stack, in its order, in a file for [[subjects]]."});
  }
  Roster roster = {.has_ids = table.find(options.id).has_value()};
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const std::size_t position = before_filter ? table.original_row(row) : row;
    roster.members.push_back(
        {.id = std::to_string(position + 1), .row = row, .position = position});
  }
  // A column that the user named must exist.
  if (table.find(options.id) || options.id != MatchOptions().id) {
    const IdIndex index(table, {.id = options.id});
    for (std::size_t id = 0; id < index.ids().size(); ++id)
      roster.members[*index.row_of(id)].id = index.ids()[id];
  }
  roster.notes.push_back(
      fmt::format("The {} of {} were matched to the rows of {} by order, not by ID.",
                  counted(stack.subjects(), "subject"), stack.source(), table_name(table)));
  return roster;
}

std::vector<std::string> as_named(std::vector<std::string> files, const MatchOptions& options) {
  for (std::string& file : files) file = without_base(file, options.base);
  return files;
}

}  // namespace

Roster match_cohort(const CohortFiles& cohort, const Table& table, const MatchOptions& options) {
  const std::vector<std::string> files = candidate_files(cohort, table.files());
  check_session(files, options.session);
  IdIndex index(table, options);
  index.read_sessions(files);
  const auto matches = match_files(as_named(files, options), index.ids(), options.id_pattern);

  Roster roster = {.left_out = cohort.excluded, .notes = cohort.notes};
  std::map<std::size_t, std::vector<std::string>> files_of;
  std::set<std::string> reported;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::optional<std::string> subject = bids_entity(name_of(files[i]), "sub");
    const std::string name = subject ? fmt::format("sub-{}", *subject) : files[i];
    if (matches[i]) {
      files_of[*matches[i]].push_back(files[i]);
    } else if (reported.insert(name).second) {
      roster.left_out.push_back({name, no_row(table)});
    }
  }
  if (files_of.empty()) {
    auto names = collect<std::string>(files, name_of);
    index.refuse_no_match(names,
                          "Name the column of IDs with [[id]], or say where the file names "
                          "hold them with [[id_pattern]].");
  }
  std::set<std::size_t> used;
  for (const auto& [level, own] : files_of) {
    const std::string& id = index.ids()[level];
    std::vector<Member> members = members_of(id, own, options.session);
    if (members.empty())
      roster.left_out.push_back({id, "no connectome of session " + options.session});
    for (Member& member : members) {
      std::vector<std::string> sessions;
      std::erase_if(member.files, [&, level = level](const std::vector<std::string>& runs) {
        const std::string session = session_of(runs[0]);
        const bool has_row = !index.rows_of(level, session).empty();
        has_row ? sessions.push_back(session)
                : roster.left_out.push_back({id, "no row of session " + session});
        return !has_row;
      });
      if (sessions.empty()) continue;
      used.insert(member.row = *index.row_of(level, sessions));
      roster.members.push_back(std::move(member));
    }
  }
  // Those who were excluded are reported as such, and not again as rows with no connectome.
  auto excluded = collect<std::string>(cohort.excluded, &LeftOut::subject);
  for (const std::optional<std::size_t> id : match_ids(excluded, index.ids())) {
    if (id) std::ranges::copy(index.rows_of(*id), std::inserter(used, used.end()));
  }
  roster.unmatched_rows = table.row_count() - used.size();
  note_averages(roster);
  return roster;
}

Roster list_cohort(const CohortFiles& cohort, const MatchOptions& options) {
  const std::vector<std::string> files = candidate_files(cohort, {});
  check_session(files, options.session);
  const std::vector<std::string> ids = ids_in_paths(as_named(files, options), options.id_pattern);
  Roster roster = {.left_out = cohort.excluded, .notes = cohort.notes};
  std::map<std::string, std::vector<std::string>, decltype(&natural_less)> files_of(natural_less);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (ids[i].empty()) {
      roster.left_out.push_back({files[i], spelled("no match of [[id_pattern]]")});
    } else {
      files_of[ids[i]].push_back(files[i]);
    }
  }
  for (const auto& [id, own] : files_of) {
    const std::vector<Member> members = members_of(id, own, options.session);
    if (members.empty())
      roster.left_out.push_back({id, "no connectome of session " + options.session});
    append(roster.members, members);
  }
  note_averages(roster);
  return roster;
}

Roster list_stack(const ConnectomeStack& stack, const std::string& subjects,
                  const MatchOptions& options) {
  std::vector<std::string> ids =
      stack.ids().empty() ? numbered_labels(stack.subjects()) : stack.ids();
  if (!subjects.empty()) ids = read_subject_list(subjects, options.id, stack, {});
  Roster roster = {.has_ids = !stack.ids().empty() || !subjects.empty()};
  for (std::size_t k = 0; k < ids.size(); ++k)
    roster.members.push_back({.id = ids[k], .position = k});
  return roster;
}

Roster match_stack(const ConnectomeStack& stack, const std::string& subjects, const Table& table,
                   const MatchOptions& options) {
  // The row names of R and pandas count the rows, unless someone set them.
  std::vector<std::string> counting = numbered_labels(stack.subjects());
  const bool from_one = stack.ids() == counting;
  counting.insert(counting.begin(), "0");
  counting.pop_back();
  const bool by_id = stack.names_ids() && (table.find(options.id) || find_id_column(table));
  if (subjects.empty() && !by_id && (stack.ids().empty() || from_one || stack.ids() == counting)) {
    return match_in_order(stack, table, options);
  }
  const IdIndex index(table, options);
  if (subjects.empty()) return match_listed(stack.source(), stack.ids(), table, index);
  return match_listed(subjects, read_subject_list(subjects, options.id, stack, index.ids()), table,
                      index);
}

}  // namespace numerus::analysis
