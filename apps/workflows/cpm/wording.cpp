#include "workflows/cpm/wording.hpp"

#include <map>

#include <fmt/core.h>

#include "numerus/core/version.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::workflows {
namespace {

using app::counted;
using app::fixed;
using app::grouped;

std::string data_methods(const CpmInputs& inputs) {
  std::string text = fmt::format(
      "We used connectome-based predictive modeling (Shen et al., 2017), as implemented in "
      "Numerus {}, to predict {} in {} from {} among {}. ",
      version(), target_name(inputs), counted(inputs.scores.n_elem, "subject"),
      counted(inputs.edge_nodes.n_rows, "edge"),
      counted(inputs.node_labels.size() - inputs.dropped_nodes.size(), "node"));
  if (inputs.fisher_transformed) text += "Edges were Fisher-transformed correlations. ";
  if (!inputs.dropped_subjects.empty()) {
    text += fmt::format("We left out {} whose data were missing or excluded. ",
                        counted(inputs.dropped_subjects.size(), "other subject"));
  }
  if (inputs.dropped_edges > 0) {
    text +=
        fmt::format("We removed {} undefined in at least one subject. ",
                    counted(inputs.dropped_edges, "other edge that was", "other edges that were"));
  }
  return text;
}

std::string model_methods(const CpmAnalysis& analysis) {
  const stats::CpmOptions& options = analysis.options;
  std::string folds;
  if (!analysis.inputs.fold_labels.empty()) {
    folds = ", with folds set in advance";
  } else if (!options.folds.is_empty()) {
    folds = fmt::format(", with subjects assigned to folds at random (seed {})", options.seed);
  }
  if (analysis.repeats() > 1) folds += fmt::format(", repeated {} times", analysis.repeats());
  return fmt::format(
      "Models were evaluated by {} cross-validation{}. In each training set, we selected the edges "
      "whose {} correlation with the score had a two-sided p < {}, and summed the positively and "
      "the negatively correlated edges{} into two network strengths. A least-squares line from "
      "the positive strength, the negative strength or their difference (the combined model) then "
      "predicted the held-out scores; a model with no selected edge predicted the training mean. "
      "Performance was the Pearson correlation between predicted and observed scores{}. ",
      analysis.validation(), folds,
      options.select == stats::Correlation::spearman ? "Spearman" : "Pearson", options.threshold,
      options.standardize_edges ? ", each z-scored with its training mean and SD," : "",
      analysis.repeats() > 1 ? ", averaged over repeats" : "");
}

std::string test_methods(const CpmAnalysis& analysis) {
  if (analysis.permutations() == 0) return "It was not tested for significance. ";
  return fmt::format(
      "We tested it with {} of the scores ({}), repeating edge selection and fitting in every fold "
      "of each, with the folds held fixed. The one-sided p is (b + 1) / {}, where b permutations "
      "reached the observed correlation; it is not corrected for the three models. ",
      counted(analysis.permutations(), "permutation"),
      analysis.options.given_permutations.is_empty() ? fmt::format("seed {}", analysis.options.seed)
                                                     : "listed in advance",
      grouped(analysis.permutations() + 1));
}

}  // namespace

std::string target_name(const CpmInputs& inputs) {
  const bool unnamed = inputs.target.find_first_not_of("0123456789") == std::string::npos;
  return unnamed ? "the score" : inputs.target;
}

std::string cpm_overview(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  return fmt::format("{}, {}, {}; {}{}; {}", counted(inputs.scores.n_elem, "subject"),
                     counted(inputs.node_labels.size(), "node"),
                     counted(inputs.edge_nodes.n_rows, "edge"), analysis.validation(),
                     analysis.repeats() > 1 ? ", " + counted(analysis.repeats(), "repeat") : "",
                     counted(analysis.permutations(), "permutation"));
}

app::TextTable model_table(const CpmAnalysis& analysis) {
  app::TextTable table{
      .header = {"Model", "r", "p", "Spearman", "MSE", "q²", "Consensus edges", "Result"}};
  for (size_t m = 0; m < stats::cpm_model_names.size(); ++m) {
    const stats::CpmModelResult& model = analysis.result.models[m];
    table.rows.push_back({std::string(stats::cpm_model_names[m]), fixed(model.r, 3),
                          app::p_value(model.p), fixed(model.spearman, 3), app::number(model.mse),
                          fixed(model.q2, 3), grouped(model.consensus_edges.n_elem),
                          std::string(cpm_verdict(model))});
  }
  return table;
}

std::string headline(const CpmAnalysis& analysis) {
  const stats::CpmModelResult& model = analysis.result.models.back();
  const std::string target = target_name(analysis.inputs);
  const std::string r = fixed(model.r, 3);
  if (model.r <= 0)
    return fmt::format("The combined model did not predict {} (r = {}).", target, r);
  if (analysis.permutations() == 0) {
    return fmt::format("The combined model's predictions of {} reached r = {}, untested.", target,
                       r);
  }
  return fmt::format("The combined model {} {} better than chance (r = {}, permutation {}).",
                     cpm_verdict(model) == "above chance" ? "predicted" : "did not predict", target,
                     r, app::p_clause(model.p));
}

std::vector<std::string> cautions(const CpmAnalysis& analysis) {
  std::vector<std::string> empty;
  bool any_negative = false;
  for (size_t m = 0; m < stats::cpm_model_names.size(); ++m) {
    const stats::CpmModelResult& model = analysis.result.models[m];
    any_negative |= model.r <= 0;
    if (model.empty_folds == 0) continue;
    empty.push_back(
        fmt::format("{} in the {} model", grouped(model.empty_folds), stats::cpm_model_names[m]));
  }
  std::vector<std::string> sentences;
  if (!empty.empty()) {
    sentences.push_back(
        fmt::format("Some of the {} chose no edge: {}. They predict the training mean, which "
                    "pushes r toward -1.",
                    counted(analysis.result.fold_count, "fold"), tables::list_some(empty)));
  }
  if (any_negative) {
    sentences.emplace_back(
        "An r of 0 or less is no prediction, whatever its size or p. It is not an inverse effect.");
  }
  if (analysis.permutations() > 0 && analysis.permutations() < 20) {
    sentences.push_back(fmt::format("With only {}, p cannot fall below 0.05.",
                                    counted(analysis.permutations(), "permutation")));
  }
  return sentences;
}

std::vector<std::string> data_notes(const CpmInputs& inputs) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const DroppedSubject& dropped : inputs.dropped_subjects) {
    by_reason[dropped.reason].push_back(dropped.subject);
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
    std::vector<std::string> labels;
    labels.reserve(inputs.dropped_nodes.size());
    for (const size_t node : inputs.dropped_nodes) labels.push_back(inputs.node_labels[node]);
    notes.push_back(fmt::format("{} no edge left: {}.",
                                counted(labels.size(), "node has", "nodes have"),
                                tables::list_some(labels)));
  }
  if (inputs.unmatched_rows > 0) {
    notes.push_back(
        counted(inputs.unmatched_rows, "row of the table has", "rows of the table have") +
        " no connectome.");
  }
  notes.insert(notes.end(), inputs.notes.begin(), inputs.notes.end());
  return notes;
}

std::string cpm_text(const CpmAnalysis& analysis) {
  std::string text = fmt::format("{}\n\n{}\n{}\n", cpm_overview(analysis),
                                 model_table(analysis).text(), headline(analysis));
  for (const std::string& sentence : cautions(analysis)) text += sentence + "\n";
  for (const std::string& sentence : data_notes(analysis.inputs)) text += sentence + "\n";
  return text;
}

std::string cpm_methods(const CpmAnalysis& analysis) {
  return data_methods(analysis.inputs) + model_methods(analysis) + test_methods(analysis) +
         "Consensus edges are those selected in every fold.";
}

}  // namespace numerus::workflows
