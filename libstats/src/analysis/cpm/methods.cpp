// The methods paragraph, which states only what was run.

#include <fmt/format.h>

#include "numerus/analysis/cpm_model.hpp"
#include "numerus/analysis/cpm_results.hpp"
#include "numerus/core/version.hpp"

namespace numerus::analysis {
namespace {

std::string listed_numbers(const std::vector<double>& values) {
  auto words =
      collect<std::string>(values, [&](const double value) { return fmt::format("{}", value); });
  return listed(words);
}

std::string data_methods(const CpmTest& analysis) {
  const Dataset& inputs = analysis.inputs;
  std::string text = fmt::format(
      "We used {}connectome-based predictive modeling (Shen et al., 2017), as implemented in "
      "Numerus {}, to predict {} in {} from {} among {}. ",
      analysis.result.models.back().name == "whole"
          ? "ridge regression on the whole connectome, beside "
          : "",
      version(), target_name(analysis.target), cohort_size(inputs),
      counted(inputs.edge_nodes.n_rows, "edge"),
      counted(inputs.node_labels.size() - inputs.dropped_nodes.size(), "node"));
  return text + dataset_methods(inputs);
}

std::string fold_methods(const CpmEvaluation& analysis) {
  const Dataset& inputs = analysis.inputs;
  const std::string name = validation_name(analysis);
  std::string text = fmt::format("Models were evaluated by {} cross-validation", name);
  if (name.ends_with("-fold") && !inputs.folds.levels.empty()) {
    text += ", with folds set in advance";
  } else if (name.ends_with("-fold")) {
    text +=
        fmt::format(", with subjects assigned to folds at random (seed {})", analysis.options.seed);
    std::vector<std::string> strata;
    if (!analysis.target.classes.empty()) strata.emplace_back("class");
    if (!inputs.sites.levels.empty()) strata.emplace_back("site");
    if (!strata.empty()) text += ", stratified by " + listed(strata);
  }
  if (analysis.repeats() > 1) text += fmt::format(", repeated {} times", analysis.repeats());
  if (inputs.groups.levels.empty()) return text + ". ";
  return text + fmt::format(". Each of the {} ({}) stayed within one fold. ",
                            counted(inputs.groups.levels.size(), "group"), inputs.groups.column);
}

std::string whole_edges_methods(stats::WholeEdges kind, arma::uword edges) {
  std::string text = "The whole model was a ridge regression on " + counted(edges, "edge");
  if (kind == stats::WholeEdges::z) return text + ", as they were. ";
  return text +
         fmt::format(
             " of the matrix logarithm of each subject's correlations (the hyperbolic tangents of "
             "the edges), after negative eigenvalues were set to 0 and the matrix was shrunk "
             "toward the identity by {}. ",
             stats::whole_shrinkage);
}

std::string whole_methods(const CpmEvaluation& analysis) {
  if (!analysis.options.whole) return "";
  std::string text =
      whole_edges_methods(analysis.whole_edges, analysis.result.final_fit.whole.columns.n_elem) +
      "Each training set chose its penalty by restricted likelihood, in quarter decades from 0.01 "
      "to 1,000 times the mean eigenvalue of its kernel. ";
  if (analysis.inputs.confounds.empty()) return text;
  return text +
         "The confounds were fitted beside the edges without a penalty, which gives the same "
         "weights as removing them from the edges and the score inside each training set. The "
         "edges of held-out subjects were not adjusted, so only the partial correlation is free of "
         "the confounds. ";
}

std::string interval_methods(const CpmTest& analysis) {
  if (analysis.intervals.differences.empty()) return "";
  return fmt::format(
      "The 95% intervals took their standard errors from {} resamples of the {}predictions by "
      "{}{}. ",
      grouped(stats::accuracy_resamples), analysis.result.fold_count > 0 ? "held-out " : "",
      analysis.inputs.groups.levels.empty() ? "subject" : "group",
      analysis.result.fold_count > 0
          ? ", widened for the overlap of training sets (Nadeau and Bengio, 2003). "
            "Cross-validation biases a weak r downward, so its interval was extended to cover the "
            "r obtained after each training set's mean score was subtracted from its predictions. "
            "Intervals for differences treated the two models as independent, which makes them "
            "conservative"
          : "");
}

std::string model_methods(const CpmTest& analysis) {
  const stats::CpmOptions& options = analysis.options;
  const bool adjusted = !analysis.inputs.confounds.empty();
  std::string text = fmt::format(
      "{} each training set, we selected the edges whose {}{} correlation with the score{} had a "
      "two-sided p {}, and summed the positively and the negatively correlated edges{} into two "
      "network strengths. A least-squares line from the positive strength, the negative strength "
      "or "
      "their difference (the combined model) then predicted the held-out scores; a model with no "
      "selected edge predicted the training mean. ",
      options.whole ? "For the other models, in" : "In", adjusted ? "partial " : "",
      options.select == stats::Correlation::spearman ? "Spearman" : "Pearson",
      adjusted ? fmt::format(", given {},", confound_list(analysis.inputs)) : "",
      options.thresholds.size() > 1 ? "below a threshold"
                                    : fmt::format("< {}", options.thresholds[0]),
      options.standardize_edges ? ", each z-scored with its training mean and SD," : "");
  if (adjusted)
    text += "Each model was fitted beside the confounds, and predicted from the edges alone. ";
  if (options.joint) text += "The joint model fitted a slope to each strength. ";
  if (options.ridge) {
    text += fmt::format(
        "The ridge model regressed the score on the training z-scores of the selected "
        "edges, with a penalty of {} times their number. ",
        options.ridge_penalties.size() > 1 ? "a factor" : listed_numbers(options.ridge_penalties));
  }
  std::vector<std::string> tuned;
  if (options.thresholds.size() > 1)
    tuned.push_back("the threshold from " + listed_numbers(options.thresholds));
  if (options.ridge_penalties.size() > 1)
    tuned.push_back("the factor from " + listed_numbers(options.ridge_penalties));
  if (tuned.empty()) return text;
  return text + fmt::format(
                    "Each training set chose {}, by the {} model's {} in a {}-fold "
                    "cross-validation within it. ",
                    listed(tuned),
                    options.ridge   ? "ridge"
                    : options.joint ? "joint"
                                    : "combined",
                    adjusted ? "partial correlation" : "correlation", stats::cpm_inner_folds);
}

std::string applied_methods(const CpmTransfer& analysis) {
  const CpmModel& model = analysis.applied;
  if (model.is_mask && analysis.seen_in_training > 0) {
    return "The edges were those of a mask that was made from some of the same subjects. ";
  }
  if (model.is_mask) {
    return "The edges were those of a mask that was fixed in advance. We summed its positive and "
           "its "
           "negative edges into two network strengths, and took as predictors the positive "
           "strength, "
           "minus the negative strength, and their sum (the combined model). ";
  }
  return fmt::format(
      "The edges and coefficients had been fitted to {} in {} of {}, and nothing was fitted "
      "again. ",
      model.target, analysis.seen_in_training > 0 ? "an overlapping cohort" : "another cohort",
      counted(model.subjects, "subject"));
}

std::string statistic_methods(const CpmTest& analysis) {
  const char* mean = analysis.repeats() > 1 ? ", averaged over repeats" : "";
  const bool classes = !analysis.target.classes.empty();
  std::string text;
  if (classes && !analysis.result.baselines.has_nan()) {
    text =
        "A prediction above its training set's mean score counted as the higher class, and the "
        "area under the ROC curve (AUC) ranked subjects by that difference. ";
  }
  const char* predicted =
      analysis.result.null.centers_folds ? "predicted (minus the training mean)" : "predicted";
  switch (analysis.result.tested) {
    case stats::CpmStatistic::auc:
      return text + fmt::format("Performance was the AUC{}. ", mean);
    case stats::CpmStatistic::r:
      return text +
             fmt::format(
                 "Performance was the Pearson correlation between {} and observed scores{}. ",
                 predicted, mean);
    case stats::CpmStatistic::partial_r:
      break;
  }
  return text + fmt::format(
                    "Performance was the partial correlation between {} and observed scores, given "
                    "{}{}. To allow for curved effects, a confound of over two values also entered "
                    "with the first three powers of its rank. ",
                    predicted, confound_list(analysis.inputs), mean);
}

std::string test_methods(const CpmTest& analysis, const char* refitting) {
  if (analysis.permutations() == 0) return "Performance was not tested for significance. ";
  const Dataset& inputs = analysis.inputs;
  const std::string source = inputs.permutations.is_empty()
                                 ? fmt::format("seed {}", analysis.options.seed)
                                 : "listed in advance";
  const bool one_repeat = analysis.result.null.keeps_folds && analysis.repeats() > 1;
  std::string text = fmt::format(
      "We tested performance with {} ({}){}{}. The one-sided p is (b + 1) / {}, where b of them "
      "reached the "
      "observed "
      "value; it is not corrected for the {} models. ",
      null_description(analysis), source, refitting,
      one_repeat ? " at those of the first repeat" : "", grouped(analysis.permutations() + 1),
      analysis.result.models.size());
  if (!analysis.target.classes.empty() && inputs.permutations.is_empty())
    text +=
        "Where the rarer class was the more variable, the null distribution was widened to allow "
        "for that. ";
  if (analysis.family_p.is_empty()) return text;
  return text + fmt::format("It was corrected for the {} targets by the maximum statistic. ",
                            inputs.targets.size());
}

std::string edge_methods(const CpmEvaluation& analysis) {
  std::string text;
  if (!analysis.learning_curve.empty()) {
    text = fmt::format(
        "For the learning curve, we ran the same folds on {} random subsets of each size. ",
        stats::learning_draws);
  }
  if (!analysis.result.models.back().pattern.is_empty()) {
    text += fmt::format(
        "The pattern of the {} model is each of its edges' covariance with its prediction, when "
        "fitted to all subjects{} (Haufe et al., 2014). ",
        analysis.result.models.back().name,
        analysis.inputs.confounds.empty() ? "" : ", given the confounds");
  }
  text += "Consensus edges are those selected in every fold.";
  if (!analysis.result.edge_p.is_empty()) {
    text +=
        " Edges were ranked by the share of folds that selected them, and then by their "
        "correlation "
        "in the whole sample. Each was compared with the highest-ranking edge of every null "
        "analysis, "
        "which controls the family-wise error.";
  }
  if (const Division* division = analysis.lesioned) {
    text += fmt::format(
        " We also repeated the cross-validation{} without the edges that touch each {} in turn.",
        analysis.options.whole ? " of the models that select edges" : "", division->name);
  }
  return text;
}

}  // namespace

std::string cpm_methods(const CpmEvaluation& analysis) {
  return data_methods(analysis) + fold_methods(analysis) + whole_methods(analysis) +
         model_methods(analysis) + statistic_methods(analysis) + interval_methods(analysis) +
         test_methods(analysis,
                      ", repeating edge selection and fitting in every fold of each, with the "
                      "folds held fixed") +
         edge_methods(analysis);
}

std::string cpm_methods(const CpmTransfer& analysis) {
  const stats::WholeFit& whole = analysis.applied.whole;
  return data_methods(analysis) + applied_methods(analysis) +
         (whole.weights.is_empty()
              ? ""
              : whole_edges_methods(analysis.applied.whole_edges, whole.weights.n_elem)) +
         statistic_methods(analysis) + interval_methods(analysis) +
         test_methods(analysis, ", against the fixed predictions");
}

}  // namespace numerus::analysis
