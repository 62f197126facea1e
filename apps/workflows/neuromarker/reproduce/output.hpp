#pragma once

#include <string>

#include "common/json.hpp"
#include "common/report.hpp"
#include "workflows/neuromarker/reproduce/verdicts.hpp"

namespace numerus::neuromarker {

/// For a terminal: the count of each verdict, and the disagreements.
[[nodiscard]] std::string comparison_text(const PaperComparison& comparison);
/// `findings`, by name, and `disagreements`.
[[nodiscard]] app::Json comparison_json(const PaperComparison& comparison);
[[nodiscard]] app::Report reproduction_report(const Reproduction& result,
                                              const PaperComparison& comparison);

}  // namespace numerus::neuromarker
