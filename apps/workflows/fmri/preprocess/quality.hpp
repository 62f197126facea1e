#pragma once

#include <memory>

#include "numerus/core/error.hpp"
#include "workflows/fmri/cohort/folder.hpp"
#include "workflows/fmri/run_output.hpp"

#include <filesystem>
#include <string>
#include <vector>

#include "numerus/preprocess/run.hpp"
#include "workflows/fmri/preprocess/target.hpp"

// What reports and tables say of preprocessing.
namespace numerus::app {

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

[[nodiscard]] FitScores fit_scores(const preprocess::AnatomyFit& fit);
[[nodiscard]] FitScores fit_scores(const preprocess::RunFit& fit);

[[nodiscard]] std::vector<KeyFigure> fit_key_figures(const preprocess::AnatomyFit& fit);
[[nodiscard]] std::vector<KeyFigure> fit_key_figures(const preprocess::RunFit& fit);

/// Outlines over slices, for each registration.
[[nodiscard]] std::vector<RunFigure> outline_figures(const preprocess::AnatomyFit& fit,
                                                     const Target& target, unsigned threads);
[[nodiscard]] std::vector<RunFigure> outline_figures(const preprocess::RunFit& fit,
                                                     const preprocess::Anatomy& anatomy,
                                                     const Target& target, unsigned threads);

/// As preprocess::fit_anatomy and fit_run, but a refused registration throws FailedFit.
[[nodiscard]] preprocess::AnatomyFit fit_or_show(const std::filesystem::path& t1,
                                                 const Target& target,
                                                 const preprocess::AnatomyOptions& options);
[[nodiscard]] preprocess::RunFit fit_or_show(const std::filesystem::path& bold,
                                             const preprocess::Anatomy& anatomy,
                                             const Target& target,
                                             const preprocess::RunOptions& options);

/// Sentences for a methods paragraph, each followed by a space.
[[nodiscard]] std::string preprocessing_methods(const preprocess::RunFit& fit,
                                                const Target& target);

}  // namespace numerus::app
