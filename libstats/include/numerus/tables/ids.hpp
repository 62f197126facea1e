#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace numerus::tables {

class Table;

/// For each of `ids`, the index of the same ID among `known`, whose entries are distinct.
///
/// The same text always matches. Letter case, a "sub-" prefix, leading zeros, and a space, hyphen
/// or underscore beside a letter are overlooked only where that stays one to one.
[[nodiscard]] std::vector<std::optional<std::size_t>> match_ids(
    const std::vector<std::string>& ids, const std::vector<std::string>& known);

/// An ID as match_ids() compares it at its loosest.
[[nodiscard]] std::string loose_id(const std::string& id);

/// An ID that may name one visit of a person, as HCA6000001_V1_MR and sub-01_ses-2 do.
struct VisitId {
  std::string person;
  std::string session;  ///< Empty if it names none.
};
[[nodiscard]] VisitId split_visit(const std::string& id);

/// Equal for the spellings of one session, such as ses-01 and 1, or year_2 and ses-Year2.
[[nodiscard]] std::string session_key(std::string_view label);

/// The column with a usual name for people's IDs, unless it is empty. `may_guess` adds names such
/// as id, which may number anything.
[[nodiscard]] std::optional<std::size_t> find_id_column(const Table& table, bool may_guess = true);
/// The column that says which session a row is of: session_id, or one of another usual name.
[[nodiscard]] std::optional<std::size_t> find_session_column(const Table& table);

/// What the KEY of a part KEY-VALUE says of a scan. Only repeats may be averaged unasked.
enum class EntityRole {
  identity,        ///< Whose scan it is, and when and of what: sub, ses, task.
  repeat,          ///< run, dir.
  protocol,        ///< Another acquisition: acq, ce.
  reconstruction,  ///< One acquisition, as it was saved or sampled: rec, echo, part, res, den.
  processing,      ///< One acquisition, as some program made it: every other key.
};
[[nodiscard]] EntityRole role_of(std::string_view key);

/// Every part KEY-VALUE of a name whose key is a word in lower case.
[[nodiscard]] std::map<std::string, std::string> bids_entities(const std::string& name);

/// The value of an entity in a BIDS name: "01" for "sub" in sub-01_task-rest_bold.nii.
[[nodiscard]] std::optional<std::string> bids_entity(const std::string& name,
                                                     const std::string& key);

/// The ID of each file, where no table lists them: what `pattern` finds, or the BIDS subject, or
/// the name without its extensions, or where names repeat the folder's name.
[[nodiscard]] std::vector<std::string> ids_in_paths(const std::vector<std::string>& files,
                                                    const std::string& pattern = {});

/// For each of `files`, the index among `known` of the ID that its path holds.
///
/// In a BIDS path the ID is the sub- value. Elsewhere it is a run of whole tokens of the file's
/// name or else of a folder's, so sub-01 is never sub-010. With a `pattern`, it is that regular
/// expression's first group, or its whole match.
///
/// Throws InputError if a path holds two IDs, or the pattern is malformed.
[[nodiscard]] std::vector<std::optional<std::size_t>> match_files(
    const std::vector<std::string>& files, const std::vector<std::string>& known,
    const std::string& pattern = {});

}  // namespace numerus::tables
