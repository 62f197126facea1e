// The results for programs. Nodes, folds and repeats count from 1.

#include <nlohmann/json.hpp>

#include "numerus/core/version.hpp"
#include "numerus/tables/tsv.hpp"
#include "workflows/cpm/analysis.hpp"

namespace numerus::workflows {
namespace {

using app::Json;
using stats::cpm_model_names;

constexpr int model_format_version = 1;

std::vector<std::string> with_models(std::vector<std::string> columns) {
  columns.insert(columns.end(), cpm_model_names.begin(), cpm_model_names.end());
  return columns;
}

std::string fold_name(const CpmAnalysis& analysis, arma::uword subject, arma::uword repeat) {
  if (analysis.options.folds.is_empty()) return std::to_string(subject + 1);
  const arma::uword fold = analysis.options.folds(subject, repeat);
  const std::vector<std::string>& labels = analysis.inputs.fold_labels;
  return labels.empty() ? std::to_string(fold + 1) : labels[fold];
}

std::string predictions_tsv(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  tables::TsvWriter tsv(with_models({"subject", "repeat", "fold", "observed"}));
  for (arma::uword repeat = 0; repeat < analysis.repeats(); ++repeat) {
    for (arma::uword k = 0; k < inputs.scores.n_elem; ++k) {
      tsv.row(inputs.subjects[k], repeat + 1, fold_name(analysis, k, repeat), inputs.scores[k]);
      for (const auto& model : analysis.result.models) tsv.add(model.predicted(k, repeat));
    }
  }
  return tsv.text();
}

std::string null_tsv(const CpmAnalysis& analysis) {
  tables::TsvWriter tsv(with_models({}));
  for (arma::uword k = 0; k < analysis.permutations(); ++k) {
    for (const auto& model : analysis.result.models) tsv.add(model.null_r[k]);
  }
  return tsv.text();
}

std::string matches_tsv(const CpmInputs& inputs) {
  tables::TsvWriter tsv({"subject", "file", "table", "row"});
  for (const CpmMatch& match : inputs.matches) {
    tsv.row(match.subject, match.file, match.table_file, match.table_row);
  }
  return tsv.text();
}

std::string edges_tsv(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  const stats::CpmResult& result = analysis.result;
  tables::TsvWriter tsv({"node_1", "node_2", "tail", "share", "r", "label_1", "label_2"});
  for (arma::uword tail = 0; tail < 2; ++tail) {
    for (arma::uword edge = 0; edge < result.times_chosen.n_rows; ++edge) {
      const auto times = static_cast<double>(result.times_chosen(edge, tail));
      if (times == 0) continue;
      const arma::uword a = inputs.edge_nodes(edge, 0);
      const arma::uword b = inputs.edge_nodes(edge, 1);
      tsv.row(a + 1, b + 1, cpm_model_names[tail], times / result.fold_count, result.edge_r[edge],
              inputs.node_labels[a], inputs.node_labels[b]);
    }
  }
  return tsv.text();
}

Json consensus_json(const CpmAnalysis& analysis, size_t tail) {
  const arma::umat& nodes = analysis.inputs.edge_nodes;
  Json edges = Json::array();
  for (const arma::uword edge : analysis.result.models[tail].consensus_edges) {
    edges.push_back({{"node_1", nodes(edge, 0) + 1},
                     {"node_2", nodes(edge, 1) + 1},
                     {"mean", analysis.result.edge_mean[edge]},
                     {"sd", analysis.result.edge_sd[edge]}});
  }
  return edges;
}

const char* method_name(stats::Correlation method) {
  return method == stats::Correlation::spearman ? "spearman" : "pearson";
}

Json model_json(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  Json lines;
  for (size_t m = 0; m < cpm_model_names.size(); ++m) {
    const stats::Line& line = analysis.result.models[m].line;
    lines[cpm_model_names[m]] = {{"intercept", line.intercept}, {"slope", line.slope}};
  }
  return {{"format_version", model_format_version},
          {"numerus_version", version()},
          {"target", inputs.target},
          {"subjects", inputs.scores.n_elem},
          {"select", method_name(analysis.options.select)},
          {"threshold", analysis.options.threshold},
          {"fisher_transformed", inputs.fisher_transformed},
          {"standardize_edges", analysis.options.standardize_edges},
          {"models", lines},
          {"nodes", inputs.node_labels},
          {"node_names", inputs.node_names},
          {"edges",
           {{"positive", consensus_json(analysis, 0)}, {"negative", consensus_json(analysis, 1)}}}};
}

Json dropped_json(const CpmInputs& inputs) {
  Json subjects = Json::array();
  for (const DroppedSubject& dropped : inputs.dropped_subjects) {
    subjects.push_back({{"subject", dropped.subject}, {"reason", dropped.reason}});
  }
  Json nodes = Json::array();
  for (const size_t node : inputs.dropped_nodes) nodes.push_back(node + 1);
  return {{"subjects", subjects},
          {"edges", inputs.dropped_edges},
          {"nodes", nodes},
          {"unmatched_rows", inputs.unmatched_rows}};
}

}  // namespace

void write_cpm_files(const CpmAnalysis& analysis, const app::OutputFolder& out,
                     const std::filesystem::path& subfolder) {
  out.write(subfolder / "predictions.tsv", predictions_tsv(analysis));
  out.write(subfolder / "null.tsv", null_tsv(analysis));
  out.write(subfolder / "matches.tsv", matches_tsv(analysis.inputs));
  out.write(subfolder / "edges.tsv", edges_tsv(analysis));
  out.write(subfolder / "model.json", app::json_text(model_json(analysis)));
}

Json cpm_summary(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  Json models;
  for (size_t m = 0; m < cpm_model_names.size(); ++m) {
    const stats::CpmModelResult& model = analysis.result.models[m];
    models[cpm_model_names[m]] = {{"r", model.r},
                                  {"spearman", model.spearman},
                                  {"mse", model.mse},
                                  {"q2", model.q2},
                                  {"p", model.p},
                                  {"consensus_edges", model.consensus_edges.n_elem},
                                  {"empty_folds", model.empty_folds},
                                  {"verdict", cpm_verdict(model)}};
  }
  return {{"target", inputs.target},
          {"subjects", inputs.scores.n_elem},
          {"nodes", inputs.node_labels.size()},
          {"edges", inputs.edge_nodes.n_rows},
          {"folds", analysis.result.fold_count / analysis.repeats()},
          {"repeats", analysis.repeats()},
          {"permutations", analysis.permutations()},
          {"models", models},
          {"dropped", dropped_json(inputs)},
          {"notes", inputs.notes}};
}

}  // namespace numerus::workflows
