#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "numerus/tables/connectomes.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::tables {

struct LeftOut {
  std::string subject;  ///< The ID, or the file's name where it has none.
  std::string reason;   ///< A clause, such as "no score".
};

/// The connectomes or time series that some paths hold.
struct CohortFiles {
  std::vector<std::string> files;  ///< In natural order.
  bool is_stack = false;           ///< Whether a single file was named.
  // These three come only with the output of `numerus fmri run`.
  std::string participants_table;
  std::string nodes_table;
  std::vector<LeftOut> excluded;
};

/// Lists files and folders. Where names follow BIDS, as those of `numerus fmri run` and XCP-D do,
/// only connectomes (or time series) count, and only those that meet every KEY=VALUE of `filters`.
///
/// Throws InputError if none is found, or they mix tasks, atlases, measures or settings.
[[nodiscard]] CohortFiles find_cohort_files(const std::vector<std::string>& paths, bool timeseries,
                                            const std::vector<std::string>& filters = {});

/// The names that a table of nodes, with the columns label and name, gives to `labels`.
[[nodiscard]] std::vector<std::string> read_node_names(const std::string& nodes_table,
                                                       const std::vector<std::string>& labels);

/// A subject who has both a row and a connectome.
struct Member {
  std::string id;
  std::size_t row = 0;
  SubjectFiles files;        ///< Empty for a stack.
  std::size_t position = 0;  ///< In a stack.
};

struct Roster {
  std::vector<Member> members;  ///< By ID, or as in the stack.
  std::vector<LeftOut> left_out;
  std::size_t unmatched_rows = 0;
  std::vector<std::string> notes;
};

struct MatchOptions {
  std::string id = "participant_id";  ///< The table's column of IDs.
  std::string id_pattern;             ///< See match_files().
  std::string session;                ///< A label or "average"; needed if anyone has several.
};

/// Pairs files with rows by ID, never by order.
///
/// Throws InputError if no ID matches, or a matched ID is on two rows or two files.
[[nodiscard]] Roster match_cohort(const CohortFiles& cohort, const Table& table,
                                  const MatchOptions& options = {});

/// Pairs the subjects of a stack with rows: by the IDs that the file `subjects` lists in the
/// stack's order, or else by the stack's row names, or else by row order if the counts agree.
[[nodiscard]] Roster match_stack(const ConnectomeStack& stack, const std::string& subjects,
                                 const Table& table, const MatchOptions& options = {});

}  // namespace numerus::tables
