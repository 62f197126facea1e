#pragma once

#include <string>
#include <vector>

#include "common/text.hpp"
#include "workflows/cpm/analysis.hpp"

// What the terminal and the report both say.
namespace numerus::workflows {

/// The target's name, or "the score" for a column that has none.
[[nodiscard]] std::string target_name(const CpmTarget& target);
/// "r", "partial r" or "AUC".
[[nodiscard]] std::string statistic_name(const CpmAnalysis& analysis);
/// "150 subjects", or "300 connectomes of 150 subjects".
[[nodiscard]] std::string cohort_size(const CpmInputs& inputs);
/// Such as "leave-one-out" or "10-fold".
[[nodiscard]] std::string validation_name(const CpmAnalysis& analysis);
/// "age, sex (2 levels) and site (3 levels)".
[[nodiscard]] std::string confound_list(const CpmInputs& inputs);

/// One line on the cohort and the test.
[[nodiscard]] std::string cpm_overview(const CpmAnalysis& analysis);
/// A row for each model.
[[nodiscard]] app::TextTable model_table(const CpmAnalysis& analysis);
/// ", but ...": what must be quoted with a model's result, which is a q² below 0 and predictions
/// that follow motion. Usually empty.
[[nodiscard]] std::string reservations(const CpmAnalysis& analysis, std::size_t model);
/// Such as "10,000 permutations of the scores".
[[nodiscard]] std::string null_description(const CpmAnalysis& analysis);
/// The main model's result as a sentence.
[[nodiscard]] std::string headline(const CpmAnalysis& analysis);
/// Sentences on the classes, confounds, sites, tuning and edges.
[[nodiscard]] std::vector<std::string> findings(const CpmAnalysis& analysis);
/// Sentences on what could be misread.
[[nodiscard]] std::vector<std::string> cautions(const CpmAnalysis& analysis);
/// Sentences on what was left out or assumed.
[[nodiscard]] std::vector<std::string> data_notes(const CpmInputs& inputs);

}  // namespace numerus::workflows
