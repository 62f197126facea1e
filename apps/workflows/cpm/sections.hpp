#pragma once

#include <array>
#include <string>

#include "common/plot.hpp"
#include "common/report.hpp"
#include "workflows/cpm/analysis.hpp"

// The parts of a report that have files of their own.
namespace numerus::workflows {

inline constexpr std::array tail_colors = {app::color::red, app::color::blue};

[[nodiscard]] std::string capitalized(std::string word);
/// "Positive network", "Combined", ...
[[nodiscard]] std::string model_title(const std::string& name);
[[nodiscard]] const char* model_color(const std::string& name);

/// Confounds, sites and head motion, each where there are any.
void add_confound_sections(const CpmAnalysis& analysis, app::Report& report);
void add_network_section(const CpmAnalysis& analysis, app::Report& report);
void add_anatomy_section(const CpmAnalysis& analysis, app::Report& report);

}  // namespace numerus::workflows
