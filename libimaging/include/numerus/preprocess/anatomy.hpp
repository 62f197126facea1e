#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "numerus/core/progress.hpp"
#include "numerus/preprocess/volume.hpp"

namespace numerus::preprocess {

/// Rises when the results change, so that stored ones are not mixed with new ones.
inline constexpr int method_version = 2;

/// A T1-weighted average head, or brain, with its brain mask.
struct Template {
  Volume image;
  Mask brain;
};

/// Throws InputError unless the mask marks a brain of human size in the image.
[[nodiscard]] Template load_template(const std::filesystem::path& image,
                                     const std::filesystem::path& brain_mask);

/// The labels of BIDS and fMRIPrep. Outside the brain the label is 0.
enum class TissueLabel { gray = 1, white = 2, csf = 3 };

/// What a BOLD run needs of the subject's T1.
struct Anatomy {
  /// Free of bias, at about 1 mm, cropped around the brain, with white matter at 1,000.
  Volume t1;
  Volume tissues;  ///< A TissueLabel for each voxel of `t1`.
  Transform t1_from_template;

  [[nodiscard]] Volume mask_of(TissueLabel label) const;
  [[nodiscard]] Volume brain_mask() const;
};

struct AnatomyScores {
  /// The correlation of T1 and template after the affine step, with local contrast evened out.
  double affine = 0;
  /// The correlation of their fine detail inside the brain, after the warp.
  double warp = 0;
  /// The same, in the region of the brain where it is lowest.
  double region = 0;
  /// How much of the T1 fills the region of the template that the warp fills most thinly, as a
  /// share of what fills a typical one.
  double shape = 0;
  /// The gap between gray and white matter, in SDs of the noise within a class.
  double tissue_contrast = 0;
  double least_jacobian = 0;
  double brain_ml = 0;
};

struct AnatomyFit {
  Anatomy anatomy;
  Transform template_from_t1;
  arma::mat44 t1_from_template_affine;  ///< The last step of `anatomy.t1_from_template`.
  Volume t1_in_template;
  /// On the template's grid: how the warp scales volume, without the affine. Always positive.
  Volume jacobian;
  AnatomyScores scores;
  std::vector<std::string> notes;
  bool skull_stripped = false;  ///< As the T1 came.
  std::size_t scans_averaged = 1;
  double lesion_ml = 0;
  std::string accepted_fault;  ///< The limit that the fit missed, as a clause, if it was accepted.
};

struct AnatomyOptions {
  unsigned threads = 0;  ///< Zero uses every core. The result is the same for any count.
  Progress progress;

  std::vector<std::filesystem::path> repeats;  ///< Further T1 scans, to average with the first.
  /// Marks what takes no part in the fit, in the first T1's space. It counts as gray matter.
  std::filesystem::path lesion_mask;
  bool accept_fit = false;  ///< Goes on though a score misses its limit.
};

/// Corrects a T1 scan's bias, registers it to the template, and finds its brain and tissues. The
/// scan may have any pose, a neck, or no skull.
///
/// Throws InputError if the file is no usable volume, and its subclass Misfit if the fit fails.
[[nodiscard]] AnatomyFit fit_anatomy(const std::filesystem::path& t1, const Template& target,
                                     const AnatomyOptions& options = {});

/// Registers one template to another, brain to brain. The result takes a point of `fixed` to its
/// place in `moving`. Throws InputError if they do not come to match.
[[nodiscard]] Transform fit_templates(const Template& moving, const Template& fixed,
                                      unsigned threads = 0);

/// An upper estimate of the bytes that fit_anatomy needs for a head of any resolution.
inline constexpr std::size_t anatomy_memory_bytes = std::size_t{600} << 20;

}  // namespace numerus::preprocess
