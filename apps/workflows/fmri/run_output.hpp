#pragma once

#include <string>
#include <vector>

#include "common/json.hpp"
#include "common/report.hpp"
#include "numerus/imaging/connectome.hpp"

// What is written about one run, alone or in a cohort.
namespace numerus::app {

/// Series or a connectome under a header row of the nodes' labels.
[[nodiscard]] std::string node_matrix_tsv(const imaging::Atlas& atlas, const arma::mat& values);
/// label, name, x, y, z; and coverage, if given.
[[nodiscard]] std::string nodes_tsv(const imaging::Atlas& atlas, const arma::vec& coverage = {});
/// A row per frame: volume (counted from 1), framewise_displacement, rmsd, dvars, kept.
[[nodiscard]] std::string frames_tsv(const imaging::RunResult& result);

/// The settings that were used, the quality figures, any exclusion and the notes.
[[nodiscard]] Json run_json(const imaging::RunResult& result);

struct RunFigure {
  std::string name;  ///< translation, rotation, displacement, dvars, carpet or carpet_denoised.
  std::string svg;
  std::string caption;
};

/// Motion traces and DVARS, as far as the run has them.
[[nodiscard]] std::vector<RunFigure> trace_figures(const imaging::RunResult& result,
                                                   const imaging::ConnectomeOptions& options);
/// `series` has a row for each of `frames`, and a column for each `label`. The other volumes are
/// drawn as missing.
[[nodiscard]] std::string carpet_svg(arma::mat series, const arma::uvec& frames,
                                     const imaging::RunSettings& settings,
                                     const std::string& label);
/// The traces, and carpet plots of the nodes.
[[nodiscard]] std::vector<RunFigure> run_figures(const imaging::RunResult& result,
                                                 const imaging::ConnectomeOptions& options);
[[nodiscard]] std::vector<KeyFigure> run_key_figures(const imaging::RunResult& result);
[[nodiscard]] std::string connectome_svg(const arma::mat& connectome);

/// A methods paragraph from what the run really used.
[[nodiscard]] std::string run_methods(const imaging::RunSettings& settings,
                                      const imaging::Atlas& atlas,
                                      const imaging::ConnectomeOptions& options);

}  // namespace numerus::app
