// Finished analyses as tables, files and sentences.
#pragma once

#include "numerus/analysis/cpm.hpp"
#include "numerus/store/result.hpp"

namespace numerus::analysis {

/// The summary, text and files of a run. Several targets get a folder each.
[[nodiscard]] Result describe_cpm(const std::vector<CpmEvaluation>& analyses,
                                  bool with_files = true);
[[nodiscard]] Result describe_cpm(const std::vector<CpmTransfer>& analyses, bool with_files = true);

struct Predictions : Result {
  arma::mat predicted;  ///< Subjects x models.
};

/// For a cohort that has no scores to test them against. The first section holds them.
[[nodiscard]] Predictions describe_predictions(const CpmModel& model, const Dataset& data,
                                               unsigned threads = 0);

/// The files that a run of one target is likely to write.
[[nodiscard]] std::vector<std::filesystem::path> cpm_file_names();

/// Empty for the only target of a run.
[[nodiscard]] std::filesystem::path target_folder(const CpmTest& analysis);

/// Adds a row for each model, or for the main one alone, to a table of several targets.
void add_target_rows(const CpmTest& analysis, Section& table, bool main_model_only = false);

/// What the terminal and the report say of one target.
struct CpmWording {
  std::string overview;  ///< One line on the cohort and the test.
  Section models;
  std::string headline;               ///< The main model's result.
  std::vector<std::string> findings;  ///< On the classes, confounds, sites, tuning and edges.
  std::vector<std::string> cautions;  ///< On what could be misread.
  std::vector<std::string> asides;  ///< On the table of models. All the above are on the main one.
};

[[nodiscard]] CpmWording cpm_wording(const CpmEvaluation& analysis);
[[nodiscard]] CpmWording cpm_wording(const CpmTransfer& analysis);

/// A paragraph for a paper, on what was run.
[[nodiscard]] std::string cpm_methods(const CpmEvaluation& analysis);
[[nodiscard]] std::string cpm_methods(const CpmTransfer& analysis);

/// "r", "partial r" or "AUC".
[[nodiscard]] std::string statistic_name(const CpmTest& analysis);

/// Such as "leave-one-out" or "10-fold".
[[nodiscard]] std::string validation_name(const CpmEvaluation& analysis);

/// ", but ...": what must be quoted with a model's result, which is a q² below 0 and predictions
/// that follow motion. Usually empty.
[[nodiscard]] std::string reservations(const CpmTest& analysis, std::size_t model);

/// Such as "10,000 permutations of the scores".
[[nodiscard]] std::string null_description(const CpmTest& analysis);

}  // namespace numerus::analysis
