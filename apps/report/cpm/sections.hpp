#pragma once

// The parts of a report that have files of their own.

#include <array>
#include <string>

#include "numerus/analysis/cpm.hpp"
#include "report/plot.hpp"
#include "report/report.hpp"

namespace numerus::app {

inline constexpr std::array tail_colors = {color::red, color::blue};

[[nodiscard]] std::string capitalized(std::string word);
/// "Positive network", "Combined", ...
[[nodiscard]] std::string model_title(const std::string& name);
[[nodiscard]] const char* model_color(const std::string& name);

/// Confounds, sites and head motion, each where there are any.
void add_confound_sections(const analysis::CpmTest& analysis, Report& report);
void add_network_section(const analysis::CpmEvaluation& analysis, Report& report);
void add_anatomy_section(const analysis::CpmEvaluation& analysis, Report& report);

/// A node's label, and its name if it has one.
[[nodiscard]] std::string node_title(const analysis::Dataset& inputs, arma::uword node);

/// By the size of their r in the whole sample.
[[nodiscard]] arma::uvec strongest_first(const stats::CpmResult& result, const arma::uvec& edges);

}  // namespace numerus::app
