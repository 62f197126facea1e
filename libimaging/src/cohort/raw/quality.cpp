#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include "cohort/raw/steps.hpp"
#include "numerus/cohort/resources.hpp"
#include "numerus/core/version.hpp"

namespace numerus::cohort {

FitScores fit_scores(const preprocess::AnatomyFit& fit) {
  return {{"fit_affine", fit.scores.affine},
          {"fit_warp", fit.scores.warp},
          {"fit_tissues", fit.scores.tissue_contrast}};
}

FitScores fit_scores(const preprocess::RunFit& fit) {
  return {{"fit_motion", fit.scores.motion},
          {"fit_coregistration", fit.scores.coregistration},
          {"brain_coverage", fit.scores.coverage}};
}

std::vector<KeyFigure> fit_key_figures(const preprocess::AnatomyFit& fit) {
  const preprocess::AnatomyScores& scores = fit.scores;
  return {
      {"T1 to template", "r = " + fixed(scores.warp, 3),
       "(affine step " + fixed(scores.affine, 3) + ")"},
      {"Least Jacobian", fixed(scores.least_jacobian, 2), "(no folds)"},
      {"Brain mask", fixed(scores.brain_ml, 0) + " mL"},
      {"Tissue contrast", fixed(scores.tissue_contrast, 1) + " SD", "from gray to white matter"}};
}

std::vector<KeyFigure> fit_key_figures(const preprocess::RunFit& fit) {
  return {{"Realignment", "r = " + fixed(fit.scores.motion, 3), "in the worst volume"},
          {"Run to T1", "R = " + fixed(fit.scores.coregistration, 3), "in fine detail"},
          {"Brain covered", fixed(100 * fit.scores.coverage, 0) + "%"}};
}

preprocess::AnatomyFit fit_or_show(const std::filesystem::path& t1, const Target& target,
                                   const preprocess::AnatomyOptions& options,
                                   const Illustrator& illustrator) {
  try {
    return preprocess::fit_anatomy(t1, target.loaded, options);
  } catch (const preprocess::Misfit& misfit) {
    throw FailedFit(misfit.problem(), illustrator.misfit_svg(misfit, target, nullptr));
  }
}

preprocess::RunFit fit_or_show(const std::filesystem::path& bold,
                               const preprocess::Anatomy& anatomy, const Target& target,
                               const preprocess::RunOptions& options,
                               const Illustrator& illustrator) {
  try {
    return preprocess::fit_run(bold, anatomy, target.loaded.image.grid, options);
  } catch (const preprocess::Misfit& misfit) {
    throw FailedFit(misfit.problem(), illustrator.misfit_svg(misfit, target, &anatomy));
  }
}

std::string preprocessing_methods(const preprocess::RunFit& fit, const Target& target) {
  return fmt::format(
      "Scans were preprocessed with Numerus {}. The T1 was corrected for bias (N4), registered to "
      "{}{} by an affine and then a fold-free warp that maximized local correlation, and its brain "
      "divided into gray matter, white matter and CSF. {}Volumes were realigned rigidly to their "
      "median. {} The median was fitted rigidly to the T1 by mutual information{}. Susceptibility "
      "distortion was not corrected. Each volume was resampled to the template once, with cubic "
      "B-splines. White matter and CSF signals came from the subject's own deep white matter and "
      "ventricles. ",
      version(), target.image_file.filename().string(),
      target.space.empty() ? "" : fmt::format(" ({})", target.space),
      fit.dropped_volumes == 0
          ? ""
          : fmt::format("The run began after {}. ", counted(fit.dropped_volumes, "dropped volume")),
      fit.slice_time_seconds
          ? fmt::format(
                "Slices were shifted to {:.3g} s into each volume by windowed sinc interpolation.",
                *fit.slice_time_seconds)
          : "Slice timing was not corrected.",
      fit.boundary_based ? ", then on the boundary of the white matter" : "");
}

Target::Target(const PreprocessOptions& options) : space(options.template_space) {
  if (!std::ranges::all_of(space, [](unsigned char letter) { return std::isalnum(letter) != 0; })) {
    throw UsageError("[[template_space]] goes into file names, and takes only letters and digits.");
  }
  const bool is_default = options.template_image.empty();
  image_file = find_named(is_default ? "mni152" : options.template_image, "template");
  mask_file = find_named(is_default ? "mni152-mask" : options.template_mask, "mask");
  if (space.empty()) space = imaging::space_in_name(image_file);
  if (space.empty() && image_file.filename().string().starts_with("MNI152_T1_")) {
    space = imaging::fsl_mni152_space;
  }
  loaded = preprocess::load_template(image_file, mask_file);
}

const Illustrator& Illustrator::none() {
  static const Illustrator plain;
  return plain;
}

}  // namespace numerus::cohort
