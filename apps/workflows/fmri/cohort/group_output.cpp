#include "workflows/fmri/cohort/group_output.hpp"

#include <fstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "numerus/tables/files.hpp"

namespace numerus::app {

namespace fs = std::filesystem;

GroupOutput::GroupOutput(const fs::path& folder)
    : OutputFolder(folder, {.command = "numerus fmri run",
                            .names = {"participants.tsv", "connectomes.tsv", "runs.tsv",
                                      "nodes.tsv", "report.html", "summary.json"},
                            .wait = true}),
      copy_(folder / ".numerus/participants.tsv"),
      columns_(folder / ".numerus/input_columns.txt") {
  const fs::path table = folder / "participants.tsv";
  if (!fs::exists(table)) return;
  // A table that cannot be read is refused while it is still in its place.
  (void)tables::read_table(table).column("participant_id");
  tables::write_file(copy_, tables::read_file(table));
}

std::optional<tables::Table> GroupOutput::earlier_table() const {
  if (!fs::exists(copy_)) return std::nullopt;
  return tables::read_table(copy_);
}

std::vector<std::string> GroupOutput::earlier_input_columns() const {
  std::vector<std::string> names;
  std::ifstream lines(columns_);
  for (std::string name; std::getline(lines, name);) names.push_back(name);
  return names;
}

void GroupOutput::commit_tables(const std::vector<std::string>& input_columns) {
  commit();
  tables::write_file(columns_, fmt::format("{}\n", fmt::join(input_columns, "\n")));
  fs::remove(copy_);
}

}  // namespace numerus::app
