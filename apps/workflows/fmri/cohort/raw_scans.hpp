#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "numerus/imaging/cohort.hpp"
#include "workflows/fmri/cohort/folder.hpp"
#include "workflows/fmri/preprocess/derivatives.hpp"
#include "workflows/fmri/preprocess/quality.hpp"
#include "workflows/fmri/preprocess/target.hpp"

namespace numerus::app {

/// A run that is ready for its connectome. One that came preprocessed has only `files`.
struct PreparedRun {
  imaging::RunFiles files;
  FitScores scores;
  std::vector<KeyFigure> key_figures;
  std::vector<RunFigure> figures;
  std::vector<std::string> notes;
  std::string methods;
};

/// Preprocesses the scans of a cohort. Threads may share one.
class RawScans {
 public:
  /// Loads the template. `folder` must outlive this.
  RawScans(PreprocessOptions options, imaging::ConnectomeOptions connectome,
           const CohortFolder& folder);

  [[nodiscard]] const Target& target() const { return target_; }
  /// Text that changes when the fit of a T1 could, and when a connectome could.
  [[nodiscard]] const std::string& anatomy_settings() const { return template_hash_; }
  [[nodiscard]] std::string settings() const {
    return template_hash_ + (options_.no_slice_timing ? " no slice timing" : "");
  }
  [[nodiscard]] bool saves_bold() const { return options_.save_bold; }
  /// The most bytes that either step below holds.
  [[nodiscard]] std::size_t memory(const imaging::CohortRun& run) const;

  /// Fits the T1 of the run's subject, as the work of CohortFolder::anatomy_stage.
  void make_anatomy(const imaging::CohortRun& run, unsigned threads, StageOutput& output) const;
  /// Preprocesses a run, once that stage is done.
  [[nodiscard]] PreparedRun prepare(const imaging::CohortRun& run, unsigned threads,
                                    StageOutput& output) const;

 private:
  PreprocessOptions options_;
  imaging::ConnectomeOptions connectome_;
  const CohortFolder& folder_;
  Target target_;
  AnatomyEndings endings_;
  std::string template_hash_;
};

}  // namespace numerus::app
