#include "workflows/cpm/apply.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/tables/text.hpp"
#include "numerus/tables/tsv.hpp"
#include "workflows/cpm/node_matching.hpp"
#include "workflows/cpm/overlap.hpp"
#include "workflows/cpm/results.hpp"
#include "workflows/cpm/sections.hpp"
#include "workflows/cpm/wording.hpp"

namespace numerus::workflows {
namespace {

/// Whether the predictions are in the units of the target.
bool is_own_target(const SavedModel& model, const CpmTarget& target) {
  if (model.is_mask) return false;
  if (model.classes.empty() || target.classes.empty()) {
    return model.classes == target.classes &&
           tables::equal_ignoring_case(model.target, target.name);
  }
  return std::ranges::equal(model.classes, target.classes, tables::equal_ignoring_case);
}

/// Two classes under other names may be in the other order, which would reverse the result.
void check_classes(const SavedModel& model, const CpmTarget& target) {
  if (model.classes.empty() || target.classes.empty() || is_own_target(model, target)) return;
  throw InputError({.place = fmt::format("column '{}'", target.name),
                    .cause = fmt::format("the classes are {}, but the model's are {}",
                                         joined_words(target.classes), joined_words(model.classes)),
                    .remedy = "Name them as they were named in training."});
}

std::string untested_overview(const SavedModel& model, const CpmInputs& inputs) {
  return fmt::format("{}, {}; {}", cohort_size(inputs),
                     app::counted(model.edge_nodes.n_rows, "edge"), origin_of(model));
}

/// The main model's class for each subject.
std::vector<std::string> called_classes(const SavedModel& model, const arma::mat& predicted) {
  std::vector<std::string> calls;
  for (arma::uword k = 0; k < predicted.n_rows && !model.classes.empty(); ++k) {
    calls.push_back(
        model.classes.at(predicted(k, predicted.n_cols - 1) > model.mean_score ? 1 : 0));
  }
  return calls;
}

app::TextTable untested_table(const SavedModel& model, const CpmInputs& inputs) {
  const arma::mat predicted = predict(model, inputs);
  const std::vector<std::string> calls = called_classes(model, predicted);
  app::TextTable table{.header = {"Subject"}};
  table.header.insert(table.header.end(), model.names.begin(), model.names.end());
  if (!calls.empty()) table.header.emplace_back("Class");
  for (arma::uword k = 0; k < predicted.n_rows; ++k) {
    std::vector<std::string>& row = table.rows.emplace_back(1, inputs.subjects[k]);
    if (!inputs.sessions.empty()) row[0] += " ses-" + inputs.sessions[k];
    for (const double value : predicted.row(k).eval()) row.push_back(app::number(value));
    if (!calls.empty()) row.push_back(calls[k]);
  }
  return table;
}

std::string untested_tsv(const SavedModel& model, const CpmInputs& inputs) {
  const arma::mat predicted = predict(model, inputs);
  const std::vector<std::string> calls = called_classes(model, predicted);
  std::vector<std::string> columns = {"subject"};
  if (!inputs.sessions.empty()) columns.emplace_back("session");
  columns.insert(columns.end(), model.names.begin(), model.names.end());
  if (!calls.empty()) columns.emplace_back("class");
  tables::TsvWriter tsv(columns);
  for (arma::uword k = 0; k < predicted.n_rows; ++k) {
    tsv.add(inputs.subjects[k]);
    if (!inputs.sessions.empty()) tsv.add(inputs.sessions[k]);
    for (const double value : predicted.row(k).eval()) tsv.add(value);
    if (!calls.empty()) tsv.add(calls[k]);
  }
  return tsv.text();
}

constexpr const char* untested_note =
    "No scores were given, so the predictions are untested. --behavior and --target test them.";

}  // namespace

CpmInputs read_for_model(const SavedModel& model, const CpmInputOptions& options, bool same_atlas) {
  return read_cpm_inputs(options, [&](const CpmInputs& whole) {
    if (model.fisher_transformed && whole.may_be_r) {
      throw InputError(
          {.cause = "the model takes Fisher z, and these values all lie within 1, so they may be r",
           .remedy = "Pass --fisher yes if they are r, or --fisher no if they are z."});
    }
    return find_model_edges(model, whole, same_atlas);
  });
}

arma::mat predict(const SavedModel& model, const CpmInputs& inputs) {
  arma::mat predicted = arma::repmat(model.intercepts, inputs.edges.n_rows, 1);
  for (arma::uword edge = 0; edge < model.weights.n_rows; ++edge) {
    for (arma::uword k = 0; k < predicted.n_cols; ++k)
      predicted.col(k) += model.weights(edge, k) * inputs.edges.col(edge);
  }
  return predicted;
}

std::vector<CpmAnalysis> test_model(const SavedModel& model, const CpmInputs& inputs,
                                    const stats::CpmOptions& options) {
  const arma::mat predicted = predict(model, inputs);

  std::vector<CpmAnalysis> analyses;
  for (const CpmTarget& target : inputs.targets) {
    check_classes(model, target);
    const bool own = is_own_target(model, target);
    const std::size_t seen = count_seen(model, inputs, target);
    stats::CpmOptions used = with_inputs(options, inputs);
    // A shuffle test holds only for subjects whom the model never saw.
    if (seen > 0) {
      used.permutations = 0;
      used.given_permutations.reset();
    }
    stats::CpmResult result = stats::test_predictions(predicted, target.scores, used,
                                                      own ? model.mean_score : stats::undefined);
    used.progress = {};
    for (std::size_t k = 0; k < result.models.size(); ++k) {
      result.models[k].name = model.names[k];
      if (!own) result.models[k].mse = result.models[k].q2 = stats::undefined;
    }
    analyses.push_back({inputs, target, std::move(used), std::move(result), {}, &model, seen});
  }
  correct_for_targets(analyses);
  return analyses;
}

app::Json untested_summary(const SavedModel& model, const CpmInputs& inputs) {
  app::Json summary = {{"subjects", inputs.people()},
                       {"connectomes", inputs.subjects.size()},
                       {"nodes", inputs.node_labels.size()},
                       {"edges", inputs.edge_nodes.n_rows},
                       {"predictions", {{"subject", inputs.subjects}}},
                       {"dropped", dropped_json(inputs)},
                       {"notes", inputs.notes}};
  const arma::mat predicted = predict(model, inputs);
  for (arma::uword k = 0; k < predicted.n_cols; ++k) {
    summary["predictions"][model.names[k]] =
        std::vector(predicted.begin_col(k), predicted.end_col(k));
  }
  return summary;
}

std::string untested_text(const SavedModel& model, const CpmInputs& inputs) {
  std::string text = fmt::format("{}\n\n{}\n{}\n", untested_overview(model, inputs),
                                 untested_table(model, inputs).text(), untested_note);
  for (const std::string& sentence : data_notes(inputs)) text += sentence + "\n";
  return text;
}

void write_untested(const SavedModel& model, const CpmInputs& inputs,
                    const app::Invocation& invocation, const app::OutputFolder& out) {
  out.write("predictions.tsv", untested_tsv(model, inputs));
  out.write("matches.tsv", matches_tsv(inputs));
  app::Report report("Predictions for a new cohort", untested_overview(model, inputs));
  report.warning(untested_note).section("Predictions");
  const arma::mat predicted = predict(model, inputs);
  for (arma::uword k = 0; k < predicted.n_cols; ++k) {
    const std::string& name = model.names[k];
    app::Plot plot({model.is_mask ? "Signed strength" : "Predicted score"},
                   {.label = "Subjects", .whole_numbers = true}, {310, 260});
    plot.title(model_title(name))
        .histogram(arma::vec(predicted.col(k)), {.color = model_color(name)});
    report.figure("prediction_" + name, plot.svg(),
                  fmt::format("The {} model's predictions.", name));
  }
  report.table(untested_table(model, inputs));
  add_data_section(inputs, report);
  report.command(invocation).write(out);
}

}  // namespace numerus::workflows
