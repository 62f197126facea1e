#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/format.h>

#include "analysis/connectomes/edges.hpp"
#include "analysis/connectomes/id_index.hpp"
#include "numerus/analysis/roster.hpp"
#include "numerus/core/spelling.hpp"
#include "numerus/tables/ids.hpp"
#include "numerus/tables/text.hpp"
#include "tables/cells.hpp"

namespace numerus::analysis {

using namespace tables;

namespace {

namespace fs = std::filesystem;

std::string without_session_prefix(std::string_view label) {
  return std::string(label.substr(label.starts_with("ses-") ? 4 : 0));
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

}  // namespace numerus::analysis
