// The figure or report of each result of numerus::analysis.
#pragma once

#include "numerus/analysis/cpm.hpp"
#include "numerus/analysis/cpm_results.hpp"
#include "numerus/analysis/edges.hpp"
#include "numerus/analysis/psychophysics.hpp"
#include "numerus/analysis/statistics.hpp"
#include "report/report.hpp"

namespace numerus::app {

[[nodiscard]] std::string figure_svg(const analysis::Descriptives& found);
[[nodiscard]] std::string figure_svg(const analysis::JarqueBera& found);
[[nodiscard]] std::string figure_svg(const analysis::Correlations& found);
[[nodiscard]] std::string figure_svg(const analysis::CorrelationComparison& comparison);
[[nodiscard]] std::string figure_svg(const analysis::TTest& found);
[[nodiscard]] std::string figure_svg(const analysis::RankTest& found);
[[nodiscard]] std::string figure_svg(const analysis::Reliability& result);
[[nodiscard]] std::string figure_svg(const analysis::ChiSquare& result);
[[nodiscard]] std::string figure_svg(const analysis::Regression& found);
[[nodiscard]] std::string figure_svg(const analysis::Anova& analysis);

[[nodiscard]] Report fit_report(const std::string& title, const analysis::CohortFits& fits);

/// A report for each target, and for several, one that leads to them.
void write_cpm_reports(const std::vector<analysis::CpmEvaluation>& analyses,
                       const Invocation& invocation, const OutputFolder& out);
void write_cpm_reports(const std::vector<analysis::CpmTransfer>& analyses,
                       const Invocation& invocation, const OutputFolder& out);

[[nodiscard]] Report predictions_report(const analysis::Predictions& found,
                                        const analysis::CpmModel& model,
                                        const analysis::Dataset& data);

[[nodiscard]] Report edges_report(const analysis::EdgeFindings& found);

}  // namespace numerus::app
