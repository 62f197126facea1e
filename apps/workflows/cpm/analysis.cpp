#include "workflows/cpm/analysis.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace numerus::workflows {

std::string CpmAnalysis::validation() const {
  if (options.folds.is_empty()) return "leave-one-out";
  return fmt::format("{}-fold", result.fold_count / repeats());
}

CpmAnalysis analyze_cpm(CpmInputs inputs, const CpmSettings& settings) {
  stats::CpmOptions options = settings.model;
  if (!inputs.folds.is_empty()) {
    options.folds = inputs.folds;
  } else if (settings.folds > 0) {
    options.folds =
        stats::random_folds(inputs.scores.n_elem, settings.folds, settings.repeats, options.seed);
  }
  if (!inputs.permutations.is_empty()) {
    options.given_permutations = std::move(inputs.permutations);
    options.permutations = options.given_permutations.n_cols;
  }
  stats::CpmResult result = stats::cpm(inputs.edges, inputs.scores, options);
  options.progress = {};
  return {std::move(inputs), std::move(options), std::move(result)};
}

std::string_view cpm_verdict(const stats::CpmModelResult& model) {
  if (model.r <= 0) return "no prediction";
  if (std::isnan(model.p)) return "not tested";
  return model.p < 0.05 ? "above chance" : "not above chance";
}

}  // namespace numerus::workflows
