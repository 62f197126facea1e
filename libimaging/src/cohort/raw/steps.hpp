// Preprocessing's files, under fMRIPrep's names, and what tables say of it.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "numerus/cohort/folder.hpp"
#include "numerus/cohort/illustrator.hpp"

namespace numerus::cohort {

/// Gives the path for the file whose name ends so, after the entities of its subject or run.
using Place = std::function<std::filesystem::path(const std::string& ending)>;

void save_volume(const std::filesystem::path& file, const preprocess::Volume& volume,
                 imaging::DataType type = imaging::DataType::float32);
/// In Hz, with a sidecar that says so. `stem` has no extension.
void write_field(const preprocess::Volume& hz, const std::string& stem, const Place& place);

struct AnatomyEndings {
  explicit AnatomyEndings(const std::string& space);

  std::string t1 = "desc-preproc_T1w.nii.gz";
  std::string brain = "desc-brain_mask.nii.gz";
  std::string tissues = "dseg.nii.gz";
  std::string in_template, jacobian, to_template, from_template;
};

void write_anatomy(const preprocess::AnatomyFit& fit, const AnatomyEndings& endings,
                   const Place& place, unsigned threads);
/// Runs start from these files and never from memory, so that resuming changes no result.
[[nodiscard]] preprocess::Anatomy read_anatomy(const AnatomyEndings& endings, const Place& place);

struct RunDerivatives {
  std::filesystem::path mask;
  std::filesystem::path confounds;
};

RunDerivatives write_run(const preprocess::RunFit& fit, const std::string& space,
                         const Place& place);
/// The whole field of view in the template's space, with a sidecar.
void write_bold(const preprocess::RunFit& fit, const std::string& space, const Place& place,
                unsigned threads);

[[nodiscard]] FitScores fit_scores(const preprocess::AnatomyFit& fit);
[[nodiscard]] FitScores fit_scores(const preprocess::RunFit& fit);
/// All names, with the lower score where both have one.
[[nodiscard]] FitScores lowest_of(FitScores scores, const FitScores& more);

[[nodiscard]] std::vector<KeyFigure> fit_key_figures(const preprocess::AnatomyFit& fit);
[[nodiscard]] std::vector<KeyFigure> fit_key_figures(const preprocess::RunFit& fit);
[[nodiscard]] KeyFigure large_shift_figure(double mm);

/// As preprocess::fit_anatomy and fit_run, but a refused registration throws FailedFit.
[[nodiscard]] preprocess::AnatomyFit fit_or_show(const std::filesystem::path& t1,
                                                 const Target& target,
                                                 const preprocess::AnatomyOptions& options,
                                                 const Illustrator& illustrator);
[[nodiscard]] preprocess::RunFit fit_or_show(const std::filesystem::path& bold,
                                             const preprocess::Anatomy& anatomy,
                                             const Target& target,
                                             const preprocess::RunOptions& options,
                                             const Illustrator& illustrator);

/// Sentences for a methods paragraph, each followed by a space.
[[nodiscard]] std::string anatomy_methods(FitScores scores, const Target& target);
[[nodiscard]] std::string run_methods(const preprocess::RunFit& fit);

}  // namespace numerus::cohort
