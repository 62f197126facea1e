// The tables of one target. Nodes, folds and repeats count from 1.

#include "numerus/tables/tsv.hpp"
#include "workflows/cpm/anatomy.hpp"
#include "workflows/cpm/results.hpp"
#include "workflows/cpm/saved_model.hpp"

namespace numerus::workflows {
namespace {

std::vector<std::string> with_models(const CpmAnalysis& analysis,
                                     std::vector<std::string> columns) {
  for (const stats::CpmModelResult& model : analysis.result.models) columns.push_back(model.name);
  return columns;
}

std::string fold_name(const CpmAnalysis& analysis, arma::uword subject, arma::uword repeat) {
  if (analysis.options.folds.is_empty()) return std::to_string(subject + 1);
  const arma::uword fold = analysis.options.folds(subject, repeat);
  const std::vector<std::string>& labels = analysis.inputs.folds.levels;
  return labels.empty() ? std::to_string(fold + 1) : labels[fold];
}

std::string predictions_tsv(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  const stats::CpmResult& result = analysis.result;
  const bool validated = analysis.applied == nullptr;
  const bool confounds_only = !result.confounds_only.predicted.is_empty();
  const bool cutoff = !analysis.target.classes.empty() && !result.baselines.has_nan();
  std::vector<std::string> columns = {"subject"};
  if (!inputs.sessions.empty()) columns.emplace_back("session");
  if (validated) columns.insert(columns.end(), {"repeat", "fold"});
  columns.emplace_back("observed");
  columns = with_models(analysis, columns);
  if (confounds_only) columns.emplace_back("confounds_only");
  if (cutoff) columns.emplace_back("cutoff");

  tables::TsvWriter tsv(columns);
  for (arma::uword repeat = 0; repeat < analysis.repeats(); ++repeat) {
    for (arma::uword k = 0; k < inputs.subjects.size(); ++k) {
      tsv.add(inputs.subjects[k]);
      if (!inputs.sessions.empty()) tsv.add(inputs.sessions[k]);
      if (validated) tsv.row(repeat + 1, fold_name(analysis, k, repeat));
      tsv.add(analysis.target.scores[k]);
      for (const auto& model : result.models) tsv.add(model.predicted(k, repeat));
      if (confounds_only) tsv.add(result.confounds_only.predicted(k, repeat));
      if (cutoff) tsv.add(result.baselines(k, repeat));
    }
  }
  return tsv.text();
}

std::string null_tsv(const CpmAnalysis& analysis) {
  tables::TsvWriter tsv(with_models(analysis, {}));
  for (arma::uword k = 0; k < analysis.permutations(); ++k) {
    for (const auto& model : analysis.result.models) tsv.add(model.null_statistics[k]);
  }
  return tsv.text();
}

std::string edges_tsv(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  const stats::CpmResult& result = analysis.result;
  std::vector<std::string> columns = {"node_1", "node_2",  "tail",   "share",
                                      "r",      "label_1", "label_2"};
  if (!result.edge_p.is_empty()) columns.emplace_back("p_family_wise");
  tables::TsvWriter tsv(columns);
  for (arma::uword tail = 0; tail < 2; ++tail) {
    for (arma::uword edge = 0; edge < result.times_chosen.n_rows; ++edge) {
      const auto times = static_cast<double>(result.times_chosen(edge, tail));
      if (times == 0) continue;
      const arma::uword a = inputs.edge_nodes(edge, 0);
      const arma::uword b = inputs.edge_nodes(edge, 1);
      tsv.row(a + 1, b + 1, stats::cpm_model_names[tail], times / result.fold_count,
              result.edge_r[edge], inputs.node_labels[a], inputs.node_labels[b]);
      if (!result.edge_p.is_empty()) tsv.add(result.edge_p[edge]);
    }
  }
  return tsv.text();
}

}  // namespace

std::string matches_tsv(const CpmInputs& inputs) {
  tables::TsvWriter tsv({"subject", "file", "table", "row"});
  for (const CpmMatch& match : inputs.matches) {
    tsv.row(match.subject, match.file, match.table_file,
            match.table_row > 0 ? std::to_string(match.table_row) : "");
  }
  return tsv.text();
}

void write_cpm_files(const CpmAnalysis& analysis, const app::OutputFolder& out,
                     const std::filesystem::path& subfolder) {
  out.write(subfolder / "predictions.tsv", predictions_tsv(analysis));
  out.write(subfolder / "null.tsv", null_tsv(analysis));
  out.write(subfolder / "matches.tsv", matches_tsv(analysis.inputs));
  if (analysis.applied != nullptr) return;
  out.write(subfolder / "edges.tsv", edges_tsv(analysis));
  out.write(subfolder / "model.json", model_file_text(analysis));
  write_anatomy_files(analysis, out, subfolder);
}

}  // namespace numerus::workflows
