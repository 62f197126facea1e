#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "common/plot.hpp"
#include "workflows/cpm/analysis.hpp"
#include "workflows/cpm/wording.hpp"

namespace numerus::workflows {
namespace {

using app::counted;
using app::fixed;
using app::Plot;
using stats::cpm_model_names;

constexpr std::array model_titles = {"Positive network", "Negative network", "Combined"};
constexpr std::array model_colors = {app::color::red, app::color::blue, app::color::green};
constexpr size_t most_edges_listed = 12;

std::vector<app::KeyFigure> key_figures(const CpmAnalysis& analysis) {
  std::vector<app::KeyFigure> keys;
  for (size_t m = 0; m < cpm_model_names.size(); ++m) {
    const stats::CpmModelResult& model = analysis.result.models[m];
    const std::string r = "r = " + fixed(model.r, 3);
    std::string detail(cpm_verdict(model));
    if (analysis.permutations() > 0) detail = fmt::format("{}, {}", app::p_clause(model.p), detail);
    keys.push_back(model.r > 0 ? app::KeyFigure{model_titles[m], r, detail}
                               : app::KeyFigure{model_titles[m], "No prediction", r});
  }
  return keys;
}

std::string prediction_figure(const CpmAnalysis& analysis, size_t m) {
  const arma::vec& observed = analysis.inputs.scores;
  const stats::CpmModelResult& model = analysis.result.models[m];
  // One scale for both axes of all three figures, so that they can be compared.
  double low = observed.min();
  double high = observed.max();
  for (const stats::CpmModelResult& each : analysis.result.models) {
    low = std::min(low, each.predicted.col(0).min());
    high = std::max(high, each.predicted.col(0).max());
  }
  const auto axis = [&, room = 0.04 * (high - low)](const std::string& side) {
    const std::string name = target_name(analysis.inputs);
    const bool fits = name != "the score" && app::text_length(name) <= 20;
    return app::Axis{side + (fits ? name : "score"), low - room, high + room};
  };
  const arma::vec predicted = model.predicted.col(0);
  return Plot(axis("Observed "), axis("Predicted "), {310, 326})
      .square()
      .title(model_titles[m])
      .note((analysis.repeats() > 1 ? "mean r = " : "r = ") + fixed(model.r, 3))
      .diagonal()
      .points(observed, predicted, {.color = model_colors[m]})
      .svg();
}

std::string null_figure(const CpmAnalysis& analysis, size_t m) {
  const stats::CpmModelResult& model = analysis.result.models[m];
  const size_t bins = std::clamp<size_t>(model.null_r.n_elem / 10, 10, 45);
  return Plot({.label = "Cross-validated r"}, {.label = "Permutations"}, {310, 260})
      .title(model_titles[m])
      .note(model.r > 0 ? app::p_clause(model.p) : "no prediction")
      .histogram(model.null_r, {.label = "Permuted", .color = app::color::gray}, bins)
      .vertical_mark(model.r, {.label = "Observed", .color = model_colors[m], .size = 1.8})
      .svg();
}

void add_prediction(const CpmAnalysis& analysis, app::Report& report, const std::string& prefix) {
  report.section("Prediction");
  report.paragraph(fmt::format(
      "Each point is a subject, predicted by a model that never saw that subject{}. The dashed "
      "line marks a perfect prediction.",
      analysis.repeats() > 1 ? ", in the first repeat" : ""));
  for (size_t m = 0; m < cpm_model_names.size(); ++m) {
    report.figure(fmt::format("{}prediction_{}", prefix, cpm_model_names[m]),
                  prediction_figure(analysis, m),
                  fmt::format("Predicted against observed scores, {} model.", cpm_model_names[m]));
  }
  report.table(model_table(analysis),
               "r and Spearman compare held-out predictions with the scores. q² is the share of "
               "variance predicted; below 0, the errors are larger than those of the mean score.");
}

void add_test(const CpmAnalysis& analysis, app::Report& report, const std::string& prefix) {
  const auto reached = [&](size_t m) {
    const double p = analysis.result.models[m].p;
    return app::grouped(std::lround(p * (analysis.permutations() + 1.0)) - 1);
  };
  report.section("Permutation test");
  report.paragraph(fmt::format(
      "The whole analysis, edge selection included, was repeated on {} of the scores. Of these, {} "
      "reached the observed r in the positive model, {} in the negative and {} in the combined. "
      "Cross-validated r does not follow the usual null distribution of a correlation, so no "
      "parametric p is given.",
      counted(analysis.permutations(), "permutation"), reached(0), reached(1), reached(2)));
  for (size_t m = 0; m < cpm_model_names.size(); ++m) {
    report.figure(fmt::format("{}null_{}", prefix, cpm_model_names[m]), null_figure(analysis, m),
                  fmt::format("Null distribution and observed r, {} model.", cpm_model_names[m]));
  }
}

std::string consensus_figure(const CpmAnalysis& analysis) {
  const auto nodes = static_cast<double>(analysis.inputs.node_labels.size());
  app::Axis axis{.label = "Node", .low = 0.5, .high = nodes + 0.5, .whole_numbers = true};
  const app::Axis across = axis;
  axis.downward = true;
  Plot plot(across, axis, {440, 436});
  const app::Style rule{.color = app::color::gray, .size = 0.5};
  plot.square().diagonal(rule).horizontal_mark(0.5, rule).vertical_mark(nodes + 0.5, rule);
  for (size_t tail = 0; tail < 2; ++tail) {
    std::vector<double> columns;
    std::vector<double> rows;
    for (const arma::uword edge : analysis.result.models[tail].consensus_edges) {
      rows.push_back(analysis.inputs.edge_nodes(edge, tail) + 1.0);
      columns.push_back(analysis.inputs.edge_nodes(edge, 1 - tail) + 1.0);
    }
    const std::string label =
        fmt::format("{}, {}", model_titles[tail], counted(rows.size(), "edge"));
    plot.cells(columns, rows, {.label = label, .color = model_colors[tail]});
  }
  return plot.svg();
}

std::string edge_r_figure(const CpmAnalysis& analysis) {
  const size_t nodes = analysis.inputs.node_labels.size();
  std::vector<double> matrix(nodes * nodes, std::nan(""));
  for (arma::uword edge = 0; edge < analysis.result.edge_r.n_elem; ++edge) {
    const arma::uword a = analysis.inputs.edge_nodes(edge, 0);
    const arma::uword b = analysis.inputs.edge_nodes(edge, 1);
    matrix[a * nodes + b] = matrix[b * nodes + a] = analysis.result.edge_r[edge];
  }
  const bool spearman = analysis.options.select == stats::Correlation::spearman;
  return app::heat_map_svg({.rows = nodes,
                            .columns = nodes,
                            .values = matrix,
                            .x = {.label = "Node"},
                            .y = {.label = "Node"},
                            .scale = {.label = spearman ? "Spearman correlation" : "Pearson r"},
                            .colors = app::ColorMap::diverging,
                            .title = "Each edge against the score",
                            .size = {506, 436}});
}

app::TextTable consensus_table(const CpmAnalysis& analysis) {
  const CpmInputs& inputs = analysis.inputs;
  const arma::vec& r = analysis.result.edge_r;
  arma::uvec edges = analysis.result.models.back().consensus_edges;
  std::ranges::stable_sort(edges, std::greater(), [&](auto edge) { return std::abs(r[edge]); });
  const auto name = [&](arma::uword node) {
    const std::string& label = inputs.node_labels[node];
    const bool named = !inputs.node_names.empty() && inputs.node_names[node] != label;
    return named ? label + " " + inputs.node_names[node] : label;
  };
  app::TextTable table{.header = {"First node", "Second node", "Network", "Correlation"}};
  for (size_t k = 0; k < std::min<size_t>(edges.n_elem, most_edges_listed); ++k) {
    const arma::uword edge = edges[k];
    const bool positive = analysis.result.times_chosen(edge, 0) > 0;
    table.rows.push_back({name(inputs.edge_nodes(edge, 0)), name(inputs.edge_nodes(edge, 1)),
                          positive ? "positive" : "negative", fixed(r[edge], 3)});
  }
  return table;
}

void add_network(const CpmAnalysis& analysis, app::Report& report, const std::string& prefix) {
  const stats::CpmModelResult& combined = analysis.result.models.back();
  report.section("Network");
  if (std::ranges::none_of(analysis.result.models,
                           [](auto& model) { return cpm_verdict(model) == "above chance"; })) {
    report.warning(
        "No model was shown to predict, so do not interpret these edges. Folds share most of "
        "their subjects, and agree on some edges even in pure noise.");
  }
  report.figure(prefix + "consensus", consensus_figure(analysis),
                fmt::format("The consensus matrix: edges chosen in all {}, positive above the "
                            "diagonal and negative below.",
                            counted(analysis.result.fold_count, "fold")));
  report.figure(prefix + "edge_correlations", edge_r_figure(analysis),
                "The correlation of each edge with the score in the whole sample, for description "
                "only. Gray marks edges with no value.");
  if (combined.consensus_edges.is_empty()) return;
  report.table(consensus_table(analysis),
               fmt::format("{}, strongest first. edges.tsv has every edge that any fold chose.",
                           combined.consensus_edges.n_elem > most_edges_listed
                               ? fmt::format("The top {} consensus edges", most_edges_listed)
                               : "The consensus edges"));
}

void add_data(const CpmInputs& inputs, app::Report& report) {
  report.section("Data used and left out");
  report.paragraph(fmt::format(
      "The analysis used {} and {}.{} matches.tsv shows which file went with which row.",
      counted(inputs.scores.n_elem, "subject"), counted(inputs.edge_nodes.n_rows, "edge"),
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

}  // namespace

std::vector<std::string> cpm_figure_names() {
  std::vector<std::string> names = {"consensus", "edge_correlations"};
  for (const std::string_view model : cpm_model_names) {
    names.push_back(fmt::format("prediction_{}", model));
    names.push_back(fmt::format("null_{}", model));
  }
  return names;
}

void add_cpm_sections(const CpmAnalysis& analysis, app::Report& report, const std::string& prefix) {
  report.key_figures(key_figures(analysis)).paragraph(headline(analysis));
  for (const std::string& caution : cautions(analysis)) report.warning(caution);
  add_prediction(analysis, report, prefix);
  if (analysis.permutations() > 0) add_test(analysis, report, prefix);
  add_network(analysis, report, prefix);
  add_data(analysis.inputs, report);
}

}  // namespace numerus::workflows
