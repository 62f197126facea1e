// The figures and pages of scans.
#pragma once

#include <string>

#include "numerus/cohort/group.hpp"
#include "numerus/cohort/one_run.hpp"
#include "numerus/cohort/one_scan.hpp"
#include "numerus/preprocess/anatomy.hpp"
#include "report/report.hpp"

namespace numerus::app {

class ReportIllustrator : public cohort::Illustrator {
 public:
  [[nodiscard]] std::vector<cohort::RunFigure> run_figures(
      const imaging::RunResult& result, const imaging::ConnectomeOptions& options) const override;
  [[nodiscard]] std::vector<cohort::RunFigure> connectome_figures(const arma::mat& mean,
                                                                  const imaging::Atlas& atlas,
                                                                  std::size_t runs) const override;
  [[nodiscard]] std::vector<cohort::RunFigure> outline_figures(const preprocess::AnatomyFit& fit,
                                                               const cohort::Target& target,
                                                               unsigned threads) const override;
  [[nodiscard]] std::vector<cohort::RunFigure> outline_figures(const preprocess::RunFit& fit,
                                                               const preprocess::Anatomy& anatomy,
                                                               const cohort::Target& target,
                                                               unsigned threads) const override;
  [[nodiscard]] std::string misfit_svg(const preprocess::Misfit& misfit,
                                       const cohort::Target& target,
                                       const preprocess::Anatomy* anatomy) const override;
  [[nodiscard]] std::string subject_page(const cohort::CohortFolder& folder,
                                         const std::string& subject,
                                         const std::vector<cohort::SetResult>& sets) const override;
  void write_group_report(const cohort::Group& group, const Invocation& invocation,
                          const OutputFolder& out) const override;
};

inline constexpr const char* misfit_caption =
    "The fit that was refused: the scan where it matched best, under the brain (red) and white "
    "matter (blue) that it should have matched.";

/// Motion traces and DVARS, as far as the run has them.
[[nodiscard]] std::vector<cohort::RunFigure> trace_figures(
    const imaging::RunResult& result, const imaging::ConnectomeOptions& options);

/// `series` has a row for each of `frames`, and a column for each `label`. The other volumes are
/// drawn as missing.
[[nodiscard]] std::string carpet_svg(arma::mat series, const arma::uvec& frames,
                                     const imaging::RunSettings& settings,
                                     const std::string& label);

/// Ordered by network, where the nodes' `networks` or `names` give it.
[[nodiscard]] cohort::RunFigure connectome_figure(const arma::mat& connectome,
                                                  const std::vector<std::string>& names,
                                                  const std::vector<std::string>& networks,
                                                  const std::string& caption);

[[nodiscard]] Report connectome_report(const cohort::ScanConnectome& found,
                                       const cohort::ScanInputs& scan);

[[nodiscard]] Report preprocessing_report(const cohort::PreprocessedScan& scan, unsigned threads);

[[nodiscard]] std::vector<cohort::RunFigure> unwarp_figures(const preprocess::UnwarpedScans& scans,
                                                            unsigned threads);
[[nodiscard]] Report unwarp_report(const cohort::UnwarpResult& result,
                                   const std::filesystem::path& first, unsigned threads);

/// A volume, and the way to it from the template's space, in which the slices are cut.
struct SliceLayer {
  const preprocess::Volume* volume;
  arma::mat44 world_from_template{arma::fill::eye};
  float level = 0.5F;  ///< Of an outline.
  std::string name;    ///< Of an outline, for the legend.
};

/// Axial, sagittal and coronal slices of `image` through the template's brain, with a red and a
/// blue outline. They are as bright as suits what lies in that brain.
[[nodiscard]] std::string slices_svg(const preprocess::Template& target, const SliceLayer& image,
                                     const SliceLayer& red, const SliceLayer& blue,
                                     const std::string& description, double zoom = 1);

}  // namespace numerus::app
