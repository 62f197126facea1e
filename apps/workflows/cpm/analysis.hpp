#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/json.hpp"
#include "common/output_folder.hpp"
#include "common/report.hpp"
#include "numerus/stats/cpm.hpp"
#include "workflows/cpm/inputs.hpp"

namespace numerus::workflows {

struct CpmSettings {
  /// Its folds and given permutations are set from the fields below and from the inputs.
  stats::CpmOptions model;
  /// Random folds; zero means leave-one-out. A fold column in the inputs takes their place.
  arma::uword folds = 0;
  arma::uword repeats = 1;
};

/// A finished analysis, with all that its files and report need.
struct CpmAnalysis {
  CpmInputs inputs;
  stats::CpmOptions options;  ///< As run.
  stats::CpmResult result;

  [[nodiscard]] arma::uword repeats() const { return result.models[0].predicted.n_cols; }
  [[nodiscard]] arma::uword permutations() const { return result.models[0].null_r.n_elem; }
  /// Such as "leave-one-out" or "10-fold".
  [[nodiscard]] std::string validation() const;
};

/// Throws InputError if the cohort is too small for the settings.
[[nodiscard]] CpmAnalysis analyze_cpm(CpmInputs inputs, const CpmSettings& settings);

/// What a model shows, in words: "above chance" (p < 0.05), "not above chance", "not tested", or,
/// for an r of 0 or less whatever its p, "no prediction".
[[nodiscard]] std::string_view cpm_verdict(const stats::CpmModelResult& model);

/// The files that write_cpm_files() makes.
inline constexpr std::array<const char*, 5> cpm_file_names = {
    "predictions.tsv", "null.tsv", "matches.tsv", "edges.tsv", "model.json"};

/// Writes them in `subfolder` of the output folder.
void write_cpm_files(const CpmAnalysis& analysis, const app::OutputFolder& out,
                     const std::filesystem::path& subfolder = {});
/// summary.json, less its provenance.
[[nodiscard]] app::Json cpm_summary(const CpmAnalysis& analysis);
/// The results, for a terminal.
[[nodiscard]] std::string cpm_text(const CpmAnalysis& analysis);

/// One line on the cohort and the test.
[[nodiscard]] std::string cpm_overview(const CpmAnalysis& analysis);
/// The results, the network and the data used. Figures' names start with `prefix`.
void add_cpm_sections(const CpmAnalysis& analysis, app::Report& report,
                      const std::string& prefix = "");
/// The names of those figures, without a prefix.
[[nodiscard]] std::vector<std::string> cpm_figure_names();
/// A paragraph for a paper, on what was run.
[[nodiscard]] std::string cpm_methods(const CpmAnalysis& analysis);

}  // namespace numerus::workflows
