#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/output_folder.hpp"
#include "numerus/tables/table.hpp"

namespace numerus::app {

/// Where the group step's files go. Users add their scores to participants.tsv, which leaves the
/// folder while results are made again, so a copy of it waits in OUT/.numerus until the next one is
/// written.
class GroupOutput : public OutputFolder {
 public:
  /// Waits for any other process that is writing the group's files.
  explicit GroupOutput(const std::filesystem::path& folder);

  /// The last participants.tsv, if there was one.
  [[nodiscard]] std::optional<tables::Table> earlier_table() const;
  /// The columns that it took from the input, and which may go when the input drops them.
  [[nodiscard]] std::vector<std::string> earlier_input_columns() const;
  /// As commit(), for a run that wrote participants.tsv.
  void commit_tables(const std::vector<std::string>& input_columns);

 private:
  std::filesystem::path copy_;
  std::filesystem::path columns_;
};

}  // namespace numerus::app
