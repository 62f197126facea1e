#include <cmath>

#include <fmt/format.h>

#include "report/cpm/sections.hpp"

namespace numerus::app {
namespace {

using namespace analysis;

void add_partial_plots(const CpmTest& analysis, Report& report) {
  const stats::CpmResult& result = analysis.result;
  for (const size_t m : shown_models(analysis)) {
    const stats::CpmModelResult& model = result.models[m];
    Plot plot({score_label("Observed", analysis.target) + " (residual)"},
              {score_label("Predicted", analysis.target) + " (residual)"}, {310, 344});
    const arma::vec predicted = result.prediction_residuals.col(m);
    plot.square()
        .title(model_title(model.name))
        .note("r = " + fixed(model.partial_r, 3))
        .points(result.score_residuals, predicted, {.color = model_color(model.name)})
        .fit(result.score_residuals, predicted);
    report.figure(
        "partial_" + model.name, plot.svg(),
        fmt::format(
            "The partial r of the {} model: the confounds' fit is subtracted on both axes{}.{}",
            model.name, analysis.repeats() > 1 ? "; the points are of the first repeat" : "",
            descriptive_fit));
  }
}

void add_added_value(const CpmTest& analysis, Report& report) {
  const stats::CpmFit& alone = analysis.result.confounds_only;
  report.paragraph(fmt::format(
      "Each model was fitted beside {}, and any edges were chosen by partial correlation. That "
      "does not keep a confound out of the prediction, so the statistic that is tested is partial "
      "too. Alone, the confounds predict the score with r = {}.",
      confound_list(analysis.inputs), fixed(alone.r, 3)));
  TextTable table{.header = {"Predictors", "q²", "Added by the connectome"},
                  .rows = {{"confounds alone", fixed(alone.q2, 3), "n/a"}}};
  for (const stats::CpmModelResult& model : analysis.result.models) {
    if (std::isnan(model.q2_with_confounds)) continue;
    table.rows.push_back({"confounds and " + model.name, fixed(model.q2_with_confounds, 3),
                          fixed(model.q2_with_confounds - alone.q2, 3)});
  }
  report.table(
      table,
      "The share of variance that each line predicts in held-out subjects. Strengths look better "
      "in training than they are, so a line can trust them too far and add less than nothing.");
}

void add_sites(const CpmTest& analysis, Report& report) {
  const Grouping& sites = analysis.inputs.sites;
  const bool classes = !analysis.target.classes.empty();
  TextTable table{.header = {"Site", "n"}};
  for (const stats::CpmModelResult& model : analysis.result.models)
    table.header.push_back((classes ? "AUC, " : "r, ") + model.name);
  for (const SiteFit& fit : analysis.sites) {
    table.rows.push_back({fit.site, grouped(fit.subjects)});
    for (const double figure : classes ? fit.auc : fit.r)
      table.rows.back().push_back(fixed(figure, 3));
  }
  report.section("Sites").table(
      table, "Predicted against observed within each site. These are not tested.");
  // More than seven sites would hide each other.
  if (sites.levels.size() > 7 || classes) return;
  const stats::CpmModelResult& model = analysis.result.models[analysis.main_model()];
  Plot plot({score_label("Observed", analysis.target)},
            {score_label("Predicted", analysis.target)});
  for (arma::uword site = 0; site < sites.levels.size(); ++site) {
    const arma::uvec rows = arma::find(sites.codes == site);
    const arma::vec observed = analysis.target.scores(rows);
    const arma::vec predicted = model.predicted.elem(rows);
    plot.points(observed, predicted, {.label = sites.levels[site], .color = color::series(site)})
        .fit(observed, predicted, color::series(site));
  }
  report.figure("sites", plot.svg(),
                fmt::format("The {} model's predictions, by site.{}", model.name, descriptive_fit));
}

void add_motion(const CpmTest& analysis, const MotionCheck& check, Report& report) {
  const Dataset& inputs = analysis.inputs;
  const auto figure = [&](const arma::vec& values, const stats::CorrelationTest& test,
                          const std::string& kind, const char* color) {
    return Plot({"Head motion (" + inputs.motion_column + ")"},
                {score_label(kind, analysis.target)}, {470, 328})
        .note(fmt::format("Spearman r = {}, {}", fixed(test.r, 3), p_clause(test.p)))
        .points(inputs.motion, values, {.color = color})
        .fit(inputs.motion, values)
        .svg();
  };
  const std::size_t m = analysis.main_model();
  const stats::CpmModelResult& model = analysis.result.models[m];
  report.section("Head motion");
  report.paragraph(
      "Motion changes connectomes. Where it also goes with the score, a model can predict the "
      "score from motion alone.");
  report.figure("motion_score",
                figure(analysis.target.scores, check.score, "Observed", color::black),
                std::string("The score against motion.") + descriptive_fit);
  report.figure(
      "motion_prediction",
      figure(arma::mean(model.predicted, 1), check.predictions[m], "Predicted",
             model_color(model.name)),
      fmt::format("The {} model's prediction against motion.{}", model.name, descriptive_fit));
  TextTable table{.header = {"Against motion", "Spearman r", "p"},
                  .rows = {{"the score", fixed(check.score.r, 3), p_value(check.score.p)}}};
  for (std::size_t k = 0; k <= m; ++k) {
    table.rows.push_back({analysis.result.models[k].name + " prediction",
                          fixed(check.predictions[k].r, 3), p_value(check.predictions[k].p)});
  }
  report.table(table, "Each p is descriptive, and takes the subjects as independent.");
}

}  // namespace

void add_confound_sections(const CpmTest& analysis, Report& report) {
  if (!analysis.inputs.confounds.empty()) add_partial_plots(analysis, report.section("Confounds"));
  if (!analysis.result.confounds_only.predicted.is_empty()) add_added_value(analysis, report);
  if (!analysis.inputs.sites.levels.empty()) add_sites(analysis, report);
  if (const std::optional<MotionCheck>& check = analysis.motion)
    add_motion(analysis, *check, report);
}

}  // namespace numerus::app
