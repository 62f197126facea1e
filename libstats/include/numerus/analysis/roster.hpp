#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "numerus/analysis/connectomes.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::analysis {

struct LeftOut {
  std::string subject;  ///< The ID, or the file's name where it has none.
  std::string reason;   ///< A clause, such as "no score".
};

/// The connectomes or time series that some paths hold.
struct CohortFiles {
  std::vector<std::string> files;  ///< In natural order.
  bool is_stack = false;           ///< Whether a single file was named.
  bool is_list = false;            ///< Whether that stack is a lent array for each subject.
  // These three come only with the output of `numerus fmri run`.
  std::string participants_table;
  std::string nodes_table;
  std::vector<LeftOut> excluded;
  std::vector<std::string> notes;
};

/// Lists files and folders. Where names follow BIDS, as those of `numerus fmri run` and XCP-D do,
/// only connectomes (or time series) count, and only those that have one of the values that
/// `filters` lists for each KEY=VALUE.
///
/// Throws InputError if none is found, or they mix tasks, settings or any kind of processing that
/// `filters` does not list.
[[nodiscard]] CohortFiles find_cohort_files(const std::vector<std::string>& paths, bool timeseries,
                                            const std::vector<std::string>& filters = {});

/// A subject who has both a row and a connectome.
struct Member {
  std::string id;
  std::size_t row = 0;
  SubjectFiles files;        ///< Empty for a stack.
  std::size_t position = 0;  ///< In a stack.
  std::string session;       ///< Only where each session is a member of its own.
};

struct Roster {
  std::vector<Member> members;  ///< By ID, or as in the stack.
  std::vector<LeftOut> left_out;
  std::size_t unmatched_rows = 0;
  bool has_ids = true;  ///< False where the members are only counted from 1.
  std::vector<std::string> notes;
};

struct MatchOptions {
  std::string id = "participant_id";  ///< The table's column of IDs.
  std::string id_pattern;             ///< See match_files().
  /// A label, "average" or "each"; needed if anyone has several. Where the table says which session
  /// a row is of, a scan only takes the row of its own.
  std::string session;
  std::string base;  ///< A start of the paths that holds no ID.
};

/// Pairs files with rows by ID, never by order.
///
/// Throws InputError if no ID matches, or a matched ID is on two rows or two files.
[[nodiscard]] Roster match_cohort(const CohortFiles& cohort, const tables::Table& table,
                                  const MatchOptions& options = {});

/// Pairs the subjects of a stack with rows: by the IDs that the file `subjects` lists in the
/// stack's order, or else by the stack's row names, or else by row order if the counts agree.
[[nodiscard]] Roster match_stack(const ConnectomeStack& stack, const std::string& subjects,
                                 const tables::Table& table, const MatchOptions& options = {});

/// The subjects of a cohort that has no table. Their IDs are those of ids_in_paths().
[[nodiscard]] Roster list_cohort(const CohortFiles& cohort, const MatchOptions& options = {});
/// The same for a stack, whose IDs are those of `subjects`, or its row names, or count from 1.
[[nodiscard]] Roster list_stack(const ConnectomeStack& stack, const std::string& subjects,
                                const MatchOptions& options = {});

[[nodiscard]] inline std::string without_base(const std::string& path, const std::string& base) {
  return path.starts_with(base) ? path.substr(base.size()) : path;
}

}  // namespace numerus::analysis
