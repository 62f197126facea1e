#pragma once

#include <string>
#include <vector>

#include "common/text.hpp"
#include "workflows/cpm/analysis.hpp"

// What the terminal and the report both say.
namespace numerus::workflows {

/// The target's name, or "the score" for a column that has none.
[[nodiscard]] std::string target_name(const CpmInputs& inputs);
/// A row for each model.
[[nodiscard]] app::TextTable model_table(const CpmAnalysis& analysis);
/// The combined model's result as a sentence.
[[nodiscard]] std::string headline(const CpmAnalysis& analysis);
/// Sentences on what could be misread.
[[nodiscard]] std::vector<std::string> cautions(const CpmAnalysis& analysis);
/// Sentences on what was left out or assumed.
[[nodiscard]] std::vector<std::string> data_notes(const CpmInputs& inputs);

}  // namespace numerus::workflows
