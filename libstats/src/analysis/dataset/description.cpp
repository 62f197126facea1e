// What results say of their data.
#include <map>

#include <fmt/format.h>

#include "numerus/analysis/dataset.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::analysis {

std::optional<stats::CorrelationTest> against_motion(const Dataset& inputs,
                                                     const arma::vec& values) {
  const arma::uvec rows = arma::find_finite(inputs.motion);
  const arma::vec motion = inputs.motion(rows);
  if (rows.n_elem < 5 || arma::range(motion) == 0) return std::nullopt;
  const arma::vec known = values(rows);
  if (arma::range(known) == 0)
    return stats::CorrelationTest{.r = stats::undefined, .p = stats::undefined};
  return stats::correlate(motion, known, {}, {.method = stats::Correlation::spearman});
}

bool allows_for_motion(const Dataset& inputs) {
  bool adjusted = false;
  inputs.confound_values.each_col([&](const arma::vec& values) {
    adjusted |= approx_equal(values, inputs.motion, "absdiff", 0);
  });
  return adjusted;
}

std::string target_name(const Target& target) {
  const bool unnamed = target.name.find_first_not_of("0123456789") == std::string::npos;
  return unnamed ? "the score" : target.name;
}

std::string motion_caution(const Dataset& inputs, const Target& target,
                           const std::string& outcome) {
  const std::optional<stats::CorrelationTest> test = against_motion(inputs, target.scores);
  if (!test || !(test->p < 0.05) || allows_for_motion(inputs) ||
      target.name == inputs.motion_column)
    return "";
  return spelled(
      fmt::format("The score goes with head motion (Spearman r = {}, {}), so motion alone could "
                  "give {}. Pass [[confounds {}]] to allow for it.",
                  fixed(test->r, 2), p_clause(test->p), outcome, inputs.motion_column));
}

std::string class_sizes(const Dataset& inputs, const Target& target) {
  const arma::uword higher = arma::accu(target.scores == target.scores.max());
  return fmt::format("The classes are {} (n = {}) and {} (n = {}){}.", target.classes.at(0),
                     target.scores.n_elem - higher, target.classes.at(1), higher,
                     inputs.people() < target.scores.n_elem ? ", counting sessions" : "");
}

std::string cohort_overview(const Dataset& inputs) {
  std::string people = cohort_size(inputs);
  const std::size_t groups = inputs.groups.levels.size();
  if (groups > 0 && groups < inputs.people()) people += " in " + counted(groups, "group");
  return fmt::format("{}, {}, {}", people, counted(inputs.node_labels.size(), "node"),
                     counted(inputs.edge_nodes.n_rows, "edge"));
}

std::string dataset_methods(const Dataset& inputs) {
  std::string text;
  if (inputs.fisher_transformed) text += "Edges were Fisher-transformed correlations. ";
  if (!inputs.dropped_subjects.empty()) {
    text += fmt::format("We left out {} whose data were missing or excluded. ",
                        counted(inputs.dropped_subjects.size(),
                                inputs.sessions.empty() ? "other subject" : "other connectome"));
  }
  if (inputs.dropped_edges > 0) {
    text +=
        fmt::format("We removed {} undefined in at least one subject. ",
                    counted(inputs.dropped_edges, "other edge that was", "other edges that were"));
  }
  return text;
}

Json dataset_json(const Dataset& inputs, const Target& target) {
  return {{"target", target.name},
          {"subjects", inputs.people()},
          {"connectomes", inputs.subjects.size()},
          {"nodes", inputs.node_labels.size()},
          {"edges", inputs.edge_nodes.n_rows}};
}

void add_design_json(const Dataset& inputs, Json& summary) {
  for (const auto& [name, levels] : inputs.confounds)
    summary["confounds"].push_back({{"name", name}, {"kind", levels > 0 ? "category" : "number"}});
  if (!inputs.groups.levels.empty()) summary["groups"] = inputs.groups.levels.size();
}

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
