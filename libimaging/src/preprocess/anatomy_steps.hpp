// The steps of a T1's fit.
#pragma once

#include "numerus/preprocess/anatomy.hpp"
#include "numerus/preprocess/volume.hpp"
#include "preprocess/aligner.hpp"

namespace numerus::preprocess {

/// Reads a T1 into cubic voxels of 1 to 2 mm, clears an MP2RAGE's noisy background, and averages it
/// with the repeats that show the same head. Adds to `fit` how it did so.
[[nodiscard]] Volume read_t1(const std::filesystem::path& file,
                             const std::vector<std::filesystem::path>& repeats, unsigned threads,
                             AnatomyFit& fit);

/// The spacing at which a bias field is estimated.
inline constexpr double bias_spacing_mm = 4;

/// The smooth factor that the coil has put on `image`, by N4 (Tustison et al. 2010) within `mask`.
/// Each level halves the mesh, which starts as one cell around the mask. `expected`, such as a
/// template on the image's grid, only sets the field that N4 starts from.
[[nodiscard]] Volume estimate_bias(const Volume& image, const Mask& mask, int levels,
                                   const Volume* expected = nullptr);

/// The same before a mask is known, from all that is brighter than air.
[[nodiscard]] Volume estimate_head_bias(const Volume& image, int levels);

/// `field` may be on any grid.
[[nodiscard]] Volume without_bias(Volume image, const Volume& field, unsigned threads = 1);

struct AffineFit {
  Alignment alignment;    ///< The T1 is the moving image.
  bool stripped = false;  ///< Whether it matched the template's brain better than its head.
};

/// Finds the template's pose in a T1 at 4 mm that is roughly free of bias and not blank.
[[nodiscard]] AffineFit fit_affine(const Volume& t1, const Template& target, unsigned threads);

/// Improves that pose for a T1 at 4 mm whose skull has been removed.
[[nodiscard]] arma::mat44 refit_affine(const Volume& brain, const Template& target,
                                       arma::mat44 brain_from_template);

/// Both fields and the Jacobian lie on one grid around the template's brain, and there is no shift
/// at its faces.
struct WarpFit {
  imaging::DisplacementField forward;  ///< Moves a template point before the affine does.
  imaging::DisplacementField backward;
  Volume jacobian;  ///< Of `forward`; positive everywhere.
};

/// The spacing of the warp's finest level.
[[nodiscard]] double warp_spacing_mm(const Template& target);

/// A T1 without bias, and its affine fit.
struct WarpScan {
  Volume t1;
  arma::mat44 from_template;
  Mask lesion;  ///< On the T1's grid, or empty.
};

/// Deforms the template until it matches a T1 in local correlation, in small composed steps from
/// 8 mm down to `spacing_mm`.
[[nodiscard]] WarpFit fit_warp(const WarpScan& scan, const Template& target, double spacing_mm,
                               unsigned threads);

/// These two say, as a clause, which limit a fit misses, or else nothing. `judged` is the part
/// of the template's brain that counts.
[[nodiscard]] std::string pose_fault(const Alignment& fit, const Volume& t1, const Template& target,
                                     const Mask& judged);
[[nodiscard]] std::string warp_fault(const AnatomyScores& scores);

/// Fills in the scores of the warp, from the T1 in the template's space and the Jacobian.
void score_warp(const Template& target, const Mask& judged, AnatomyFit& fit);

struct Tissues {
  Volume labels;  ///< A TissueLabel, or 0 outside the brain.
  double white_mean = 0;
  double contrast = 0;  ///< As AnatomyScores::tissue_contrast.
};

/// Moves the edge of `guess`, the template's mask on the T1, to the brain's own surface.
[[nodiscard]] Mask extract_brain(const Volume& t1, const Mask& guess);

/// Widens a guess of the brain to any white matter that reaches out of it, with its cortex.
[[nodiscard]] Mask around_white_matter(const Volume& t1, const Mask& guess);

/// Finds three classes in the histogram, then lets neighbors sway each voxel's class.
[[nodiscard]] Tissues classify_tissues(const Volume& t1, const Mask& brain, unsigned threads);

}  // namespace numerus::preprocess
