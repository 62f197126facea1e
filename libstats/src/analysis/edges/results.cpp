// The tables of the edge tests. Nodes and components count from 1.
#include "numerus/analysis/edges.hpp"

namespace numerus::analysis {
namespace {

Section tested_edges_table(const EdgeFindings& found) {
  const Dataset& inputs = found.inputs;
  const stats::EdgeTestResult& result = found.result;
  std::vector<std::string> columns = {"node_1", "node_2",        "r",        "t", "p",
                                      "p_fdr",  "p_family_wise", "component"};
  if (!result.d.is_empty()) columns.emplace_back("d");
  append(columns, {"label_1", "label_2"});
  arma::uvec component_of(result.t.n_elem);
  for (std::size_t k = 0; k < result.components.size(); ++k)
    component_of(result.components[k].edges).fill(k + 1);
  Section table = Section::saved_as("edges.tsv", columns);
  for (arma::uword edge = 0; edge < result.t.n_elem; ++edge) {
    const arma::uword a = inputs.edge_nodes(edge, 0);
    const arma::uword b = inputs.edge_nodes(edge, 1);
    table.row(a + 1, b + 1, result.r[edge], result.t[edge], result.p[edge], result.p_fdr[edge],
              result.p_family_wise[edge],
              component_of[edge] > 0 ? Json(component_of[edge]) : Json());
    if (!result.d.is_empty()) table.row(result.d[edge]);
    table.row(inputs.node_labels[a], inputs.node_labels[b]);
  }
  return table;
}

/// Each subject's ID and score, and their row of `values`.
Section subjects_table(const EdgeFindings& found, const char* file,
                       const std::vector<std::string>& names, const arma::mat& values) {
  const Dataset& inputs = found.inputs;
  const auto& [target, scores, classes] = found.target;
  std::vector<std::string> columns = {"participant_id"};
  if (!inputs.sessions.empty()) columns.emplace_back("session_id");
  columns.push_back(target);
  append(columns, names);
  Section table = Section::saved_as(file, columns);
  const double highest = scores.max();
  for (arma::uword k = 0; k < values.n_rows; ++k) {
    table.row(inputs.subjects[k]);
    if (!inputs.sessions.empty()) table.row(inputs.sessions[k]);
    table.row(classes.empty() ? Json(scores[k]) : Json(classes[scores[k] == highest ? 1 : 0]));
    for (arma::uword column = 0; column < values.n_cols; ++column) table.row(values(k, column));
  }
  return table;
}

}  // namespace

Section components_table(const EdgeFindings& found) {
  Section table("components", "", 10);
  table.file = "components.tsv";
  for (const stats::EdgeComponent& component : found.result.components) {
    table.next_row();
    table.count("component", "Component", table.row_count())
        .text("tail", "Tail", component.positive ? "positive" : "negative")
        .count("edges", "Edges", component.edges.n_elem)
        .count("nodes", "Nodes", component.nodes)
        .p("p_family_wise", "Family-wise p", component.p_family_wise);
  }
  if (table.row_count() > 0) return table;
  table = Section::saved_as(table.file, {"component", "tail", "edges", "nodes", "p_family_wise"});
  table.key = "components";
  return table;
}

Section networks_table(const EdgeFindings& found) {
  Section table("networks", "", SIZE_MAX);
  table.file = "networks.tsv";
  for (const stats::NetworkPair& pair : found.result.pairs) {
    const std::vector<std::string>& names = found.networks->regions.levels;
    table.next_row()
        .text("network_1", "First", names[pair.first])
        .text("network_2", "Second", names[pair.second])
        .count("edges", "Edges", pair.edges.n_elem)
        .ratio("t", "Mean t", pair.mean_t)
        .ratio("z", "z", pair.z)
        .p("p_family_wise", "Family-wise p", pair.p_family_wise);
  }
  return table;
}

Result describe_edges(const EdgeFindings& found, bool with_files) {
  const Dataset& inputs = found.inputs;
  const EdgeWording wording = edge_wording(found);
  Result result = {.title = wording.overview,
                   .sections = {wording.tests, components_table(found)},
                   .prose = {wording.headline},
                   .notes = inputs.notes};
  if (found.networks != nullptr) result.sections.push_back(networks_table(found));
  // The sentences have what matters of these.
  for (std::size_t k = 1; k < result.sections.size(); ++k) result.sections[k].most_shown = 0;
  for (const auto& sentences : {wording.findings, wording.cautions, exclusion_notes(inputs)})
    append(result.prose, sentences);

  Json summary = dataset_json(inputs, found.target);
  if (!found.target.classes.empty()) summary["classes"] = found.target.classes;
  add_design_json(inputs, summary);
  result.summary.values(summary)
      .value("permutations", found.permutations())
      .value("component_threshold", found.options.component_threshold)
      .value("skewed", found.result.skewed)
      .value("dropped", dropped_json(inputs))
      .value("headline", wording.headline)
      .value("cautions", wording.cautions);
  if (!with_files) return result;
  result.sections.push_back(tested_edges_table(found));
  result.sections.push_back(matches_table(inputs));
  if (found.networks != nullptr) {
    const std::vector<std::string>& names = found.networks->regions.levels;
    auto columns = collect<std::string>(found.result.pairs, [&](const stats::NetworkPair& pair) {
      return names[pair.first] + "_" + names[pair.second];
    });
    result.sections.push_back(
        subjects_table(found, "network_means.tsv", columns, found.network_means));
  }
  if (!found.result.terms.is_empty()) {
    std::vector<std::string> columns = numbered_labels(found.result.terms.n_cols);
    for (std::string& column : columns) column.insert(0, "term_");
    result.sections.push_back(subjects_table(found, "terms.tsv", columns, found.result.terms));
  }
  return result;
}

}  // namespace numerus::analysis
