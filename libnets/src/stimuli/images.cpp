#include "numerus/stimuli/images.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"
#include "stimuli/layout.hpp"

namespace numerus::stimuli {
namespace {

[[noreturn]] void refuse_for(Set set, const std::string& cause, const std::string& remedy = "") {
  throw InputError(
      {.place = "the set " + std::string(set_info(set).name), .cause = cause, .remedy = remedy});
}

void check_overrides(Set set, const Overrides& overrides) {
  const std::array lengths = {overrides.radius, overrides.total_area, overrides.elongation};
  const auto is_given = [](const std::optional<double>& value) { return value.has_value(); };
  if (set_info(set).is_binary &&
      (std::ranges::any_of(lengths, is_given) || overrides.intensity || overrides.inverted)) {
    refuse_for(set, "its sizes and intensity cannot be changed");
  }
  for (const std::optional<double>& value : lengths) {
    if (value && !(*value > 0 && std::isfinite(*value))) {
      refuse_for(set, "a radius, total area or elongation must be positive and finite");
    }
  }
  if (overrides.intensity && !(*overrides.intensity > 0 && *overrides.intensity <= 1)) {
    refuse_for(set, "an intensity must be above 0 and at most 1");
  }
  if (overrides.radius && overrides.total_area) {
    refuse_for(set, "a radius and a total area cannot both be given");
  }
  if (overrides.elongation && set != Set::morphing_ellipse) {
    refuse_for(set, "only the morphing ellipse has an elongation");
  }
}

void check_stimulus(const Stimulus& stimulus) {
  check_overrides(stimulus.set, stimulus.overrides);
  const std::size_t most = most_objects(stimulus.set, stimulus.overrides);
  if (stimulus.number > most) {
    refuse_for(stimulus.set, "an image holds at most " + std::to_string(most) +
                                 (most == 1 ? " object, not " : " objects, not ") +
                                 std::to_string(stimulus.number));
  }
}

/// True for a quarter of all images. The runs are summed, so the objects' order does not matter.
bool is_held_out(const Layout& layout, std::uint64_t seed) {
  std::uint64_t hash = 0;
  for (const Run& run : layout.runs) {
    hash += RandomStream(seed, "held out", run.row << 16 | run.first << 8 | run.end).bits();
  }
  return hash >> 62 == 0;
}

/// One small rectangle has only some hundreds of places, so independent draws would put most test
/// images of the smallest numbers in the training set too.
Layout lay_out_apart(const Stimulus& stimulus, const ImageOptions& options, RandomStream& random) {
  constexpr int tries = 1000;
  for (int attempt = 0; attempt < tries; ++attempt) {
    Layout layout = lay_out_rectangles(stimulus, random);
    if (is_held_out(layout, options.seed) == (options.purpose == "test")) return layout;
  }
  throw InputError({.cause = "no image was found for this purpose"});
}

Layout lay_out(const Stimulus& stimulus, const ImageOptions& options, std::uint64_t index) {
  if (stimulus.number == 0) return {};
  const SetInfo& info = set_info(stimulus.set);
  RandomStream random(RandomStream(options.seed, options.purpose, index).bits(), info.name,
                      stimulus.number);
  try {
    return info.is_binary ? lay_out_apart(stimulus, options, random)
                          : lay_out_shapes(stimulus, random);
  } catch (const InputError& error) {
    refuse_for(stimulus.set, error.problem().cause, "Ask for fewer objects, or for another size.");
  }
}

/// In lanes that the compiler can vectorize, and in a fixed order.
double summed(std::span<const float> values) {
  std::array<double, 8> lanes = {};
  for (; values.size() >= lanes.size(); values = values.subspan(lanes.size())) {
    for (std::size_t k = 0; k < lanes.size(); ++k) lanes[k] += values[k];
  }
  return std::accumulate(values.begin(), values.end(),
                         std::accumulate(lanes.begin(), lanes.end(), 0.0));
}

}  // namespace

std::size_t image_side(Set set, const ImageOptions& options) {
  const SetInfo& info = set_info(set);
  if (options.side == 0 || options.side == info.side) return info.side;
  if (info.is_binary) refuse_for(set, "its images are always 28 pixels wide");
  if (options.side < 8 || options.side > 1024) {
    refuse_for(set, "an image is from 8 to 1,024 pixels wide, not " + std::to_string(options.side));
  }
  return options.side;
}

void render_image(const Stimulus& stimulus, const ImageOptions& options, std::uint64_t index,
                  float* pixels, ImageCues* cues) {
  check_stimulus(stimulus);
  const std::size_t side = image_side(stimulus.set, options);
  if (pixels == nullptr && cues == nullptr) return;
  if (pixels == nullptr) {
    thread_local std::vector<float> unseen;
    unseen.resize(side * side);
    pixels = unseen.data();
  }
  const Layout layout = lay_out(stimulus, options, index);
  paint(layout, static_cast<int>(set_info(stimulus.set).side), static_cast<int>(side), pixels);
  const std::span image(pixels, side * side);
  if (stimulus.overrides.inverted) {
    for (float& value : image) value = 1 - value;
  }
  if (cues != nullptr) {
    *cues = measure_runs(layout.runs, stimulus);
    cues->intensity = summed(image);
  }
}

void render_batch(const std::vector<Stimulus>& stimuli, const ImageOptions& options,
                  std::uint64_t first_index, float* pixels, ImageCues* cues) {
  if (stimuli.empty()) return;
  const std::size_t side = image_side(stimuli[0].set, options);
  for (const Stimulus& stimulus : stimuli) {
    check_stimulus(stimulus);
    if (image_side(stimulus.set, options) != side && pixels != nullptr) {
      refuse_for(
          stimulus.set,
          "its images differ in size from those of " + std::string(set_info(stimuli[0].set).name),
          "Draw the sets apart, or at one given side.");
    }
  }
  // An image can take less time than handing out a task.
  constexpr std::size_t per_task = 16;
  const std::size_t count = stimuli.size();
  const auto render_some = [&](std::size_t task, unsigned) {
    for (std::size_t k = task * per_task; k < std::min(count, (task + 1) * per_task); ++k) {
      render_image(stimuli[k], options, first_index + k,
                   pixels != nullptr ? pixels + k * side * side : nullptr,
                   cues != nullptr ? cues + k : nullptr);
    }
  };
  const Progress in_images = [&](std::size_t done, std::size_t) {
    return options.progress(std::min(count, done * per_task), count);
  };
  parallel_for((count + per_task - 1) / per_task, options.threads, render_some,
               options.progress ? in_images : Progress());
}

}  // namespace numerus::stimuli
