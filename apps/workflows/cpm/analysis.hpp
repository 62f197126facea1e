#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/jobs.hpp"
#include "numerus/stats/cpm.hpp"
#include "workflows/cpm/inputs.hpp"

namespace numerus::workflows {

struct SavedModel;

struct CpmSettings {
  /// All that concerns subjects or edges in it is set from the inputs.
  stats::CpmOptions model;
  /// Random folds; zero means leave-one-out. A fold column in the inputs takes their place.
  arma::uword folds = 0;
  arma::uword repeats = 1;
  /// The part of the permutations to run.
  app::Shard shard;
  /// Runs none of them, since they will be added.
  bool observed_only = false;
};

/// A finished analysis of one target, with all that its files and report need.
struct CpmAnalysis {
  const CpmInputs& inputs;
  const CpmTarget& target;
  stats::CpmOptions options;  ///< As run.
  stats::CpmResult result;
  arma::rowvec family_p;                ///< Per model, among several targets.
  const SavedModel* applied = nullptr;  ///< In place of cross-validation.
  std::size_t seen_in_training = 0;     ///< Connectomes that the applied model was fitted to.
  std::size_t namesakes = 0;  ///< Others, which only share an ID with one of its subjects.

  [[nodiscard]] arma::uword repeats() const { return result.models[0].predicted.n_cols; }
  [[nodiscard]] arma::uword permutations() const { return result.models[0].null_statistics.n_elem; }
  /// The one that leads the results: ridge or joint where there is one, and otherwise combined.
  [[nodiscard]] std::size_t main_model() const { return result.models.size() - 1; }
  /// Whether the statistic lies above what a constant prediction gets.
  [[nodiscard]] bool predicts(std::size_t model) const;
  /// "above chance" (p < 0.05, family-wise among targets), "not above chance", "not tested", or
  /// whatever p is, "no prediction".
  [[nodiscard]] std::string_view verdict(std::size_t model) const;
};

/// The options of the test that follow from the inputs: confounds, groups and listed permutations.
[[nodiscard]] stats::CpmOptions with_inputs(stats::CpmOptions options, const CpmInputs& inputs);

/// One analysis for each target, which refers to `inputs`.
///
/// Throws InputError if the cohort is too small for the settings.
[[nodiscard]] std::vector<CpmAnalysis> analyze_cpm(const CpmInputs& inputs,
                                                   const CpmSettings& settings);

/// Sets each family-wise p, if there are several targets.
void correct_for_targets(std::vector<CpmAnalysis>& analyses);

/// The division whose regions are removed in turn: networks, or else lobes. Null if there is none.
[[nodiscard]] const tables::Division* lesion_division(const CpmInputs& inputs);

/// The least memory that stats::cpm() needs beside each subject's value of an edge.
[[nodiscard]] double working_bytes_per_value(const stats::CpmOptions& options);

}  // namespace numerus::workflows
