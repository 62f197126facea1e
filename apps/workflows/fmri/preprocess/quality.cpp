#include "workflows/fmri/preprocess/quality.hpp"

#include <functional>

#include <fmt/format.h>

#include "numerus/core/threads.hpp"
#include "numerus/core/version.hpp"
#include "numerus/preprocess/misfit.hpp"
#include "workflows/fmri/preprocess/slices.hpp"

namespace numerus::app {
namespace {

using preprocess::Volume;

/// About the edge of the template's white matter, which fills the brightest third of its brain.
SliceLayer template_outline(const preprocess::Template& target, const Volume& brain) {
  return {
      .volume = &brain,
      .level = static_cast<float>(preprocess::quantile(target.image.values, target.brain, 0.66))};
}

/// The subject's brain and white matter over an image, upright but not warped.
std::string over_anatomy(const Volume& image, const arma::mat44& image_from_t1,
                         const preprocess::Anatomy& anatomy, const Target& target,
                         const std::string& description) {
  const auto& affine = std::get<arma::mat44>(anatomy.t1_from_template.steps.back());
  const Volume white = anatomy.mask_of(preprocess::TissueLabel::white);
  const Volume brain = anatomy.brain_mask();
  return slices_svg(target.loaded, {&image, image_from_t1 * affine}, {&brain, affine},
                    {&white, affine}, description);
}

/// A mask and the template's white matter over an image on the template's grid.
std::string over_template(const Volume& image, const preprocess::Mask& mask, const Target& target,
                          const std::string& description) {
  const Volume outline = preprocess::to_volume(image.grid, mask);
  Volume brain = target.loaded.image;
  for (std::size_t i = 0; i < brain.values.size(); ++i) brain.values[i] *= target.loaded.brain[i];
  return slices_svg(target.loaded, {&image}, {&outline}, template_outline(target.loaded, brain),
                    description);
}

/// `draw` is given each figure's place and caption.
std::vector<RunFigure> drawn(
    std::vector<RunFigure> figures, unsigned threads,
    const std::function<std::string(std::size_t, const std::string&)>& draw) {
  parallel_for(figures.size(), threads,
               [&](std::size_t i, unsigned) { figures[i].svg = draw(i, figures[i].caption); });
  return figures;
}

}  // namespace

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

std::vector<RunFigure> outline_figures(const preprocess::AnatomyFit& fit, const Target& target,
                                       unsigned threads) {
  return drawn(
      {{.name = "tissues", .caption = "The T1 with its brain mask (red) and white matter (blue)."},
       {.name = "normalization",
        .caption = "The T1 after the warp, with the template's brain (red) and white "
                   "matter (blue). The ventricles and the large folds should match."}},
      threads, [&](std::size_t i, const std::string& caption) {
        return i == 0 ? over_anatomy(fit.anatomy.t1, arma::mat44(arma::fill::eye), fit.anatomy,
                                     target, caption)
                      : over_template(fit.t1_in_template, target.loaded.brain, target, caption);
      });
}

std::vector<RunFigure> outline_figures(const preprocess::RunFit& fit,
                                       const preprocess::Anatomy& anatomy, const Target& target,
                                       unsigned threads) {
  return drawn(
      {{.name = "coregistration",
        .caption = "The run's reference with the T1's brain (red) and white matter (blue). "
                   "Distortion and dropout, which are not corrected, show near the sinuses."},
       {.name = "in_template",
        .caption = "The reference in the template's space, with the run's brain mask (red) "
                   "and the template's white matter (blue)."}},
      threads, [&](std::size_t i, const std::string& caption) {
        return i == 0 ? over_anatomy(fit.reference, fit.reference_from_t1, anatomy, target, caption)
                      : over_template(fit.reference_in_template, fit.brain, target, caption);
      });
}

preprocess::AnatomyFit fit_or_show(const std::filesystem::path& t1, const Target& target,
                                   const preprocess::AnatomyOptions& options) {
  try {
    return preprocess::fit_anatomy(t1, target.loaded, options);
  } catch (const preprocess::Misfit& misfit) {
    const Volume placed = preprocess::resample(misfit.image(), target.loaded.image.grid,
                                               {{misfit.image_from_target()}});
    throw FailedFit(misfit.problem(),
                    over_template(placed, target.loaded.brain, target, FailedFit::caption));
  }
}

preprocess::RunFit fit_or_show(const std::filesystem::path& bold,
                               const preprocess::Anatomy& anatomy, const Target& target,
                               const preprocess::RunOptions& options) {
  try {
    return preprocess::fit_run(bold, anatomy, target.loaded.image.grid, options);
  } catch (const preprocess::Misfit& misfit) {
    throw FailedFit(misfit.problem(), over_anatomy(misfit.image(), misfit.image_from_target(),
                                                   anatomy, target, FailedFit::caption));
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

}  // namespace numerus::app
