#pragma once

#include <functional>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/analysis/psychophysics.hpp"

namespace numerus::analysis {

/// Gives a stimulus as the fit takes it, or throws an InputError with the cause.
using StimulusRule = std::function<double(double)>;

/// Throws InputError, naming the cell, for a response or stimulus that cannot be used.
[[nodiscard]] GroupedTrials read_trials(const TrialSource& source,
                                        const std::vector<std::string>& stimulus_columns,
                                        const StimulusRule& rule);

/// The prior, the psychometric function and the grid, as a sentence of a methods paragraph.
[[nodiscard]] std::string quest_methods(const stats::QuestOptions& options);

/// A column for the values, and two for their intervals, which people see only for the first.
void add_parameter(CohortFits& fits, const std::string& name,
                   const std::vector<stats::CurveParameter>& values);

// Options that QUEST's fits and Weber's share.
void declare_trials(OptionSet& set, TrialSource& source, bool needs_correct = true);
void declare_quest(OptionSet& set, stats::QuestOptions& options);

}  // namespace numerus::analysis
