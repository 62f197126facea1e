#include "numerus/tables/ids.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <regex>
#include <set>
#include <span>
#include <unordered_map>

#include <fmt/format.h>

#include "numerus/core/error.hpp"
#include "numerus/tables/table.hpp"
#include "numerus/tables/text.hpp"
#include "tables/cells.hpp"
#include "tables/numbering.hpp"

namespace numerus::tables {
namespace {

using Matches = std::vector<std::optional<std::size_t>>;
using Index = std::unordered_map<std::string, std::size_t>;
constexpr std::size_t several = SIZE_MAX;

/// Nearly all IDs match as written, and a join may bring a million.
Matches match_as_written(const std::vector<std::string>& ids,
                         const std::vector<std::string>& known) {
  Numbering numbering(known.size());
  std::vector<const std::string*> texts;
  const auto number_of = [&](const std::string& id) {
    const std::size_t number =
        numbering.number(hash_of(id), [&](std::uint32_t met) { return *texts[met] == id; });
    if (number == texts.size()) texts.push_back(&id);
    return number;
  };
  for (const std::string& id : known) number_of(id);
  const std::size_t distinct = texts.size();
  Matches matches(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const std::size_t number = number_of(ids[i]);
    if (number < distinct && !ids[i].empty()) matches[i] = texts[number] - known.data();
  }
  return matches;
}

std::string without_prefix(const std::string& id) {
  return equal_ignoring_case(id.substr(0, 4), "sub-") ? id.substr(4) : id;
}

std::string without_case(const std::string& id) { return lower_case(without_prefix(id)); }

std::string without_zeros(const std::string& id) {
  const std::string text = without_case(id);
  std::string key;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool leading = text[i] == '0' && (key.empty() || !is_digit(key.back()));
    if (!leading || !is_digit(text[i + 1])) key += text[i];
  }
  return key;
}

/// BIDS allows only letters and digits in a label. Between two digits a separator counts still.
std::string without_separators(const std::string& id) {
  const std::string text = without_case(id);
  std::string key;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool between_digits = i > 0 && is_digit(text[i - 1]) && is_digit(text[i + 1]);
    if (between_digits || (text[i] != '_' && text[i] != '-' && text[i] != ' ')) key += text[i];
  }
  return without_zeros(key);
}

/// From each key to the one text that has it, or to `several`.
Index index_by(const std::vector<std::string>& texts, std::string (*key)(const std::string&)) {
  Index index;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const auto [entry, fresh] = index.emplace(key(texts[i]), i);
    if (!fresh && entry->second != several && texts[entry->second] != texts[i]) {
      entry->second = several;
    }
  }
  return index;
}

bool in_token(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

/// The names along a path, from the file's own upward.
std::vector<std::string> names_upward(const std::string& file) {
  auto names = collect<std::string>(std::filesystem::path(file).lexically_normal(),
                                    [&](const auto& name) { return name.string(); });
  std::ranges::reverse(names);
  if (names.empty()) names.emplace_back();
  return names;
}

/// Every run of whole tokens, such as NYU, 0050952 and NYU_0050952. With `split_digits`, a
/// change between letters and digits also ends a token, as in ROISignals_S012.
std::vector<std::string> token_runs(const std::string& name, bool split_digits) {
  std::vector<std::size_t> starts;
  std::vector<std::size_t> ends;
  const auto joined = [&](std::size_t i) {
    return i > 0 && i < name.size() && in_token(name[i - 1]) && in_token(name[i]) &&
           (!split_digits || is_digit(name[i - 1]) == is_digit(name[i]));
  };
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (in_token(name[i]) && !joined(i)) starts.push_back(i);
    if (in_token(name[i]) && !joined(i + 1)) ends.push_back(i + 1);
  }
  std::vector<std::string> runs;
  for (std::size_t first = 0; first < starts.size(); ++first) {
    for (std::size_t last = first; last < ends.size(); ++last) {
      runs.push_back(name.substr(starts[first], ends[last] - starts[first]));
    }
  }
  return runs;
}

std::optional<std::string> bids_subject(const std::string& file) {
  for (const std::string& name : names_upward(file)) {
    if (std::optional<std::string> subject = bids_entity(name, "sub")) return subject;
  }
  return std::nullopt;
}

std::vector<std::string> ids_by_pattern(const std::vector<std::string>& files,
                                        const std::string& pattern) {
  std::regex expression;
  try {
    expression.assign(pattern);
  } catch (const std::regex_error&) {
    throw InputError(
        {.cause = fmt::format("[[id_pattern {}]] is not a regular expression", quote(pattern))});
  }
  std::vector<std::string> ids;
  for (const std::string& file : files) {
    const std::string name = std::filesystem::path(file).filename().string();
    std::smatch match;
    const bool found =
        std::regex_search(name, match, expression) || std::regex_search(file, match, expression);
    ids.push_back(found ? match.str(match.size() > 1 ? 1 : 0) : "");
  }
  return ids;
}

/// The ID among the runs of one name. Of IDs that hold each other, the longest is meant.
std::optional<std::size_t> pick_id(const std::string& file, std::span<const std::string> runs,
                                   std::span<const std::optional<std::size_t>> matches) {
  std::optional<std::size_t> longest;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (matches[i] && (!longest || runs[i].size() > runs[*longest].size())) longest = i;
  }
  if (!longest) return std::nullopt;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!matches[i] || matches[i] == matches[*longest]) continue;
    const std::vector<std::string> inner = token_runs(runs[*longest], true);
    if (std::ranges::find(inner, runs[i]) != inner.end()) continue;
    throw InputError({.file = file,
                      .cause = fmt::format("the name holds two IDs, {} and {}",
                                           quote(runs[*longest]), quote(runs[i])),
                      .remedy = "Say where the ID is with [[id_pattern]], such as '^(\\d+)_'."});
  }
  return matches[*longest];
}

/// Matches on the names at one height of the paths.
Matches match_by_tokens(const std::vector<std::string>& files,
                        const std::vector<std::string>& known, std::size_t height,
                        bool split_digits) {
  std::vector<std::vector<std::string>> runs_of;
  std::map<std::string, std::size_t> holders;
  for (const std::string& file : files) {
    const std::vector<std::string> names = names_upward(file);
    const std::string name = height < names.size() ? names[height] : "";
    // CONN numbers its conditions as it does its subjects.
    runs_of.push_back(token_runs(name.substr(0, name.find("_Condition")), split_digits));
    for (const std::string& run : std::set(runs_of.back().begin(), runs_of.back().end())) {
      ++holders[run];
    }
  }
  // What every name holds, such as the 200 of an atlas, is no ID, unless a name holds it again.
  std::vector<std::string> runs;
  std::vector<std::size_t> starts = {0};
  for (const std::vector<std::string>& own : runs_of) {
    std::set<std::string> met;
    for (const std::string& run : own) {
      const bool common = files.size() > 1 && holders[run] == files.size();
      if (!common || !met.insert(run).second) runs.push_back(run);
    }
    starts.push_back(runs.size());
  }
  const Matches run_matches = match_ids(runs, known);
  Matches matches;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::size_t count = starts[i + 1] - starts[i];
    matches.push_back(pick_id(files[i], std::span(runs).subspan(starts[i], count),
                              std::span(run_matches).subspan(starts[i], count)));
  }
  return matches;
}

std::size_t distinct_ids(const Matches& matches) {
  std::set<std::optional<std::size_t>> ids(matches.begin(), matches.end());
  ids.erase(std::nullopt);
  return ids.size();
}

}  // namespace

Matches match_ids(const std::vector<std::string>& ids, const std::vector<std::string>& known) {
  Matches matches = match_as_written(ids, known);
  for (const auto key : {without_prefix, without_case, without_zeros, without_separators}) {
    if (std::ranges::find(matches, std::optional<std::size_t>()) == matches.end()) break;
    const Index ours = index_by(ids, key);
    const Index theirs = index_by(known, key);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (matches[i] || ids[i].empty()) continue;
      const auto found = theirs.find(key(ids[i]));
      if (found != theirs.end() && found->second != several && ours.at(found->first) != several) {
        matches[i] = found->second;
      }
    }
  }
  return matches;
}

std::string loose_id(const std::string& id) { return without_separators(id); }

VisitId split_visit(const std::string& id) {
  if (const std::size_t at = id.find("_ses-"); at != std::string::npos && at > 0) {
    return {id.substr(0, at), *bids_entity(id, "ses")};
  }
  // The HCP's later studies write SUBJECT_V1_MR or SUBJECT_01_MR, and their tables SUBJECT_V1.
  // Cohort folders of format 1 have SUBJECTV1MR.
  if (!id.ends_with("MR") && id.find("_V") == std::string::npos) return {id};
  static const std::regex visit(R"((.+)_(V?\d\d?)_MR|(.*\d)_(V\d\d?)|(.*\d)(V\d\d?|\d\d)MR)");
  std::smatch parts;
  if (id.size() > 200 || !std::regex_match(id, parts, visit)) return {id};
  return {parts.format("$1$3$5"), parts.format("$2$4$6")};
}

std::optional<std::size_t> find_id_column(const Table& table, bool may_guess) {
  // The earlier name wins.
  static const std::string sure =
      " participantid participant subjectid subject subj subjectnr sub subjid subid srcsubjectid "
      "subjectkey eid subjectnumber subjectnum subjectno subjnum subjectcode participantnumber "
      "participantcode participantprivateid prolificpid workerid patientid ptid usubjid subnum "
      "sonaid ";
  static const std::string guessed = sure +
                                     "pid sid ppt pp ppn vp rid person personid patient recordid "
                                     "studyid animalid animal responseid id ";
  const std::string& names = may_guess ? guessed : sure;
  std::optional<std::size_t> found;
  std::size_t best = names.npos;
  for (std::size_t column = 0; column < table.column_count(); ++column) {
    std::string key = lower_case(table.names()[column]);
    std::erase_if(key, std::not_fn(in_token));
    const std::size_t place = names.find(' ' + key + ' ');
    if (place >= best) continue;
    // PsychoPy writes its column of participants even if nobody typed an ID.
    if (table.row_count() > 0 && table.is_missing(0, column) &&
        table.original_levels(column).empty())
      continue;
    std::tie(best, found) = std::pair(place, column);
  }
  return found;
}

std::optional<std::size_t> find_session_column(const Table& table) {
  for (const char* name : {"session_id", "session", "ses", "visit", "visit_id", "eventname",
                           "redcap_event_name", "timepoint", "wave"}) {
    if (const std::optional<std::size_t> column = table.find(name)) return column;
  }
  return std::nullopt;
}

std::string session_key(std::string_view label) {
  std::string key(label.substr(equal_ignoring_case(label.substr(0, 4), "ses-") ? 4 : 0));
  if (key.ends_with(".0")) key.resize(key.size() - 2);
  std::erase_if(key, std::not_fn(in_token));
  return without_zeros(key);
}

EntityRole role_of(std::string_view key) {
  if (key == "sub" || key == "ses" || key == "task") return EntityRole::identity;
  if (key == "run" || key == "dir") return EntityRole::repeat;
  if (key == "acq" || key == "ce") return EntityRole::protocol;
  if (key == "rec" || key == "echo" || key == "part" || key == "res" || key == "den")
    return EntityRole::reconstruction;
  return EntityRole::processing;
}

std::map<std::string, std::string> bids_entities(const std::string& name) {
  std::map<std::string, std::string> entities;
  for (std::size_t start = 0; start < name.size();
       start = std::min(name.find('_', start), name.size()) + 1) {
    const std::size_t dash = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz", start);
    if (dash == start || dash == std::string::npos || name[dash] != '-') continue;
    entities.emplace(name.substr(start, dash - start),
                     name.substr(dash + 1, name.find_first_of("_.", dash) - dash - 1));
  }
  return entities;
}

std::optional<std::string> bids_entity(const std::string& name, const std::string& key) {
  const std::size_t found = ("_" + name).find("_" + key + "-");
  if (found == std::string::npos) return std::nullopt;
  const std::size_t start = found + key.size() + 1;
  return name.substr(start, name.find_first_of("_.", start) - start);
}

Matches match_files(const std::vector<std::string>& files, const std::vector<std::string>& known,
                    const std::string& pattern) {
  if (files.empty()) return {};
  if (!pattern.empty()) return match_ids(ids_by_pattern(files, pattern), known);
  auto subjects = collect<std::string>(
      files, [&](const std::string& file) { return bids_subject(file).value_or(""); });
  // A folder such as sub-study above the whole cohort names no subject.
  const bool all_same =
      static_cast<std::size_t>(std::ranges::count(subjects, subjects.at(0))) == files.size();
  const bool shared_folder = all_same && !bids_entity(names_upward(files[0])[0], "sub");
  if (!shared_folder &&
      2 * static_cast<std::size_t>(std::ranges::count(subjects, "")) < files.size()) {
    return match_ids(subjects, known);
  }

  // One rule serves the whole cohort: the one that finds the most subjects.
  constexpr std::size_t heights = 6;
  Matches best(files.size());
  for (const bool split_digits : {false, true}) {
    for (std::size_t height = 0; height < heights && distinct_ids(best) < files.size(); ++height) {
      Matches matches = match_by_tokens(files, known, height, split_digits);
      if (distinct_ids(matches) > distinct_ids(best)) best = std::move(matches);
    }
    if (distinct_ids(best) > 0) break;
  }
  return best;
}

std::vector<std::string> ids_in_paths(const std::vector<std::string>& files,
                                      const std::string& pattern) {
  if (!pattern.empty()) return ids_by_pattern(files, pattern);
  std::multiset<std::filesystem::path> names;
  for (const std::filesystem::path file : files) names.insert(file.filename());
  std::vector<std::string> ids;
  for (const std::filesystem::path file : files) {
    const std::string name = file.filename();
    std::string id = names.count(name) > 1 ? file.parent_path().filename().string()
                                           : name.substr(0, name.find('.'));
    for (const std::filesystem::path& part : file) {
      if (const std::optional<std::string> subject = bids_entity(part, "sub"))
        id = "sub-" + *subject;
    }
    ids.push_back(id);
  }
  return ids;
}

}  // namespace numerus::tables
