#pragma once

#include <vector>

#include "common/report.hpp"
#include "workflows/networks/stimuli/export.hpp"

namespace numerus::app {

/// A row for each set: its images, its numbers, and the correlation of each cue with number.
[[nodiscard]] TextTable cue_correlations(const std::vector<SetStatistics>& statistics);

/// Samples of each set, and how its cues go with number.
[[nodiscard]] Report stimuli_report(const ExportPlan& plan, const StimuliOptions& options,
                                    const std::vector<SetStatistics>& statistics);

}  // namespace numerus::app
