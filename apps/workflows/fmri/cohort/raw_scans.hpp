#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "common/command.hpp"
#include "numerus/core/error.hpp"
#include "numerus/imaging/cohort.hpp"
#include "workflows/fmri/cohort/folder.hpp"
#include "workflows/fmri/run_output.hpp"

// What a cohort asks of preprocessing, which needs ITK and so is not in every build.
namespace numerus::app {

/// The options that `fmri preprocess` and `fmri run` share.
struct PreprocessOptions {
  std::filesystem::path template_image;  ///< Empty, with an empty mask, is mni152.
  std::filesystem::path template_mask;
  std::string template_space;
  bool no_slice_timing = false;
  bool save_bold = false;

  bool operator==(const PreprocessOptions&) const = default;
};

void add_preprocess_options(Command& command, PreprocessOptions& options);

/// Throws an InputError that says how to get a build that can preprocess.
[[noreturn]] void refuse_without_preprocessing();

/// A registration that was refused, with a figure of it.
class FailedFit : public InputError {
 public:
  static constexpr const char* caption =
      "The fit that was refused: the scan where it matched best, under the brain (red) and white "
      "matter (blue) that it should have matched.";

  FailedFit(Problem problem, std::string svg)
      : InputError(std::move(problem)), svg_(std::make_shared<std::string>(std::move(svg))) {}

  [[nodiscard]] const std::string& svg() const { return *svg_; }

 private:
  std::shared_ptr<const std::string> svg_;  ///< Shared, so that copying the error cannot throw.
};

/// A run that is ready for its connectome. One that came preprocessed has only `files`.
struct PreparedRun {
  imaging::RunFiles files;
  FitScores scores;
  std::vector<KeyFigure> key_figures;
  std::vector<RunFigure> figures;
  std::vector<std::string> notes;
  std::string methods;
};

/// Threads may share one.
class RawScans {
 public:
  virtual ~RawScans() = default;

  /// The template's space as file names give it.
  [[nodiscard]] virtual std::string space_label() const = 0;
  /// Throws InputError if the atlas is known to be in another space.
  virtual void check_atlas(const imaging::Atlas& atlas) const = 0;

  /// Text that changes when the fit of a T1 could, and when a connectome could.
  [[nodiscard]] virtual std::string anatomy_settings() const = 0;
  [[nodiscard]] virtual std::string settings() const = 0;
  [[nodiscard]] virtual bool saves_bold() const = 0;
  /// The most bytes that either step below holds.
  [[nodiscard]] virtual std::size_t memory(const imaging::CohortRun& run) const = 0;

  /// Fits the T1 of the run's subject, as the work of CohortFolder::anatomy_stage.
  virtual void make_anatomy(const imaging::CohortRun& run, unsigned threads,
                            StageOutput& output) const = 0;
  /// Preprocesses a run, once that stage is done.
  [[nodiscard]] virtual PreparedRun prepare(const imaging::CohortRun& run, unsigned threads,
                                            StageOutput& output) const = 0;
};

using OpenRawScans = std::unique_ptr<RawScans> (*)(const PreprocessOptions&,
                                                   const imaging::ConnectomeOptions&,
                                                   const CohortFolder&);

}  // namespace numerus::app
