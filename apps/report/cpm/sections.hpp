#pragma once

// The parts of a report that have files of their own.

#include <string>

#include "numerus/analysis/cpm.hpp"
#include "report/connectome_figures.hpp"

namespace numerus::app {

/// "Positive network", "Combined", ...
[[nodiscard]] std::string model_title(const std::string& name);
[[nodiscard]] const char* model_color(const std::string& name);

/// The models in the order of their figures. Any that were added to CPM's come first, the main one
/// foremost.
[[nodiscard]] std::vector<std::size_t> shown_models(const analysis::CpmTest& analysis);

/// Confounds, sites and head motion, each where there are any.
void add_confound_sections(const analysis::CpmTest& analysis, Report& report);
void add_network_section(const analysis::CpmEvaluation& analysis, Report& report);
void add_anatomy_section(const analysis::CpmEvaluation& analysis, Report& report);
/// In place of those two, for a main model that has a pattern.
void add_pattern_section(const analysis::CpmEvaluation& analysis, Report& report);
/// What the main model loses without each region, if that was found.
void add_lesions(const analysis::CpmEvaluation& analysis, Report& report);

}  // namespace numerus::app
