#pragma once

// What a study file says. Every default is the paper's.

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "numerus/core/spelling.hpp"

#include "neuromarker/scores.hpp"
#include "numerus/analysis/cpm.hpp"
#include "numerus/analysis/dataset.hpp"
#include "numerus/cohort/run.hpp"
#include "numerus/stats/cpm.hpp"
#include "numerus/stats/weber.hpp"

namespace numerus::neuromarker::study {

inline constexpr std::size_t study_format_version = 1;

/// As `numerus neuromarker task` writes them.
struct TrialColumns {
  std::string id = "participant_id";
  std::string n1 = "n_blue";
  std::string n2 = "n_yellow";
  std::string correct = "correct";
  std::string practice = "practice";  ///< Under this name it may be absent.
};

/// An inverse efficiency score, and the columns that it is made from.
struct EfficiencyColumns {
  std::string name;
  std::string response_time;
  std::string accuracy;
};

struct CohortPlan {
  std::string name;  ///< Safe as a file name.

  /// Without a `bids_dir` the connectomes are ready.
  cohort::CohortOptions scans;
  /// The connectomes, and in `behavior` and `table` the table of participants.
  analysis::DatasetOptions inputs;
  bool same_atlas = false;

  std::vector<std::string> trials;
  TrialColumns trial_columns;
  // Columns of the table.
  std::string weber;
  std::vector<EfficiencyColumns> efficiency;
  std::vector<std::string> scores;
  std::vector<std::string> motion;

  std::vector<std::string> exclude;
  double max_motion_mm = 0.15;

  [[nodiscard]] bool has_scans() const { return !scans.bids_dir.empty(); }
};

/// Whom the SD rule takes out of a cohort that has several scores.
enum class OutlierRule {
  any,   ///< An outlier on one score leaves all of them, as in the authors' code.
  each,  ///< An outlier leaves only that score.
  none,
};

struct Plan {
  std::filesystem::path file;
  std::vector<CohortPlan> cohorts;  ///< The discovery cohort comes first.

  stats::WeberOptions weber = {.method = stats::WeberMethod::quest};
  double max_weber = 0.5;
  OutlierRule outliers = OutlierRule::any;
  double outlier_sd = paper_outlier_sd;
  /// The column of runs.tsv that judges a scan's motion.
  std::string scan_motion = "mean_relative_rms";

  std::string nodes;  ///< As imaging::AtlasOptions::nodes.
  /// The authors' code standardizes edges, though their text does not say so.
  analysis::ModelOptions model = {.standardize_edges = true};
  analysis::TestOptions test = {.permutations = stats::CpmOptions().permutations};
  std::size_t tail = 0;  ///< Of the network that is validated: 0 positive, 1 negative.
};

/// Paths in the file count from its folder.
///
/// Throws an InputError that names the line of bad TOML, an unknown key or a wrong value.
[[nodiscard]] Plan read_plan(const std::filesystem::path& file);

/// While it lives, errors and notes name options as a study file does.
struct KeySpelling {
  KeySpelling();
  KeySpelling(const KeySpelling&) = delete;
  KeySpelling& operator=(const KeySpelling&) = delete;
  ~KeySpelling();

  Spelling replaced;
};

[[noreturn]] void refuse_in_cohort(const CohortPlan& cohort, Problem problem);

/// Calls `work()`, and names the cohort in any error of the input.
template <class Work>
decltype(auto) in_cohort(const CohortPlan& cohort, Work work) {
  const KeySpelling spelling;
  try {
    return work();
  } catch (const InputError& error) {
    refuse_in_cohort(cohort, error.problem());
  } catch (const UsageError& error) {
    std::string cause = error.marked();
    if (cause.ends_with('.')) cause.pop_back();
    refuse_in_cohort(cohort, {.cause = cause});
  }
}

/// What differs between the commented study files that Numerus writes, as TOML.
struct PlanParts {
  std::string nodes;
  std::string atlas;
  std::string cohorts;
};

/// The paper's atlas and its three cohorts, with paths to fill in.
[[nodiscard]] PlanParts paper_parts();
[[nodiscard]] std::string plan_text(const PlanParts& parts);

}  // namespace numerus::neuromarker::study
