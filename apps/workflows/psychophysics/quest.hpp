#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "numerus/stats/quest.hpp"
#include "workflows/psychophysics/fits.hpp"

namespace numerus::app {

/// QUEST for an experiment that writes its intensities on `scale`.
struct QuestSetup {
  stats::QuestOptions options;
  stats::IntensityScale scale = stats::IntensityScale::log10;
  /// Numbers on `scale`, ratios such as 12:11, or "neuromarker" for that study's 11 ratios.
  std::vector<std::string> levels;
};

/// The prior, the psychometric function and the grid, as a sentence of a methods paragraph.
[[nodiscard]] std::string quest_methods(const stats::QuestOptions& options);

[[nodiscard]] CohortFits fit_quest_cohort(const TrialSource& source,
                                          const std::string& intensity_column,
                                          const QuestSetup& setup);

struct SimulatedQuest {
  CohortFits fits;  ///< Each run is a subject.
  std::string text;
};

/// The observer's threshold is on the setup's scale.
[[nodiscard]] SimulatedQuest simulate_quest_cohort(stats::QuestSimulation simulation,
                                                   const QuestSetup& setup);
/// The trials of a simulation, as `numerus quest fit` reads them.
[[nodiscard]] std::string trials_tsv(const CohortFits& fits);

/// Writes a line of JSON with the intensity to show, at once and after each line of `in`.
/// A line that cannot be used gets an error line and changes nothing; their count is returned.
std::size_t serve_quest(const QuestSetup& setup, std::istream& in, std::ostream& out);

}  // namespace numerus::app
