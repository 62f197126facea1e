#include "report/analyses.hpp"

#include <algorithm>

#include <cmath>
#include <numeric>
#include <ranges>

#include <fmt/format.h>

#include "report/cpm/sections.hpp"

namespace numerus::app {
namespace {

using namespace analysis;

/// Where the predictions came from.
struct Origin {
  bool cross_validated = false;
  bool is_mask = false;
  bool saw_subjects = false;
};

std::vector<KeyFigure> key_figures(const CpmTest& analysis) {
  std::vector<KeyFigure> keys;
  for (const size_t m : shown_models(analysis)) {
    const stats::CpmModelResult& model = analysis.result.models[m];
    // A card has no room for "partial" beside its number.
    const bool partial = analysis.result.tested == stats::CpmStatistic::partial_r;
    const std::string title = model_title(model.name) + (partial ? ", partial" : "");
    const std::string value =
        fmt::format("{} = {}", partial ? "r" : statistic_name(analysis), fixed(model.statistic, 3));
    std::string detail(analysis.verdict(m));
    if (analysis.permutations() > 0) {
      const bool several = !analysis.family_p.is_empty();
      detail = fmt::format("{}{}, {}", several ? "family-wise " : "",
                           p_clause(several ? analysis.family_p[m] : model.p), detail);
    }
    keys.push_back(analysis.predicts(m) ? KeyFigure{title, value, detail}
                                        : KeyFigure{title, "No prediction", value});
  }
  return keys;
}

std::string prediction_figure(const CpmTest& analysis, Origin origin,
                              const stats::CpmModelResult& model) {
  const arma::vec& observed = analysis.target.scores;
  // One scale for both axes of all the figures, so that they can be compared.
  double low = observed.min();
  double high = observed.max();
  for (const stats::CpmModelResult& each : analysis.result.models) {
    if (origin.is_mask) break;
    low = std::min(low, each.predicted.col(0).min());
    high = std::max(high, each.predicted.col(0).max());
  }
  const auto axis = [&, room = 0.04 * (high - low)](const std::string& side) {
    return Axis{score_label(side, analysis.target), low - room, high + room};
  };
  const Axis strength = {model.name == "negative" ? "Minus the strength" : "Strength"};
  Plot plot(axis("Observed"), origin.is_mask ? strength : axis("Predicted"), {310, 362});
  if (!origin.is_mask) plot.diagonal({"Perfect prediction", color::gray, true});
  const arma::vec predicted = model.predicted.col(0);
  return plot.square()
      .title(model_title(model.name))
      .note((analysis.repeats() > 1 ? "mean r = " : "r = ") + fixed(model.r, 3))
      .points(observed, predicted, {.color = model_color(model.name)})
      .fit(observed, predicted)
      .svg();
}

std::string roc_figure(const CpmTest& analysis, const stats::CpmModelResult& model) {
  const arma::mat rates = analysis.roc_curve(model);
  return Plot({"False positive rate", -0.02, 1.02}, {"True positive rate", -0.02, 1.02}, {310, 344})
      .square()
      .title(model_title(model.name))
      .note("AUC = " + fixed(model.auc, 3))
      .diagonal({"Chance", color::gray, true})
      .line(arma::vec(rates.col(0)), arma::vec(rates.col(1)), {.color = model_color(model.name)})
      .svg();
}

std::string null_figure(const CpmTest& analysis, Origin origin, size_t m) {
  const stats::CpmModelResult& model = analysis.result.models[m];
  return null_svg(model.null_statistics, model.statistic,
                  (origin.cross_validated ? "Cross-validated " : "") + statistic_name(analysis),
                  model_title(model.name),
                  analysis.predicts(m) ? p_clause(model.p) : "no prediction",
                  model_color(model.name));
}

void add_prediction(const CpmTest& analysis, Origin origin, const CpmWording& wording,
                    Report& report) {
  const std::vector<std::string>& classes = analysis.target.classes;
  const char* repeat = analysis.repeats() > 1 ? ", in the first repeat" : "";
  report.section("Prediction");
  if (origin.saw_subjects) {
    report.paragraph("These figures include subjects whom the model was fitted to.");
  } else if (!classes.empty()) {
    report.paragraph(
        fmt::format("Each curve shows how well class {} is told from class {} by models that never "
                    "saw the subject{}. The "
                    "dashed line marks chance.",
                    classes[1], classes[0], repeat));
  } else if (origin.is_mask) {
    report.paragraph(
        "Each point is a subject. A mask has no coefficients, so its strengths rank the "
        "subjects, but are not in the units of the score.");
  } else {
    report.paragraph(fmt::format(
        "Each point is a subject, predicted by a model that never saw that subject{}. The dashed "
        "line marks a perfect prediction.",
        repeat));
  }
  if (!analysis.inputs.confounds.empty()) {
    report.paragraph(
        "These figures, and all in the table but the partial r, its interval and its p, do not "
        "allow for the "
        "confounds. The section on confounds has those that do.");
  }
  for (const size_t m : shown_models(analysis)) {
    const stats::CpmModelResult& model = analysis.result.models[m];
    report.figure(
        "prediction_" + model.name,
        classes.empty() ? prediction_figure(analysis, origin, model) : roc_figure(analysis, model),
        fmt::format("{}, {} model.{}",
                    classes.empty() ? "Predicted against observed scores" : "ROC curve", model.name,
                    classes.empty() ? descriptive_fit : ""));
  }
  const char* caption =
      !classes.empty()
          ? "The AUC is the chance that two subjects, one of each class, are put in the right "
            "order. Balanced "
            "accuracy is the mean of the two classes' hit rates. Both are 0.5 by chance."
          : "r and Spearman compare held-out predictions with the scores. MAE is their mean "
            "absolute error. q² is the share of "
            "variance predicted; below 0, the errors are larger than those of the mean score.";
  report.table(wording.models.table(), origin.is_mask ? "" : caption).bullets(wording.asides);
}

void add_test(const CpmTest& analysis, Origin origin, Report& report) {
  auto reached =
      collect<std::string>(analysis.result.models, [&](const stats::CpmModelResult& model) {
        return fmt::format("{} in the {} model",
                           grouped(std::lround(model.p * (analysis.permutations() + 1.0)) - 1),
                           model.name);
      });
  const bool validated = origin.cross_validated;
  report.section("Permutation test");
  report.paragraph(fmt::format(
      "{} {}. The observed {} was reached by {}. {}",
      validated ? "The whole analysis, edge selection included, was repeated on"
                : "The predictions were compared with",
      null_description(analysis), statistic_name(analysis), listed(reached),
      validated ? "A cross-validated statistic does not follow its usual null distribution, so no "
                  "parametric p is given."
                : "Nothing was fitted to these scores, so nothing needs to be fitted again."));
  for (const size_t m : shown_models(analysis)) {
    const std::string& name = analysis.result.models[m].name;
    report.figure("null_" + name, null_figure(analysis, origin, m),
                  fmt::format("Null distribution and observed {}, {} model.",
                              statistic_name(analysis), name));
  }
}

void add_accuracy(const CpmTest& analysis, Report& report) {
  const stats::CpmResult& result = analysis.result;
  const bool partial = result.tested == stats::CpmStatistic::partial_r;
  const auto add_figures = [&](Section& table, const arma::vec3& figures,
                               const stats::AccuracyIntervals& intervals) {
    table.ratio("r", partial ? "Partial r" : "r", figures[0])
        .interval("r_", stats::default_confidence, intervals.r, 3);
    if (analysis.target.classes.empty()) {
      table.real("mae", "MAE", figures[1])
          .interval("mae_", stats::default_confidence, intervals.mae);
    } else {
      table.ratio("auc", "AUC", figures[2])
          .interval("auc_", stats::default_confidence, intervals.auc, 3);
    }
  };
  const auto figures_of = [&](std::size_t m) {
    const stats::CpmModelResult& model = result.models[m];
    return arma::vec3{partial ? model.partial_r : model.r, model.mae, model.auc};
  };
  Section models, differences;
  for (std::size_t m = 0; m < result.models.size(); ++m)
    add_figures(models.next_row().text("model", "Model", result.models[m].name), figures_of(m),
                analysis.intervals.models[m]);
  for (const auto& [first, second, steiger] : analysis.comparisons | std::views::reverse) {
    differences.next_row().text("models", "Difference",
                                result.models[second].name + " minus " + result.models[first].name);
    add_figures(differences, figures_of(second) - figures_of(first),
                analysis.intervals.difference(second, first));
    differences.ratio("z", "Steiger's z", -steiger.z).p("p", "Descriptive p", steiger.p);
  }
  report.section("Models compared");
  report.table(
      models.table(),
      fmt::format("Each interval comes from resampling the predictions by {}{}.",
                  analysis.inputs.groups.levels.empty() ? "subject" : "group",
                  result.fold_count > 0 ? ", and is widened since the training sets overlap" : ""));
  if (analysis.comparisons.empty()) return;
  report.table(differences.table(),
               "Judge a difference by its interval. Steiger's test of the two correlations is "
               "descriptive: it takes the predictions as fixed and independent.");
}

void add_learning_curve(const CpmEvaluation& analysis, Report& report) {
  const std::vector<stats::LearningPoint>& curve = analysis.learning_curve;
  const auto sizes = collect<double>(curve, &stats::LearningPoint::training_subjects);
  Plot plot({.label = "Training subjects", .low = 0},
            {"Cross-validated " + statistic_name(analysis)}, {640, 380});
  plot.horizontal_mark(analysis.result.tested == stats::CpmStatistic::auc ? 0.5 : 0);
  for (std::size_t m = stats::cpm_model_names.size() - 1; m <= analysis.main_model(); ++m) {
    const arma::vec means = collect<double>(curve, [&](auto& point) { return point.mean[m]; });
    const arma::vec sds = collect<double>(curve, [&](auto& point) { return point.sd[m]; });
    const std::string& name = analysis.result.models[m].name;
    const Style style = {.color = model_color(name)};
    plot.error_bars(sizes, arma::vec(means - sds), arma::vec(means + sds), style)
        .line(sizes, means, {.label = model_title(name), .color = style.color})
        .points(sizes, means, style);
  }
  report.section("Learning curve")
      .figure(
          "learning_curve", plot.svg(),
          fmt::format("The mean and SD over {} random subsets of the cohort, and last, the whole "
                      "cohort. A curve that is above chance and still rises says that more "
                      "subjects would help.",
                      stats::learning_draws));
}

Report test_report(const CpmTest& analysis, const CpmWording& wording, Origin origin) {
  Report report(fmt::format("Predicting {} {}", target_name(analysis.target),
                            origin.cross_validated ? "from connectomes" : "in a new cohort"),
                wording.overview);
  report.key_figures(key_figures(analysis)).paragraph(wording.headline).bullets(wording.findings);
  for (const std::string& caution : wording.cautions) report.warning(caution);
  add_prediction(analysis, origin, wording, report);
  if (analysis.permutations() > 0) add_test(analysis, origin, report);
  add_confound_sections(analysis, report);
  add_accuracy(analysis, report);
  return report;
}

Report target_report(const CpmEvaluation& analysis) {
  Report report = test_report(analysis, cpm_wording(analysis), {.cross_validated = true});
  if (!analysis.learning_curve.empty()) add_learning_curve(analysis, report);
  if (!analysis.result.models[analysis.main_model()].pattern.is_empty()) {
    add_pattern_section(analysis, report);
    return report;
  }
  add_network_section(analysis, report);
  if (!analysis.inputs.nodes.divisions.empty()) add_anatomy_section(analysis, report);
  return report;
}

Report target_report(const CpmTransfer& analysis) {
  return test_report(
      analysis, cpm_wording(analysis),
      {.is_mask = analysis.applied.is_mask, .saw_subjects = analysis.seen_in_training > 0});
}

template <class Test>
void write_reports(const std::vector<Test>& analyses, const Invocation& invocation,
                   const OutputFolder& out) {
  for (const Test& analysis : analyses) {
    Report report = target_report(analysis);
    add_data_section(analysis.inputs, report);
    report.methods(cpm_methods(analysis))
        .command(invocation)
        .write(out, target_folder(analysis) / "report.html");
  }
  if (analyses.size() == 1) return;
  std::vector<std::string> links;
  std::vector<std::string> headlines;
  Section leading("", "", SIZE_MAX);
  Section every = leading;
  for (const Test& analysis : analyses) {
    links.push_back(target_folder(analysis) / "report.html");
    headlines.push_back(cpm_wording(analysis).headline);
    add_target_rows(analysis, leading, /*main_model_only=*/true);
    add_target_rows(analysis, every);
  }
  Report report(fmt::format("Predicting {} scores from connectomes", analyses.size()),
                cpm_wording(analyses[0]).overview);
  report.table(leading.table(),
               "The main model of each target, whose name leads to its own report and methods. The "
               "family-wise p compares it with the best of all targets in each permutation.",
               links);
  report.bullets(headlines).section("Every model").table(every.table());
  add_data_section(analyses[0].inputs, report);
  report.command(invocation).write(out);
}

}  // namespace

std::vector<std::size_t> shown_models(const CpmTest& analysis) {
  std::vector<std::size_t> order(analysis.result.models.size());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() > stats::cpm_model_names.size()) std::ranges::reverse(order);
  return order;
}

std::string model_title(const std::string& name) {
  return capitalized(name) + (name == "positive" || name == "negative" ? " network" : "");
}

const char* model_color(const std::string& name) {
  if (name == "positive" || name == "negative") return tail_colors[name == "negative" ? 1 : 0];
  if (name == "combined") return color::green;
  if (name == "whole") return color::black;
  return name == "joint" ? color::purple : color::orange;
}

void write_cpm_reports(const std::vector<CpmEvaluation>& analyses, const Invocation& invocation,
                       const OutputFolder& out) {
  write_reports(analyses, invocation, out);
}

void write_cpm_reports(const std::vector<CpmTransfer>& analyses, const Invocation& invocation,
                       const OutputFolder& out) {
  write_reports(analyses, invocation, out);
}

Report predictions_report(const Predictions& found, const CpmModel& model, const Dataset& data) {
  Report report("Predictions for a new cohort", found.title);
  report.warning(found.prose.front()).section("Predictions");
  for (arma::uword k = 0; k < found.predicted.n_cols; ++k) {
    const std::string& name = model.names[k];
    Plot plot(
        {model.is_mask ? "Signed strength" : score_label("Predicted", {.name = model.target})},
        {.label = "Subjects", .whole_numbers = true}, {310, 260});
    plot.title(model_title(name))
        .histogram(arma::vec(found.predicted.col(k)), {.color = model_color(name)});
    report.figure("prediction_" + name, plot.svg(),
                  fmt::format("The {} model's predictions.", name));
  }
  add_data_section(data, report.table(found.sections[0].table()));
  return report;
}

}  // namespace numerus::app
