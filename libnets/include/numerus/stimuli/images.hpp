#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "numerus/core/progress.hpp"
#include "numerus/core/random.hpp"
#include "numerus/stimuli/sets.hpp"

// An image is side x side floats from 0 to 1, row after row.
//
//     const auto design = balanced_design({Set::standard}, {0, 1, 2, 3}, 100);
//     arma::fmat images(96 * 96, design.size(), arma::fill::none);
//     render_batch(design, {.purpose = "training", .side = 96}, 0, images.memptr());
namespace numerus::stimuli {

/// What an observer could use in place of number, measured on pixels. The first four are taken
/// from the objects' pixels at full size, so they are the same for any side, intensity or
/// inversion, and 0 for an empty image.
struct ImageCues {
  double area = 0;  ///< The count of object pixels.
  /// For binary sets, the pixel edges between object and background. For the others, whose
  /// outlines are curved, Crofton's estimate from four directions.
  double perimeter = 0;
  double hull = 0;       ///< The count of pixels in the filled convex hull.
  double density = 0;    ///< Objects per pixel of the hull.
  double intensity = 0;  ///< The sum of the image's values, as drawn.
};

/// An image's random stream is keyed by seed, purpose, index, set and number. Images that differ
/// in any of these are independent.
struct ImageOptions {
  std::uint64_t seed = default_seed;
  /// Such as "training", "validation" or "test". Two purposes never share a stream. In the binary
  /// sets, each seed reserves a quarter of all possible images for "test", and no other gets one.
  std::string purpose = "stimuli";
  /// Zero is the set's full size. Any other side, from 8 to 1024, gives the same layout with soft
  /// edges: each pixel is the mean of the part of the full-size image that it covers.
  std::size_t side = 0;
  /// Zero uses every core. The images are the same for any count.
  unsigned threads = 0;
  /// Counts the images of a batch.
  Progress progress = {};
};

/// The side that `set` is drawn at under these options.
[[nodiscard]] std::size_t image_side(Set set, const ImageOptions& options);

/// Draws the image with this index on the calling thread, overwriting all of `pixels`. Either
/// pointer may be null: without `cues` nothing is measured.
///
/// Throws InputError if the number, an override or the side is not one that the set allows, or the
/// objects do not fit. It never overlaps or drops an object, and gives up within a second.
void render_image(const Stimulus& stimulus, const ImageOptions& options, std::uint64_t index,
                  float* pixels, ImageCues* cues = nullptr);

/// render_image() for each of `stimuli` in parallel: the k-th has the index `first_index` + k.
/// `pixels` has room for pixels x images, and `cues` for one per image. Either may be null.
///
/// Also throws InputError if `pixels` is given and the images differ in size.
void render_batch(const std::vector<Stimulus>& stimuli, const ImageOptions& options,
                  std::uint64_t first_index, float* pixels, ImageCues* cues = nullptr);

}  // namespace numerus::stimuli
