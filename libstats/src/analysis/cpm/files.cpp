// The tables of one target. Nodes, folds and repeats count from 1.

#include "analysis/cpm/parts.hpp"
#include "numerus/analysis/cpm_model.hpp"

namespace numerus::analysis {
namespace {

std::string fold_name(const CpmTest& analysis, arma::uword subject, arma::uword repeat) {
  if (analysis.options.folds.is_empty()) return std::to_string(subject + 1);
  const arma::uword fold = analysis.options.folds(subject, repeat);
  const std::vector<std::string>& labels = analysis.inputs.folds.levels;
  return labels.empty() ? std::to_string(fold + 1) : labels[fold];
}

Section predictions_table(const CpmTest& analysis) {
  const Dataset& inputs = analysis.inputs;
  const stats::CpmResult& result = analysis.result;
  const bool has_threshold = !analysis.target.classes.empty() && !result.baselines.has_nan();
  Section table;
  table.file = "predictions.tsv";
  for (arma::uword repeat = 0; repeat < analysis.repeats(); ++repeat) {
    for (arma::uword k = 0; k < inputs.subjects.size(); ++k) {
      table.next_row().value("subject", inputs.subjects[k]);
      if (!inputs.sessions.empty()) table.value("session", inputs.sessions[k]);
      if (result.fold_count > 0)
        table.value("repeat", repeat + 1).value("fold", fold_name(analysis, k, repeat));
      table.value("observed", analysis.target.scores[k]);
      for (const auto& model : result.models) table.value(model.name, model.predicted(k, repeat));
      if (!result.confounds_only.predicted.is_empty())
        table.value("confounds_only", result.confounds_only.predicted(k, repeat));
      if (has_threshold) table.value("cutoff", result.baselines(k, repeat));
    }
  }
  return table;
}

Section null_table(const CpmTest& analysis) {
  auto names = collect<std::string>(analysis.result.models, &stats::CpmModelResult::name);
  Section table = Section::saved_as("null.tsv", names);
  for (arma::uword k = 0; k < analysis.permutations(); ++k) {
    for (const auto& model : analysis.result.models) table.row(model.null_statistics[k]);
  }
  return table;
}

Section edges_table(const CpmTest& analysis) {
  const Dataset& inputs = analysis.inputs;
  const stats::CpmResult& result = analysis.result;
  std::vector<std::string> columns = {"node_1", "node_2",  "tail",   "share",
                                      "r",      "label_1", "label_2"};
  if (!result.edge_p.is_empty()) columns.emplace_back("p_family_wise");
  Section table = Section::saved_as("edges.tsv", columns);
  for (arma::uword tail = 0; tail < 2; ++tail) {
    for (arma::uword edge = 0; edge < result.times_chosen.n_rows; ++edge) {
      const auto times = static_cast<double>(result.times_chosen(edge, tail));
      if (times == 0) continue;
      const arma::uword a = inputs.edge_nodes(edge, 0);
      const arma::uword b = inputs.edge_nodes(edge, 1);
      table.row(a + 1, b + 1, stats::cpm_model_names[tail], times / result.fold_count,
                result.edge_r[edge], inputs.node_labels[a], inputs.node_labels[b]);
      if (!result.edge_p.is_empty()) table.row(result.edge_p[edge]);
    }
  }
  return table;
}

Section pattern_table(const Dataset& inputs, const stats::CpmModelResult& model) {
  Section table = Section::saved_as(model.name + "_pattern.tsv",
                                    {"node_1", "node_2", "pattern", "label_1", "label_2"});
  for (const arma::uword edge : arma::uvec(arma::find_finite(model.pattern))) {
    const arma::uword a = inputs.edge_nodes(edge, 0);
    const arma::uword b = inputs.edge_nodes(edge, 1);
    table.row(a + 1, b + 1, model.pattern[edge], inputs.node_labels[a], inputs.node_labels[b]);
  }
  return table;
}

void add_test_files(const CpmTest& analysis, Result& result) {
  result.sections.push_back(predictions_table(analysis));
  result.sections.push_back(null_table(analysis));
  result.sections.push_back(matches_table(analysis.inputs));
}

}  // namespace

Section learning_table(const CpmEvaluation& analysis) {
  Section table = Section::saved_as("learning_curve.tsv",
                                    {"model", "training_subjects", "statistic", "sd", "draws"});
  for (std::size_t m = 0; m < analysis.result.models.size(); ++m) {
    for (const stats::LearningPoint& point : analysis.learning_curve)
      table.row(analysis.result.models[m].name, point.training_subjects, point.mean[m], point.sd[m],
                point.draws);
  }
  return table;
}

void add_files(const CpmTransfer& analysis, Result& result) { add_test_files(analysis, result); }

void add_files(const CpmEvaluation& analysis, Result& result) {
  add_test_files(analysis, result);
  result.sections.push_back(edges_table(analysis));
  for (const stats::CpmModelResult& model : analysis.result.models) {
    if (!model.pattern.is_empty()) result.sections.push_back(pattern_table(analysis.inputs, model));
  }
  if (!analysis.learning_curve.empty()) result.sections.push_back(learning_table(analysis));
  result.files.emplace_back("model.json", model_file_text(analysis.final_model()));
  add_anatomy_files(analysis, result);
}

}  // namespace numerus::analysis
