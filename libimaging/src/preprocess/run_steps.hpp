// The steps of a run's fit.
#pragma once

#include <optional>
#include <vector>

#include "numerus/preprocess/anatomy.hpp"
#include "numerus/preprocess/run.hpp"
#include "preprocess/aligner.hpp"
#include "preprocess/distortion_steps.hpp"
#include "preprocess/geometry.hpp"
#include "preprocess/series.hpp"

namespace numerus::preprocess {

struct Realignment {
  Volume reference;
  std::vector<Alignment> volumes;  ///< Each is the moving image, and the reference the fixed one.
};

/// The middle one of the steady volumes. Throws InputError if it shows no head.
[[nodiscard]] Volume middle_volume(const Series& series, std::size_t unsteady,
                                   const std::filesystem::path& file);

/// The median of some steady volumes, each aligned to the middle one, which must show a head.
[[nodiscard]] Volume median_reference(const Series& series, std::size_t unsteady, unsigned threads);

/// Fits the rigid motion of every volume against that median.
[[nodiscard]] Realignment realign(const Series& series, std::size_t unsteady, unsigned threads);

/// As RunFit::motion.
[[nodiscard]] arma::mat motion_parameters(const std::vector<arma::mat44>& volume_from_reference,
                                          const Point& center);

/// Up to `count` steady volumes, evenly spread.
[[nodiscard]] std::vector<std::size_t> spread_volumes(std::size_t volumes, std::size_t unsteady,
                                                      std::size_t count);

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

/// Fits scans that are free of bias to a T1's brain. `signal` marks a scan's head.
class Coregistrar {
 public:
  /// `anatomy` must outlive this.
  Coregistrar(const Anatomy& anatomy, unsigned threads);

  /// From any pose: rigidly by mutual information, then as finish().
  [[nodiscard]] Coregistration search(const Volume& epi, const Mask& signal) const;
  /// By mutual information, from a pose that is within about 15 mm.
  [[nodiscard]] arma::mat44 refine(const Volume& scan, const Mask& signal,
                                   const arma::mat44& scan_from_t1) const;
  /// Tries the edge of the white matter, and scores the fit.
  [[nodiscard]] Coregistration finish(const Volume& epi, const Mask& signal,
                                      const arma::mat44& epi_from_t1) const;
  /// The share of brain in each voxel of a grid.
  [[nodiscard]] Volume brain_on(const Grid& grid, const arma::mat44& grid_from_t1) const {
    return resample(brain_, grid, {{inverse(grid_from_t1)}});
  }

 private:
  /// How well the T1's detail, with that of its gray matter, predicts the EPI's, whichever tissue
  /// is brightest there. No search has this as its aim, so a wrong pose scores near 0. It leaves
  /// out the brain's outline, which any two heads share.
  [[nodiscard]] double score(const Volume& epi, const Mask& signal,
                             const arma::mat44& epi_from_t1) const;

  const Anatomy& anatomy_;
  unsigned threads_;
  Volume t1_, gray_, brain_, inner_brain_;
  Point center_{};
};

/// Registers the reference to the T1, corrects it by any field map that improves that fit, and
/// returns the brain with signal on the reference's grid. Throws Misfit.
[[nodiscard]] Mask place_in_t1(const std::filesystem::path& bold, const Anatomy& anatomy,
                               const std::optional<FieldMap>& field_map, const RunOptions& options,
                               RunFit& fit);

/// Fits T2* to the realigned echoes, weighs them by it (Posse et al. 1999), and makes their sum the
/// reference.
void weigh_echoes(unsigned threads, RunFit& fit);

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
