#pragma once

#include <string>
#include <vector>

#include "common/findings.hpp"
#include "common/json.hpp"
#include "common/report.hpp"
#include "workflows/neuromarker/study/analysis.hpp"

// A finished study as files, a report and text.
namespace numerus::neuromarker::study {

using app::Finding;

/// The rows of results.tsv. A row has the paper's figure where the study has its counterpart.
[[nodiscard]] std::vector<Finding> study_findings(const Results& results);
/// summary.json, less its provenance.
[[nodiscard]] app::Json study_summary(const Results& results);
/// results.tsv, network.tsv, and each cohort's participants and strengths.
void write_study_tables(const Results& results, const app::OutputFolder& out);

[[nodiscard]] app::Report study_report(const Results& results);

// What the terminal and the report both say.
/// Known of the paper's two kinds of score alone.
[[nodiscard]] bool higher_is_worse(const Cohort& cohort, const std::string& score);
/// A score's label, with its direction where that is known.
[[nodiscard]] std::string score_axis(const Cohort& cohort, const std::string& score,
                                     const std::string& label);

[[nodiscard]] app::TextTable flow_table(const Results& results);
[[nodiscard]] app::TextTable discovery_table(const Results& results);
[[nodiscard]] app::TextTable validation_table(const Results& results);
[[nodiscard]] std::vector<std::string> conclusions(const Results& results);
/// Sentences on what could be misread.
[[nodiscard]] std::vector<std::string> study_cautions(const Results& results);
/// Sentences on what was assumed.
[[nodiscard]] std::vector<std::string> study_notes(const Results& results);
[[nodiscard]] std::string study_methods(const Results& results);
[[nodiscard]] std::string study_text(const Results& results);

}  // namespace numerus::neuromarker::study
