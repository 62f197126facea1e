#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "numerus/analysis/roster.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::analysis {

/// From the file's name, or else from a folder on its path.
[[nodiscard]] std::string session_of(const std::string& file);

/// Why a connectome that has no row is left out.
[[nodiscard]] std::string no_row(const tables::Table& table);

/// The rows of each ID, and the session that each row is of.
class IdIndex {
 public:
  IdIndex(const tables::Table& table, const MatchOptions& options);

  /// Makes one ID of a person's visits, where the IDs name visits and the files name sessions. Or
  /// else takes the table's column of sessions.
  void read_sessions(const std::vector<std::string>& files);

  [[nodiscard]] const std::vector<std::string>& ids() const { return ids_; }

  /// Given a session, only the rows of that one, or else those that name none.
  [[nodiscard]] std::vector<std::size_t> rows_of(std::size_t id,
                                                 const std::string& session = {}) const;

  /// The one row of an ID that serves all of some sessions. Only an ID that is used may not repeat:
  /// tables fill the ID of absent scans with one word.
  [[nodiscard]] std::optional<std::size_t> row_of(
      std::size_t id, const std::vector<std::string>& sessions = std::vector<std::string>(1)) const;

  [[noreturn]] void refuse_no_match(const std::vector<std::string>& names,
                                    const std::string& remedy) const;

 private:
  void merge_visits();

  const tables::Table& table_;
  std::size_t column_;
  std::vector<std::string> ids_;
  std::vector<std::vector<std::size_t>> rows_;
  std::vector<std::string> sessions_;  ///< A session_key() for each row; empty where it names none.
};

}  // namespace numerus::analysis
