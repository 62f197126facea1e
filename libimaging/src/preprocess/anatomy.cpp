#include "numerus/preprocess/anatomy.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "imaging/refuse.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/preprocess/misfit.hpp"
#include "preprocess/anatomy_steps.hpp"
#include "preprocess/masks.hpp"
#include "preprocess/reading.hpp"
#include "preprocess/sampling.hpp"
#include "preprocess/steps.hpp"

namespace numerus::preprocess {
namespace {

namespace fs = std::filesystem;

// docs/preprocess.md has the scores of good and bad fits that these limits lie between.
constexpr double least_affine_score = 0.35;
constexpr double least_inner_score = 0.2;
constexpr double least_warp_score = 0.75;
constexpr double least_brain_in_view = 0.9;

Problem anatomy_problem(const fs::path& t1, const std::string& why) {
  return {.file = t1,
          .cause = "the registration to the template failed: " + why,
          .remedy =
              "Check that it is a T1-weighted scan of a whole human brain, and that its header "
              "gives the true voxel sizes."};
}

/// What is wrong with a pose, or nothing.
std::string pose_fault(const Alignment& fit, const Volume& image, const Template& target) {
  if (fit.correlation < least_affine_score) {
    return fmt::format("its best pose correlates at {:.2f}, under the least of {}", fit.correlation,
                       least_affine_score);
  }
  const arma::vec scales = arma::svd(arma::mat(fit.moving_from_fixed.submat(0, 0, 2, 2)));
  if (scales.min() < 0.65 || scales.max() > 1.35) {
    return fmt::format("the brain would be {:.2f} to {:.2f} times the template's size",
                       scales.min(), scales.max());
  }
  const std::vector<float> seen =
      sample(image, fit.moving_from_fixed, scattered_points(target.image.grid, target.brain, 5000),
             missing_outside);
  const double share =
      1.0 * std::ranges::count_if(seen, [](float value) { return value > 0; }) / seen.size();
  if (share < 0.5 || fit.overlap < least_brain_in_view) {
    return fmt::format("it shows only {:.0f}% of the brain", 100 * std::min(share, fit.overlap));
  }
  return {};
}

/// A head's outline fits at any contrast, so this looks at the inside of the brain alone.
std::string contrast_fault(const Volume& image, const arma::mat44& t1_from_template,
                           const Template& target) {
  const Grid& grid = target.image.grid;
  const double r = correlation_within(resample(image, grid, {{t1_from_template}}).values,
                                      target.image.values, eroded(grid, target.brain, 12));
  if (r >= least_inner_score) return {};
  return fmt::format("inside the brain it correlates at {:.2f}, under the least of {}", r,
                     least_inner_score);
}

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

/// Fills in the T1, its tissues and their scores. `brain` is the template's mask in the T1's space.
void segment(const Volume& t1, const Volume& brain, const Volume& bias, unsigned threads,
             AnatomyFit& fit) {
  Anatomy& anatomy = fit.anatomy;
  anatomy.t1 = without_bias(cropped_around(t1, brain), bias, threads);
  const Grid& grid = anatomy.t1.grid;
  const Mask mask = extract_brain(anatomy.t1, above(resample(brain, grid, {}, {}, threads), 0.5F));
  Tissues tissues = classify_tissues(anatomy.t1, mask, threads);
  anatomy.tissues = std::move(tissues.labels);
  const auto scale = static_cast<float>(1000 / tissues.white_mean);
  for (Volume* volume : {&anatomy.t1, &fit.t1_in_template}) {
    for (float& value : volume->values) value = std::clamp(value * scale, -32000.0F, 32000.0F);
  }
  fit.scores.tissue_contrast = tissues.contrast;
  fit.scores.brain_ml = mask_ml(grid, mask);
}

/// A volume as it lies in the world after `affine`.
Volume moved(Volume volume, const arma::mat44& affine) {
  volume.grid.world_from_voxel = product(affine, volume.grid.world_from_voxel);
  return volume;
}

/// A template's own mask is generous, and the warp would stretch a closely cut brain to fill it.
Template without_skull(const Template& target) {
  return {masked(target.image, extract_brain(target.image, target.brain)), target.brain};
}

/// `image` and `brain` are the template's, in the T1's space.
Volume brain_bias(const Volume& coarse, const Volume& image, const Volume& brain) {
  const Volume expected = resample(image, coarse.grid);
  return estimate_bias(coarse, above(resample(brain, coarse.grid), 0.9F), 3, &expected);
}

}  // namespace

Template load_template(const fs::path& image, const fs::path& brain_mask) {
  Template target{.image = read_volume(image)};
  const Volume mask = resample(read_volume(brain_mask), target.image.grid);
  // Halfway suits a mask and a probability map. A masked image has many values above 1.
  target.brain = above(mask, std::min(0.5F, std::ranges::max(mask.values) / 2));
  const double ml = mask_ml(target.image.grid, target.brain);
  if (ml < 300 || ml > 3000) {
    imaging::refuse(brain_mask,
                    fmt::format("it marks {:.0f} mL of {}, which is no human brain", ml,
                                image.filename().string()),
                    "Pass the brain mask that belongs to the template.");
  }
  if (!(quantile(target.image.values, target.brain, 0.25) > 0)) {
    imaging::refuse(image, "it has no signal in much of its brain mask",
                    "Pass the brain mask that belongs to the template.");
  }
  return target;
}

Transform fit_templates(const Template& moving, const Template& fixed, unsigned threads) {
  threads = thread_count(threads);
  const auto brain_of = [](const Template& whole) {
    const Volume image = rescaled(whole.image, 2);
    return without_skull(
        {image, above(resample(to_volume(whole.image.grid, whole.brain), image.grid), 0.5F)});
  };
  const Template target = brain_of(fixed);
  const Volume brain = brain_of(moving).image;
  const arma::mat44 affine =
      fit_affine(rescaled(brain, bias_spacing_mm), target, threads).alignment.moving_from_fixed;
  Transform fit = {{fit_warp(brain, target, affine, threads).forward, affine}};
  const double r = correlation_within(resample(brain, target.image.grid, fit, {}, threads).values,
                                      target.image.values, target.brain);
  if (r >= least_warp_score) return fit;
  throw InputError(
      {.cause = fmt::format(
           "the two templates correlate at {:.2f} after registration, under the least of {}", r,
           least_warp_score),
       .remedy =
           "Use an atlas that was made for the scans' space, or pass [[atlas_transform FILE]]."});
}

Volume Anatomy::mask_of(TissueLabel label) const {
  Volume mask = tissues;
  for (float& value : mask.values) value = value == static_cast<float>(label) ? 1 : 0;
  return mask;
}

Volume Anatomy::brain_mask() const { return to_volume(tissues.grid, above(tissues, 0)); }

AnatomyFit fit_anatomy(const fs::path& t1_file, const Template& target,
                       const AnatomyOptions& options) {
  const unsigned threads = thread_count(options.threads);
  const imaging::ImageHeader header = read_volume_header(t1_file);
  const double spacing = std::clamp(std::ranges::min(header.grid.voxel_size_mm()), 1.0, 2.0);
  const Volume t1 = read_rescaled(header, spacing, threads);
  const Volume medium = rescaled(t1, warp_spacing_mm(target));
  const Volume coarse = rescaled(medium, bias_spacing_mm);
  if (mask_ml(coarse.grid, foreground(coarse)) < 200) {
    throw InputError(anatomy_problem(t1_file, "it shows no head"));
  }
  reached(options.progress, 15);

  const Volume even = without_bias(coarse, estimate_head_bias(coarse, 2));
  const AffineFit pose = fit_affine(even, target, threads);
  const arma::mat44& affine = pose.alignment.moving_from_fixed;
  for (const std::string& fault :
       {pose_fault(pose.alignment, coarse, target), contrast_fault(even, affine, target)}) {
    if (!fault.empty()) throw Misfit(anatomy_problem(t1_file, fault), medium, affine);
  }
  AnatomyFit fit{.t1_from_template_affine = affine,
                 .scores = {.affine = pose.alignment.correlation},
                 .notes = header.notes,
                 .skull_stripped = pose.stripped};
  note_pose(pose, fit.notes);
  reached(options.progress, 30);

  const Grid& grid = target.image.grid;
  const Volume template_brain = to_volume(grid, target.brain);
  const WarpFit warp = fit_warp(
      without_bias(medium,
                   brain_bias(coarse, moved(target.image, affine), moved(template_brain, affine)),
                   threads),
      pose.stripped ? without_skull(target) : target, affine, threads);
  fit.anatomy.t1_from_template = {{warp.forward, affine}};
  fit.template_from_t1 = {{inverse(affine), warp.backward}};
  fit.jacobian = resample(warp.jacobian, grid, {}, {.value = 1}, threads);
  fit.scores.least_jacobian = std::ranges::min(warp.jacobian.values);
  reached(options.progress, 75);

  const Volume brain =
      moved(resample(template_brain, warp.jacobian.grid, {{warp.backward}}, {}, threads), affine);
  const Volume bias =
      brain_bias(coarse,
                 moved(resample(target.image, with_spacing(warp.jacobian.grid, bias_spacing_mm),
                                {{warp.backward}}),
                       affine),
                 brain);
  const Transform& to_t1 = fit.anatomy.t1_from_template;
  fit.t1_in_template = without_bias(resample(t1, grid, to_t1, {}, threads),
                                    resample(bias, grid, to_t1, nearest_edge, threads), threads);
  fit.scores.warp =
      correlation_within(fit.t1_in_template.values, target.image.values, target.brain);
  if (fit.scores.warp < least_warp_score) {
    const std::string fault =
        fmt::format("after the warp it correlates at {:.2f}, under the least of {}",
                    fit.scores.warp, least_warp_score);
    throw Misfit(anatomy_problem(t1_file, fault), fit.t1_in_template, identity);
  }
  segment(t1, brain, bias, threads, fit);
  reached(options.progress, 100);
  return fit;
}

}  // namespace numerus::preprocess
