#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "networks/study_options.hpp"
#include "numerus/nets/readout.hpp"
#include "numerus/store/json.hpp"
#include "numerus/store/provenance.hpp"

namespace numerus::enumeration {

/// Images show 1 to this many shapes.
inline constexpr std::size_t numbers_shown = 10;

/// What a run trains and tests. The defaults are the paper's, but for the sweep.
struct Plan {
  /// The paper's letters, in order. A is always first.
  std::vector<std::string> sets = {"A", "B", "C", "D"};
  std::size_t training_images = 45000;
  /// The paper has none. They choose the HCNN's epoch and the sweep's best size.
  std::size_t validation_images = 5000;
  std::size_t test_images = 15000;
  std::size_t tuning_images = 100000;
  /// The main HCNN's, and then those of rivals that learn set A alone.
  std::vector<std::size_t> dense_units = {90, 30, 10};
  std::size_t hcnn_epochs = 100;
  std::vector<std::size_t> dbn_units = {200, 1000};  ///< Of the two layers.
  std::vector<std::size_t> dbn_epochs = {400, 400};
  /// Each is tried in each layer. The paper's 10 x 10 grid at 400 epochs takes hours.
  std::vector<std::size_t> sweep_units = {100, 200, 1000};
  std::size_t sweep_epochs = 30;
  std::size_t readout_iterations = nets::ReadoutOptions().iterations;
  bool authors_code = false;  ///< See nets::HcnnOptions.
};

/// The options that depart from a preset.
struct PlanOptions {
  Plan given;
  bool no_sweep = false;
};

/// Of a setting as plan_json() names it.
[[nodiscard]] std::string option_key(std::string setting);

void add_plan_options(app::Command& command, PlanOptions& options);

/// The preset with the options that were given. Throws UsageError if they make no study.
[[nodiscard]] Plan chosen_plan(networks::Preset preset, const PlanOptions& options,
                               const Invocation& invocation);

/// Whether the sweep is the paper's in its range, steps and epochs.
[[nodiscard]] bool has_full_sweep(const Plan& plan);
/// Whether the main networks are the paper's, with at least its images and epochs.
[[nodiscard]] bool has_full_networks(const Plan& plan);
/// A clause for each way in which the main networks differ from the paper's.
[[nodiscard]] std::vector<std::string> departures(const Plan& plan);

[[nodiscard]] Json plan_json(const Plan& plan);

/// Keeps all that decides the models as models/plan.json in `options.out`.
void save_plan(const Plan& plan, const networks::StudyOptions& options);
/// Reads that file, and sets in `options` what it holds of them.
[[nodiscard]] Plan load_plan(networks::StudyOptions& options);

}  // namespace numerus::enumeration
