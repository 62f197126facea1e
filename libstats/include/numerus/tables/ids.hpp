#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace numerus::tables {

/// For each of `ids`, the index of the same ID among `known`, whose entries are distinct.
///
/// The same text always matches. Letter case, a "sub-" prefix and leading zeros are overlooked only
/// where that stays one to one.
[[nodiscard]] std::vector<std::optional<std::size_t>> match_ids(
    const std::vector<std::string>& ids, const std::vector<std::string>& known);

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
