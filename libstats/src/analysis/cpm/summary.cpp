#include <cmath>

#include <nlohmann/json.hpp>

#include "analysis/cpm/parts.hpp"
#include "numerus/analysis/cpm_results.hpp"
#include "numerus/store/fields.hpp"

namespace numerus::analysis {
namespace {

Json fit_json(const stats::CpmFit& fit) {
  Json json = {
      {"r", fit.r}, {"spearman", fit.spearman}, {"mse", fit.mse}, {"q2", fit.q2}, {"mae", fit.mae}};
  if (std::isnan(fit.auc)) return json;
  json["auc"] = fit.auc;
  json["balanced_accuracy"] = fit.balanced_accuracy;
  return json;
}

/// The keys r_low, r_high, mae_low and so on.
void add_intervals(const CpmTest& analysis, const stats::AccuracyIntervals& intervals, Json& json) {
  const auto add = [&](const std::string& figure, stats::Interval interval) {
    json[figure + "_low"] = interval.low;
    json[figure + "_high"] = interval.high;
  };
  add(analysis.result.tested == stats::CpmStatistic::partial_r ? "partial_r" : "r", intervals.r);
  if (!analysis.target.classes.empty()) add("auc", intervals.auc);
  add("mae", intervals.mae);
}

Json models_json(const CpmTest& analysis) {
  const stats::CpmResult& result = analysis.result;
  Json models;
  for (size_t m = 0; m < result.models.size(); ++m) {
    const stats::CpmModelResult& model = result.models[m];
    Json& json = models[model.name] = fit_json(model);
    if (result.tested == stats::CpmStatistic::partial_r) json["partial_r"] = model.partial_r;
    json["statistic"] = model.statistic;
    json["p"] = model.p;
    if (!analysis.family_p.is_empty()) json["p_family_wise"] = analysis.family_p[m];
    json["verdict"] = analysis.verdict(m);
    add_intervals(analysis, analysis.intervals.models[m], json);
  }
  return models;
}

void add_adjustments(const CpmTest& analysis, Json& summary) {
  const Dataset& inputs = analysis.inputs;
  const stats::CpmResult& result = analysis.result;
  add_design_json(inputs, summary);
  if (!result.confounds_only.predicted.is_empty())
    summary["confounds_only"] = fit_json(result.confounds_only);

  for (const SiteFit& fit : analysis.sites) {
    Json& site = summary["sites"][fit.site] = {{"subjects", fit.subjects}};
    for (size_t m = 0; m < result.models.size(); ++m) {
      site["r"][result.models[m].name] = fit.r[m];
      if (!analysis.target.classes.empty()) site["auc"][result.models[m].name] = fit.auc[m];
    }
  }
  const std::optional<MotionCheck>& motion = analysis.motion;
  if (!motion) return;
  const auto test_json = [](const stats::CorrelationTest& test) {
    return Json{{"spearman", test.r}, {"p", test.p}};
  };
  summary["motion"] = {{"column", inputs.motion_column}, {"score", test_json(motion->score)}};
  for (size_t m = 0; m < result.models.size(); ++m) {
    summary["motion"]["predictions"][result.models[m].name] = test_json(motion->predictions[m]);
  }
}

Json comparisons_json(const CpmTest& analysis) {
  Json comparisons = Json::array();
  for (const auto& [first, second, steiger] : analysis.comparisons) {
    comparisons.push_back({{"first", analysis.result.models[first].name},
                           {"second", analysis.result.models[second].name},
                           {"difference", steiger.difference},
                           {"z", steiger.z},
                           {"p", steiger.p},
                           {"descriptive", true}});
    const stats::CpmModelResult& a = analysis.result.models[first];
    const stats::CpmModelResult& b = analysis.result.models[second];
    if (!analysis.target.classes.empty()) comparisons.back()["auc_difference"] = a.auc - b.auc;
    comparisons.back()["mae_difference"] = a.mae - b.mae;
    add_intervals(analysis, analysis.intervals.difference(first, second), comparisons.back());
  }
  return comparisons;
}

Json test_summary(const CpmTest& analysis) {
  constexpr std::array statistics = {"r", "partial_r", "auc"};
  Json summary = dataset_json(analysis.inputs, analysis.target);
  summary.update({{"permutations", analysis.permutations()},
                  {"tested", statistics[static_cast<int>(analysis.result.tested)]},
                  {"models", models_json(analysis)}});
  if (!analysis.target.classes.empty()) summary["classes"] = analysis.target.classes;
  return summary;
}

Json with_checks(Json summary, const CpmTest& analysis, const CpmWording& wording) {
  add_adjustments(analysis, summary);
  summary["comparisons"] = comparisons_json(analysis);
  summary["dropped"] = dropped_json(analysis.inputs);
  summary["notes"] = analysis.inputs.notes;
  summary["headline"] = wording.headline;
  summary["cautions"] = wording.cautions;
  for (const std::string& aside : wording.asides) summary["cautions"].push_back(aside);
  return summary;
}

void add_validation(const CpmEvaluation& analysis, Json& summary) {
  const stats::CpmResult& result = analysis.result;
  for (const stats::CpmModelResult& model : result.models) {
    Json& json = summary["models"][model.name];
    if (model.name == "whole") {
      json["edges"] = result.final_fit.whole.columns.n_elem;
      json["penalty"] = result.final_fit.whole.penalty;
    } else {
      json["consensus_edges"] = model.consensus_edges.n_elem;
      json["empty_folds"] = model.empty_folds;
    }
    if (result.confounds_only.predicted.is_empty()) continue;
    json["q2_with_confounds"] = model.q2_with_confounds;
    json["q2_added"] = model.q2_with_confounds - result.confounds_only.q2;
  }
  summary["folds"] = result.fold_count / analysis.repeats();
  summary["repeats"] = analysis.repeats();
  if (analysis.options.thresholds.size() > 1)
    summary["fold_thresholds"] = encoded(result.fold_thresholds);
  if (analysis.options.ridge_penalties.size() > 1)
    summary["fold_penalties"] = encoded(result.fold_penalties);
  if (!analysis.learning_curve.empty()) summary["learning_curve"] = learning_table(analysis).json();
  if (!result.edge_p.is_empty()) summary["significant_edges"] = arma::accu(result.edge_p < 0.05);
  if (!analysis.inputs.nodes.divisions.empty()) summary["anatomy"] = anatomy_json(analysis);
}

}  // namespace

Json cpm_summary(const CpmEvaluation& analysis) {
  Json summary = test_summary(analysis);
  add_validation(analysis, summary);
  return with_checks(std::move(summary), analysis, cpm_wording(analysis));
}

Json cpm_summary(const CpmTransfer& analysis) {
  return with_checks(test_summary(analysis), analysis, cpm_wording(analysis));
}

}  // namespace numerus::analysis
