#include <algorithm>

#include <fmt/format.h>

#include "imaging/refuse.hpp"
#include "numerus/core/threads.hpp"
#include "preprocess/anatomy_steps.hpp"
#include "preprocess/filters.hpp"
#include "preprocess/masks.hpp"

namespace numerus::preprocess {

Template load_template(const std::filesystem::path& image,
                       const std::filesystem::path& brain_mask) {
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
  constexpr double least_correlation = 0.75;
  threads = thread_count(threads);
  // Masks differ in how much they leave around the brain, and the warp would match their edges.
  const auto brain_of = [](const Template& whole) {
    const Volume image = rescaled(whole.image, 2);
    const Mask brain = above(resample(to_volume(whole.image.grid, whole.brain), image.grid), 0.5F);
    return Template{masked(image, extract_brain(image, brain)), brain};
  };
  const Template target = brain_of(fixed);
  const Volume brain = brain_of(moving).image;
  const arma::mat44 affine =
      fit_affine(rescaled(brain, bias_spacing_mm), target, threads).alignment.moving_from_fixed;
  Transform fit = {{fit_warp({brain, affine}, target, 2, threads).forward, affine}};
  const double r = correlation_within(resample(brain, target.image.grid, fit, {}, threads).values,
                                      target.image.values, target.brain);
  if (r >= least_correlation) return fit;
  throw InputError(
      {.cause = fmt::format(
           "the two templates correlate at {:.2f} after registration, under the least of {}", r,
           least_correlation),
       .remedy =
           "Use an atlas that was made for the scans' space, or pass [[atlas_transform FILE]]."});
}

}  // namespace numerus::preprocess
