#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/command.hpp"
#include "common/json.hpp"
#include "common/output_folder.hpp"
#include "common/report.hpp"
#include "workflows/cpm/analysis.hpp"

// Finished analyses as files, reports and text.
namespace numerus::workflows {

/// The files that a run of one target is likely to write.
[[nodiscard]] std::vector<std::filesystem::path> cpm_file_names();

/// summary.json of one target, less its provenance.
[[nodiscard]] app::Json cpm_summary(const CpmAnalysis& analysis);
/// The same for a run: its one target's, or all of them under `targets`.
[[nodiscard]] app::Json cpm_summary(const std::vector<CpmAnalysis>& analyses);
/// The results, for a terminal.
[[nodiscard]] std::string cpm_text(const std::vector<CpmAnalysis>& analyses);

/// Writes the tables and the model of one target in `subfolder` of the output folder.
void write_cpm_files(const CpmAnalysis& analysis, const app::OutputFolder& out,
                     const std::filesystem::path& subfolder = {});
/// Adds every section of one target's report but its methods.
void add_cpm_sections(const CpmAnalysis& analysis, app::Report& report);
/// A paragraph for a paper, on what was run.
[[nodiscard]] std::string cpm_methods(const CpmAnalysis& analysis);

/// Writes the files and reports of a run, all but summary.json. Several targets get a folder each.
void write_cpm_results(const std::vector<CpmAnalysis>& analyses, const app::Invocation& invocation,
                       const app::OutputFolder& out);

// For predictions that have no scores to be tested against, too.
[[nodiscard]] std::string matches_tsv(const CpmInputs& inputs);
[[nodiscard]] app::Json dropped_json(const CpmInputs& inputs);
void add_data_section(const CpmInputs& inputs, app::Report& report);

}  // namespace numerus::workflows
