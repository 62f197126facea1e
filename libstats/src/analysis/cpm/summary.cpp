#include <cmath>

#include <nlohmann/json.hpp>

#include "analysis/cpm/parts.hpp"
#include "numerus/analysis/cpm_results.hpp"
#include "numerus/store/fields.hpp"

namespace numerus::analysis {
namespace {

Json fit_json(const stats::CpmFit& fit) {
  Json json = {{"r", fit.r}, {"spearman", fit.spearman}, {"mse", fit.mse}, {"q2", fit.q2}};
  if (std::isnan(fit.auc)) return json;
  json["auc"] = fit.auc;
  json["balanced_accuracy"] = fit.balanced_accuracy;
  return json;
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
  }
  return models;
}

void add_adjustments(const CpmTest& analysis, Json& summary) {
  const Dataset& inputs = analysis.inputs;
  const stats::CpmResult& result = analysis.result;
  for (const auto& [name, levels] : inputs.confounds) {
    summary["confounds"].push_back({{"name", name}, {"kind", levels > 0 ? "category" : "number"}});
  }
  if (!result.confounds_only.predicted.is_empty())
    summary["confounds_only"] = fit_json(result.confounds_only);
  if (!inputs.groups.levels.empty()) summary["groups"] = inputs.groups.levels.size();
  for (const SiteFit& fit : analysis.sites) {
    Json& site = summary["sites"][fit.site] = {{"subjects", fit.subjects}};
    for (size_t m = 0; m < result.models.size(); ++m) site["r"][result.models[m].name] = fit.r[m];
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
  }
  return comparisons;
}

Json test_summary(const CpmTest& analysis) {
  constexpr std::array statistics = {"r", "partial_r", "auc"};
  const Dataset& inputs = analysis.inputs;
  Json summary = {{"target", analysis.target.name},
                  {"subjects", inputs.people()},
                  {"connectomes", inputs.subjects.size()},
                  {"nodes", inputs.node_labels.size()},
                  {"edges", inputs.edge_nodes.n_rows},
                  {"permutations", analysis.permutations()},
                  {"tested", statistics[static_cast<int>(analysis.result.tested)]},
                  {"models", models_json(analysis)}};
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
  return summary;
}

void add_validation(const CpmEvaluation& analysis, Json& summary) {
  const stats::CpmResult& result = analysis.result;
  for (const stats::CpmModelResult& model : result.models) {
    Json& json = summary["models"][model.name];
    json["consensus_edges"] = model.consensus_edges.n_elem;
    json["empty_folds"] = model.empty_folds;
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
