// The steps of a run's fit.
#pragma once

#include <optional>
#include <vector>

#include "numerus/preprocess/anatomy.hpp"
#include "numerus/preprocess/run.hpp"
#include "preprocess/aligner.hpp"
#include "preprocess/geometry.hpp"
#include "preprocess/series.hpp"

namespace numerus::preprocess {

struct Realignment {
  Volume reference;
  std::vector<Alignment> volumes;  ///< Each is the moving image, and the reference the fixed one.
};

/// Fits the rigid motion of every volume against the median of some steady ones. The middle steady
/// volume must show a head.
[[nodiscard]] Realignment realign(const Series& series, std::size_t unsteady, unsigned threads);

/// As RunFit::motion.
[[nodiscard]] arma::mat motion_parameters(const std::vector<arma::mat44>& volume_from_reference,
                                          const Point& center);

/// Up to `count` steady volumes, evenly spread.
[[nodiscard]] std::vector<std::size_t> spread_volumes(std::size_t volumes, std::size_t unsteady,
                                                      std::size_t count);

/// A rigid move about `center`: three shifts in mm, then three turns in degrees, which move the
/// cortex about as far.
[[nodiscard]] arma::mat44 rigid_move(const std::vector<double>& parameters, const Point& center);

/// Refines a fit so that the EPI's contrast across the edge of the white matter is greatest (Greve
/// and Fischl 2009). Nothing if the EPI shows too little of that edge, or no contrast across it.
[[nodiscard]] std::optional<arma::mat44> fit_boundary(const Volume& epi, const Mask& signal,
                                                      const Anatomy& anatomy,
                                                      const arma::mat44& epi_from_t1);

struct Coregistration {
  arma::mat44 epi_from_t1;
  double score = 0;  ///< As RunScores::coregistration.
  bool boundary_based = false;
  double mirrored_score = 0;  ///< Of the best fit with left and right swapped.
};

/// Fits an EPI volume that is free of bias to the T1's brain: rigidly by mutual information, then
/// on the edge of the white matter. `signal` marks the EPI's head.
[[nodiscard]] Coregistration coregister(const Volume& epi, const Mask& signal,
                                        const Anatomy& anatomy, unsigned threads);

/// The run on any grid, sampled at the voxels of `mask` and 0 elsewhere.
[[nodiscard]] imaging::FrameSource resampled_frames(const RunFit& fit, const Grid& grid,
                                                    const Mask& mask,
                                                    const Transform& reference_from_grid,
                                                    unsigned threads);

/// Fills in the confounds and the carpet of a run whose motion and coregistration are known. As in
/// fMRIPrep, signals come from the realigned run on its own grid, where `brain` lies. A tissue that
/// the run does not cover gets no columns, and a note.
void measure_confounds(const Anatomy& anatomy, const Mask& brain, unsigned threads, RunFit& fit);

}  // namespace numerus::preprocess
