#include "workflows/cpm/apply.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "numerus/tables/text.hpp"
#include "workflows/cpm/node_matching.hpp"
#include "workflows/cpm/overlap.hpp"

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
                                         app::listed(target.classes), app::listed(model.classes)),
                    .remedy = "Name them as they were named in training."});
}

/// Weights that were fitted to r give wrong predictions from z, and the other way around.
void check_scale(const SavedModel& model, const CpmInputs& cohort) {
  if (model.scale == EdgeScale::z && cohort.scale == EdgeScale::may_be_r) {
    throw InputError(
        {.cause = "the model takes Fisher z, and these values all lie within 1, so they may be r",
         .remedy = "Pass --fisher yes if they are r, or --fisher no if they are z."});
  }
  if (model.scale != EdgeScale::may_be_r || cohort.scale != EdgeScale::z) return;
  throw InputError(
      {.cause =
           fmt::format("the model was trained on values within 1, which may be r, and these {}",
                       cohort.fisher_transformed ? "would be taken to Fisher z" : "are not r"),
       .remedy = cohort.fisher_transformed
                     ? "Pass --fisher no if it was trained on r, or --fisher yes if on z."
                     : "Pass --fisher no if it was trained on values of this kind."});
}

}  // namespace

CpmInputs read_for_model(const SavedModel& model, const CpmInputOptions& options, bool same_atlas) {
  return read_cpm_inputs(options, [&](const CpmInputs& whole) {
    if (options.fisher == tables::Fisher::automatic) check_scale(model, whole);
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
    analyses.push_back({inputs,
                        target,
                        std::move(used),
                        std::move(result),
                        {},
                        &model,
                        seen,
                        seen > 0 ? 0 : count_namesakes(model, inputs)});
  }
  correct_for_targets(analyses);
  return analyses;
}

}  // namespace numerus::workflows
