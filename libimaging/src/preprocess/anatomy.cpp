#include "numerus/preprocess/anatomy.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "imaging/refuse.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/preprocess/misfit.hpp"
#include "preprocess/anatomy_steps.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/sampling.hpp"
#include "preprocess/steps.hpp"

namespace numerus::preprocess {
namespace {

namespace fs = std::filesystem;

void note_pose(const AffineFit& fit, std::vector<std::string>& notes) {
  if (fit.stripped) notes.emplace_back("The T1 has no skull, so it was matched brain to brain.");
  const arma::mat axes = arma::normalise(fit.alignment.moving_from_fixed.submat(0, 0, 2, 2));
  const double turn = std::acos(std::clamp((arma::trace(axes) - 1) / 2, -1.0, 1.0)) / degree;
  if (turn < 70) return;
  notes.push_back(
      fmt::format("By its header, the head in the T1 is turned by {:.0f} degrees. If the header is "
                  "wrong, check left and right too, which no registration can.",
                  turn));
}

/// The part of a volume around a mask on any grid.
Volume cropped_around(const Volume& volume, const Volume& mask) {
  constexpr double margin_mm = 12;
  const Grid coarse = with_spacing(volume.grid, bias_spacing_mm);
  const auto [low, high] = bounds(coarse, above(resample(mask, coarse), 0.5F));
  const double spacing = volume.grid.voxel_size_mm()[0];
  Grid grid;
  Point corner{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto place = [&](std::size_t index, double margin) {
      return std::round((volume.grid.shape[axis] - 1.0) / 2 +
                        (bias_spacing_mm * (index - (coarse.shape[axis] - 1.0) / 2) + margin) /
                            spacing);
    };
    corner[axis] = place(low[axis], -margin_mm);
    grid.shape[axis] = static_cast<std::size_t>(place(high[axis], margin_mm) - corner[axis] + 1);
  }
  grid.world_from_voxel = product(volume.grid.world_from_voxel, translation(corner));
  return resample(volume, grid);
}

/// A volume as it lies in the world after `affine`.
Volume moved(Volume volume, const arma::mat44& affine) {
  volume.grid.world_from_voxel = product(affine, volume.grid.world_from_voxel);
  return volume;
}

class AnatomyFitter {
 public:
  AnatomyFitter(const fs::path& file, const Template& target, const AnatomyOptions& options)
      : file_(file),
        target_(target),
        options_(options),
        threads_(thread_count(options.threads)),
        t1_(read_t1(file, options.repeats, threads_, fit_)),
        medium_(rescaled(t1_, warp_spacing_mm(target))),
        coarse_(rescaled(medium_, bias_spacing_mm)) {
    if (mask_ml(coarse_.grid, foreground(coarse_)) < 200)
      throw InputError(problem("it shows no head", ""));
    if (!options.lesion_mask.empty()) read_lesion();
  }

  AnatomyFit fit() && {
    reached(options_.progress, 15);
    find_pose();
    reached(options_.progress, 30);
    // The skull shows where the brain is. Once that is known it only holds the cortex back, since
    // the gap between the two varies with age.
    const Template bare{masked(target_.image, target_.brain), target_.brain};
    const double spacing_mm = warp_spacing_mm(target_);
    adopt(fit_warp(scan(medium_), fit_.skull_stripped ? bare : target_, 2 * spacing_mm, threads_));
    WarpScan stripped = without_skull(scan(cropped_around(medium_, brain_)));
    stripped.from_template = fit_.t1_from_template_affine =
        refit_affine(rescaled(stripped.t1, 4), bare, stripped.from_template);
    const WarpFit warp = fit_warp(stripped, bare, spacing_mm, threads_);
    adopt(warp);
    reached(options_.progress, 75);
    judge(warp);
    segment();
    if (!fit_.accepted_fault.empty()) {
      fit_.notes.push_back(fmt::format("The fit to the template was accepted by eye, though {}.",
                                       fit_.accepted_fault));
    }
    reached(options_.progress, 100);
    return std::move(fit_);
  }

 private:
  [[nodiscard]] Problem problem(const std::string& why, const char* further_remedy) const {
    return {.file = file_,
            .cause = "the registration to the template failed: " + why,
            .remedy = fmt::format("Check that it is a T1-weighted scan of a whole human brain, and "
                                  "that its header gives the true voxel sizes.{}",
                                  further_remedy)};
  }

  void refuse_or_accept(const std::string& fault, const Volume& image,
                        const arma::mat44& image_from_template) {
    if (fault.empty()) return;
    if (!options_.accept_fit) {
      throw Misfit(problem(fault,
                           " Mark any lesion with [[lesion_mask]]. If the picture shows a good "
                           "fit, pass [[accept_fit]]."),
                   image, image_from_template);
    }
    fit_.accepted_fault += (fit_.accepted_fault.empty() ? "" : ", and ") + fault;
  }

  void read_lesion() {
    lesion_ = read_volume(options_.lesion_mask);
    // Halfway suits a mask and a probability map, and all labels of a lesion's parts lie above it.
    lesion_ = to_volume(lesion_.grid,
                        above(lesion_, std::min(0.5F, std::ranges::max(lesion_.values) / 2)));
    fit_.lesion_ml = mask_ml(lesion_.grid, above(lesion_, 0));
    const double in_view_ml = mask_ml(t1_.grid, lesion_on(t1_.grid));
    if (fit_.lesion_ml > 800 || in_view_ml < fit_.lesion_ml / 2) {
      imaging::refuse(
          options_.lesion_mask,
          fmt::format("it marks {:.0f} mL, of which {:.0f} lie in the T1's field of view",
                      fit_.lesion_ml, in_view_ml),
          "It must be 1 in the lesion and 0 elsewhere, in the first T1's space.");
    }
    fit_.notes.push_back(
        fmt::format("A lesion of {:.1f} mL took no part in the fit.", fit_.lesion_ml));
  }

  [[nodiscard]] Mask lesion_on(const Grid& grid, const Transform& t1_from_grid = {}) const {
    if (lesion_.values.empty()) return Mask(grid.voxels());
    return above(resample(lesion_, grid, t1_from_grid, {}, threads_), 0.25F);
  }

  /// On the template's grid.
  [[nodiscard]] Mask healthy_brain(const Transform& t1_from_template) const {
    const Grid& grid = target_.image.grid;
    return without(target_.brain, dilated(grid, lesion_on(grid, t1_from_template), 4));
  }

  void find_pose() {
    const Volume even = without_bias(coarse_, estimate_head_bias(coarse_, 2));
    const AffineFit pose = fit_affine(even, target_, threads_);
    const arma::mat44& affine = fit_.t1_from_template_affine = pose.alignment.moving_from_fixed;
    const std::string fault = pose_fault(pose.alignment, even, target_, healthy_brain({{affine}}));
    if (pose.alignment.overlap < 0.5) throw Misfit(problem(fault, ""), medium_, affine);
    refuse_or_accept(fault, medium_, affine);
    fit_.scores.affine = pose.alignment.correlation;
    fit_.skull_stripped = pose.stripped;
    note_pose(pose, fit_.notes);
    adopt(target_.image, to_volume(target_.image.grid, target_.brain));
  }

  /// Takes the template's image and mask, as a fit leaves them before its affine, for the brain's
  /// place and the bias.
  void adopt(const Volume& image, const Volume& brain) {
    brain_ = moved(brain, fit_.t1_from_template_affine);
    const Volume expected = resample(moved(image, fit_.t1_from_template_affine), coarse_.grid);
    const Mask healthy =
        without(above(resample(brain_, coarse_.grid), 0.9F), lesion_on(coarse_.grid));
    bias_ = estimate_bias(coarse_, healthy, 3, &expected);
  }

  void adopt(const WarpFit& warp) {
    const Grid& grid = warp.jacobian.grid;
    adopt(resample(target_.image, with_spacing(grid, bias_spacing_mm), {{warp.backward}}, {},
                   threads_),
          resample(to_volume(target_.image.grid, target_.brain), grid, {{warp.backward}}, {},
                   threads_));
  }

  [[nodiscard]] WarpScan scan(const Volume& t1) const {
    return {without_bias(t1, bias_, threads_), fit_.t1_from_template_affine, lesion_on(t1.grid)};
  }

  [[nodiscard]] Mask expected_brain(const Grid& grid) const {
    return above(resample(brain_, grid, {}, {}, threads_), 0.5F);
  }

  [[nodiscard]] WarpScan without_skull(WarpScan head) const {
    Volume& t1 = head.t1;
    // A child's skull is thin, so that its cortex lies far outside the template's when the heads
    // match.
    const Mask guess = around_white_matter(t1, expected_brain(t1.grid));
    const Mask brain = either(extract_brain(t1, guess), both(head.lesion, guess));
    // The template's brain has a rim of CSF, where such a skull would put the scalp's fat.
    const Mask rim = either(dilated(t1.grid, brain, 2), guess);
    const auto fluid = static_cast<float>(quantile(t1.values, brain, 0.5) / 2);
    for (std::size_t i = 0; i < rim.size(); ++i) {
      if (brain[i] == 0) t1.values[i] = rim[i] * std::min(t1.values[i], fluid);
    }
    return head;
  }

  void judge(const WarpFit& warp) {
    const Grid& grid = target_.image.grid;
    const arma::mat44& affine = fit_.t1_from_template_affine;
    const Transform& to_t1 = fit_.anatomy.t1_from_template = {{warp.forward, affine}};
    fit_.template_from_t1 = {{inverse(affine), warp.backward}};
    fit_.jacobian = resample(warp.jacobian, grid, {}, {.value = 1}, threads_);
    fit_.scores.least_jacobian = std::ranges::min(warp.jacobian.values);
    fit_.t1_in_template =
        without_bias(resample(t1_, grid, to_t1, {}, threads_),
                     resample(bias_, grid, to_t1, nearest_edge, threads_), threads_);
    score_warp(target_, healthy_brain(to_t1), fit_);
    refuse_or_accept(warp_fault(fit_.scores), fit_.t1_in_template, identity);
  }

  void segment() {
    Anatomy& anatomy = fit_.anatomy;
    anatomy.t1 = without_bias(cropped_around(t1_, brain_), bias_, threads_);
    const Mask guess = expected_brain(anatomy.t1.grid), lesion = lesion_on(anatomy.t1.grid);
    const Mask brain = either(extract_brain(anatomy.t1, guess), both(lesion, guess));
    const Mask healthy = without(brain, lesion);
    Tissues tissues = classify_tissues(anatomy.t1, healthy, threads_);
    anatomy.tissues = std::move(tissues.labels);
    // As white matter or CSF, a lesion would feed the confounds.
    for (std::size_t i = 0; i < brain.size(); ++i) {
      if (brain[i] != healthy[i]) anatomy.tissues.values[i] = static_cast<float>(TissueLabel::gray);
    }
    const auto scale = static_cast<float>(1000 / tissues.white_mean);
    for (Volume* volume : {&anatomy.t1, &fit_.t1_in_template}) {
      for (float& value : volume->values) value = std::clamp(value * scale, -32000.0F, 32000.0F);
    }
    fit_.scores.tissue_contrast = tissues.contrast;
    fit_.scores.brain_ml = mask_ml(anatomy.t1.grid, brain);
  }

  const fs::path& file_;
  const Template& target_;
  const AnatomyOptions& options_;
  unsigned threads_;
  AnatomyFit fit_;
  Volume t1_, medium_, coarse_;
  Volume lesion_;  ///< Without values if there is none.
  Volume brain_;   ///< The template's mask in the T1's space, by the best fit so far.
  Volume bias_;
};

}  // namespace

Volume Anatomy::mask_of(TissueLabel label) const {
  Volume mask = tissues;
  for (float& value : mask.values) value = value == static_cast<float>(label) ? 1 : 0;
  return mask;
}

Volume Anatomy::brain_mask() const { return to_volume(tissues.grid, above(tissues, 0)); }

AnatomyFit fit_anatomy(const fs::path& t1, const Template& target, const AnatomyOptions& options) {
  return AnatomyFitter(t1, target, options).fit();
}

}  // namespace numerus::preprocess
