// What results say of their data.
#include <map>

#include <fmt/format.h>

#include "numerus/analysis/dataset.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::analysis {

std::string cohort_size(const Dataset& inputs) {
  std::string people = counted(inputs.people(), "subject");
  if (inputs.sessions.empty() && inputs.people() == inputs.subjects.size()) return people;
  return fmt::format("{} of {}", counted(inputs.subjects.size(), "connectome"), people);
}

std::string confound_list(const Dataset& inputs) {
  std::vector<std::string> words;
  words.reserve(inputs.confounds.size());
  for (const auto& [name, levels] : inputs.confounds) {
    const std::string kind = levels == 1 ? "constant, so of no effect" : counted(levels, "level");
    words.push_back(levels == 0 ? name : fmt::format("{} ({})", name, kind));
  }
  return listed(words);
}

std::vector<std::string> exclusion_notes(const Dataset& inputs) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const LeftOut& dropped : inputs.dropped_subjects) {
    // What follows a colon differs by subject, and the report's table has it.
    by_reason[dropped.reason.substr(0, dropped.reason.find(':'))].push_back(dropped.subject);
  }
  std::vector<std::string> notes;
  notes.reserve(by_reason.size());
  for (const auto& [reason, subjects] : by_reason) {
    notes.push_back(fmt::format("Left out {} ({}): {}.", counted(subjects.size(), "subject"),
                                reason, tables::list_some(subjects)));
  }
  if (inputs.dropped_edges > 0) {
    notes.push_back(fmt::format("Left out {}, undefined in at least one subject.",
                                counted(inputs.dropped_edges, "edge")));
  }
  if (!inputs.dropped_nodes.empty()) {
    auto labels = collect<std::string>(inputs.dropped_nodes,
                                       [&](const size_t node) { return inputs.node_labels[node]; });
    notes.push_back(fmt::format("{} no edge left: {}.",
                                counted(labels.size(), "node has", "nodes have"),
                                tables::list_some(labels)));
  }
  if (inputs.unmatched_rows > 0) {
    notes.push_back(
        counted(inputs.unmatched_rows, "row of the table has", "rows of the table have") +
        " no connectome.");
  }
  return notes;
}

Json dropped_json(const Dataset& inputs) {
  Json subjects = Json::array();
  for (const LeftOut& dropped : inputs.dropped_subjects) {
    subjects.push_back({{"subject", dropped.subject}, {"reason", dropped.reason}});
  }
  Json nodes = Json::array();
  for (const size_t node : inputs.dropped_nodes) nodes.push_back(node + 1);
  return {{"subjects", subjects},
          {"edges", inputs.dropped_edges},
          {"nodes", nodes},
          {"unmatched_rows", inputs.unmatched_rows}};
}

Section matches_table(const Dataset& inputs) {
  Section table = Section::saved_as("matches.tsv", {"subject", "file", "table", "row"});
  for (const Match& match : inputs.matches) {
    table.row(match.subject, match.file, match.table_file,
              match.table_row > 0 ? Json(match.table_row) : Json());
  }
  return table;
}

}  // namespace numerus::analysis
