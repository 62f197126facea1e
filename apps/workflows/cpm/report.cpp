#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/format.h>

#include "workflows/cpm/anatomy.hpp"
#include "workflows/cpm/checks.hpp"
#include "workflows/cpm/results.hpp"
#include "workflows/cpm/saved_model.hpp"
#include "workflows/cpm/sections.hpp"
#include "workflows/cpm/wording.hpp"

namespace numerus::workflows {
namespace {

using app::counted;
using app::fixed;
using app::Plot;

bool is_of_mask(const CpmAnalysis& analysis) {
  return analysis.applied != nullptr && analysis.applied->is_mask;
}

std::vector<app::KeyFigure> key_figures(const CpmAnalysis& analysis) {
  std::vector<app::KeyFigure> keys;
  for (size_t m = 0; m < analysis.result.models.size(); ++m) {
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
                           app::p_clause(several ? analysis.family_p[m] : model.p), detail);
    }
    keys.push_back(analysis.predicts(m) ? app::KeyFigure{title, value, detail}
                                        : app::KeyFigure{title, "No prediction", value});
  }
  return keys;
}

std::string prediction_figure(const CpmAnalysis& analysis, const stats::CpmModelResult& model) {
  const arma::vec& observed = analysis.target.scores;
  // One scale for both axes of all the figures, so that they can be compared.
  double low = observed.min();
  double high = observed.max();
  for (const stats::CpmModelResult& each : analysis.result.models) {
    if (is_of_mask(analysis)) break;
    low = std::min(low, each.predicted.col(0).min());
    high = std::max(high, each.predicted.col(0).max());
  }
  const auto axis = [&, room = 0.04 * (high - low)](const std::string& side) {
    const std::string name = target_name(analysis.target);
    const bool fits = name != "the score" && app::text_length(name) <= 20;
    return app::Axis{side + (fits ? name : "score"), low - room, high + room};
  };
  const app::Axis strength = {model.name == "negative" ? "Minus the strength" : "Strength"};
  Plot plot(axis("Observed "), is_of_mask(analysis) ? strength : axis("Predicted "), {310, 326});
  if (!is_of_mask(analysis)) plot.diagonal();
  return plot.square()
      .title(model_title(model.name))
      .note((analysis.repeats() > 1 ? "mean r = " : "r = ") + fixed(model.r, 3))
      .points(observed, arma::vec(model.predicted.col(0)), {.color = model_color(model.name)})
      .svg();
}

std::string roc_figure(const CpmAnalysis& analysis, const stats::CpmModelResult& model) {
  arma::vec evidence = model.predicted.col(0);
  if (!analysis.result.baselines.has_nan()) evidence -= analysis.result.baselines.col(0);
  const arma::mat rates = stats::roc_curve(evidence, analysis.target.scores);
  return Plot({"False positive rate", -0.02, 1.02}, {"True positive rate", -0.02, 1.02}, {310, 326})
      .square()
      .title(model_title(model.name))
      .note("AUC = " + fixed(model.auc, 3))
      .diagonal()
      .line(arma::vec(rates.col(0)), arma::vec(rates.col(1)), {.color = model_color(model.name)})
      .svg();
}

std::string null_figure(const CpmAnalysis& analysis, size_t m) {
  const stats::CpmModelResult& model = analysis.result.models[m];
  const size_t bins = std::clamp<size_t>(model.null_statistics.n_elem / 10, 10, 45);
  const std::string label =
      (analysis.applied == nullptr ? "Cross-validated " : "") + statistic_name(analysis);
  return Plot({.label = label}, {.label = "Permutations"}, {310, 260})
      .title(model_title(model.name))
      .note(analysis.predicts(m) ? app::p_clause(model.p) : "no prediction")
      .histogram(model.null_statistics, {.label = "Null", .color = app::color::gray}, bins)
      .vertical_mark(model.statistic,
                     {.label = "Observed", .color = model_color(model.name), .size = 1.8})
      .svg();
}

void add_prediction(const CpmAnalysis& analysis, app::Report& report) {
  const std::vector<std::string>& classes = analysis.target.classes;
  const char* repeat = analysis.repeats() > 1 ? ", in the first repeat" : "";
  report.section("Prediction");
  if (analysis.seen_in_training > 0) {
    report.paragraph("These figures include subjects whom the model was fitted to.");
  } else if (!classes.empty()) {
    report.paragraph(
        fmt::format("Each curve shows how well class {} is told from class {} by models that never "
                    "saw the subject{}. The "
                    "dashed line marks chance.",
                    classes[1], classes[0], repeat));
  } else if (is_of_mask(analysis)) {
    report.paragraph(
        "Each point is a subject. A mask has no fitted line, so its strengths rank the "
        "subjects, but are not in the units of the score.");
  } else {
    report.paragraph(fmt::format(
        "Each point is a subject, predicted by a model that never saw that subject{}. The dashed "
        "line marks a perfect prediction.",
        repeat));
  }
  if (!analysis.inputs.confounds.empty()) {
    report.paragraph(
        "These figures, and all in the table but the partial r and its p, do not allow for the "
        "confounds. The section on confounds has those that do.");
  }
  for (const stats::CpmModelResult& model : analysis.result.models) {
    report.figure(
        "prediction_" + model.name,
        classes.empty() ? prediction_figure(analysis, model) : roc_figure(analysis, model),
        fmt::format("{}, {} model.",
                    classes.empty() ? "Predicted against observed scores" : "ROC curve",
                    model.name));
  }
  const char* caption =
      !classes.empty()
          ? "The AUC is the chance that two subjects, one of each class, are put in the right "
            "order. Balanced "
            "accuracy is the mean of the two classes' hit rates. Both are 0.5 by chance."
          : "r and Spearman compare held-out predictions with the scores. q² is the share of "
            "variance predicted; below 0, the errors are larger than those of the mean score.";
  report.table(model_table(analysis), is_of_mask(analysis) ? "" : caption);
}

void add_test(const CpmAnalysis& analysis, app::Report& report) {
  std::vector<std::string> reached;
  reached.reserve(analysis.result.models.size());
  for (const stats::CpmModelResult& model : analysis.result.models) {
    reached.push_back(fmt::format(
        "{} in the {} model",
        app::grouped(std::lround(model.p * (analysis.permutations() + 1.0)) - 1), model.name));
  }
  const bool validated = analysis.applied == nullptr;
  report.section("Permutation test");
  report.paragraph(fmt::format(
      "{} {}. The observed {} was reached by {}. {}",
      validated ? "The whole analysis, edge selection included, was repeated on"
                : "The predictions were compared with",
      null_description(analysis), statistic_name(analysis), app::listed(reached),
      validated ? "A cross-validated statistic does not follow its usual null distribution, so no "
                  "parametric p is given."
                : "Nothing was fitted to these scores, so nothing needs to be fitted again."));
  for (size_t m = 0; m < analysis.result.models.size(); ++m) {
    const std::string& name = analysis.result.models[m].name;
    report.figure("null_" + name, null_figure(analysis, m),
                  fmt::format("Null distribution and observed {}, {} model.",
                              statistic_name(analysis), name));
  }
}

void add_comparison(const CpmAnalysis& analysis, app::Report& report) {
  app::TextTable table{.header = {"First model", "Second model", "First r", "Second r",
                                  "Steiger's z", "Descriptive p"}};
  for (const auto& [first, second, steiger] : compare_models(analysis)) {
    table.rows.push_back({analysis.result.models[first].name, analysis.result.models[second].name,
                          fixed(steiger.first, 3), fixed(steiger.second, 3), fixed(steiger.z, 2),
                          app::p_value(steiger.p)});
  }
  if (table.rows.empty()) return;
  report.section("Models compared");
  report.table(table, fmt::format("Steiger's comparison of the models' {}correlations with the "
                                  "score. It is descriptive: it takes "
                                  "the predictions as fixed and independent, and allows for no "
                                  "variation between training sets.",
                                  analysis.inputs.confounds.empty() ? "" : "partial "));
}

}  // namespace

std::string capitalized(std::string word) {
  word[0] = static_cast<char>(std::toupper(word[0]));
  return word;
}

std::string model_title(const std::string& name) {
  return capitalized(name) + (name == "positive" || name == "negative" ? " network" : "");
}

const char* model_color(const std::string& name) {
  if (name == "positive" || name == "negative") return tail_colors[name == "negative" ? 1 : 0];
  if (name == "combined") return app::color::green;
  return name == "joint" ? app::color::purple : app::color::orange;
}

void add_data_section(const CpmInputs& inputs, app::Report& report) {
  report.section("Data used and left out");
  report.paragraph(fmt::format(
      "The analysis used {} and {}.{} matches.tsv shows which file went with which row.",
      cohort_size(inputs), counted(inputs.edge_nodes.n_rows, "edge"),
      inputs.dropped_subjects.empty() && inputs.dropped_edges == 0
          ? " No connectome or edge was left out."
          : ""));
  report.bullets(data_notes(inputs));
  if (inputs.dropped_subjects.empty()) return;
  app::TextTable table{.header = {"Subject", "Why left out"}};
  for (const DroppedSubject& dropped : inputs.dropped_subjects) {
    table.rows.push_back({dropped.subject, dropped.reason});
  }
  report.table(table);
}

void add_cpm_sections(const CpmAnalysis& analysis, app::Report& report) {
  report.key_figures(key_figures(analysis))
      .paragraph(headline(analysis))
      .bullets(findings(analysis));
  for (const std::string& caution : cautions(analysis)) report.warning(caution);
  add_prediction(analysis, report);
  if (analysis.permutations() > 0) add_test(analysis, report);
  add_confound_sections(analysis, report);
  add_comparison(analysis, report);
  if (analysis.applied == nullptr) {
    add_network_section(analysis, report);
    if (has_anatomy(analysis.inputs)) add_anatomy_section(analysis, report);
  }
  add_data_section(analysis.inputs, report);
}

}  // namespace numerus::workflows
