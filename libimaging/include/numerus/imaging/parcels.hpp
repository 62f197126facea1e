#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include <armadillo>

#include "numerus/imaging/atlas.hpp"
#include "numerus/imaging/nifti.hpp"

namespace numerus::imaging {

/// For each voxel of a grid, 1 inside and 0 outside.
using Mask = std::vector<std::uint8_t>;

/// The frames of a run, from a file or made on the way, such as by resampling.
struct FrameSource {
  Grid grid;
  Encoding encoding;
  std::size_t frames = 0;
  /// Passes each frame's stored values to `visit`, in order. May be called twice.
  std::function<void(const std::function<void(const std::byte* frame)>& visit)> stream;
};

struct ParcelOptions {
  Mask brain;  ///< Empty is every voxel.
  /// Of a Gaussian that averages over the usable voxels alone, cut off at four sigma.
  double fwhm_mm = 0;
  double min_coverage = 0.5;
  std::vector<Mask> tissues;
  bool keep_tissue_voxels = false;    ///< Costs 4 bytes for each such voxel and frame.
  bool keep_constant_voxels = false;  ///< Counts them as usable.
};

/// A voxel is usable if it lies in the brain mask, is finite in every frame, and varies. All but
/// `tissue_voxels` is scaled so that those voxels average 10,000, unless they are already centered.
struct ParcelSignals {
  arma::mat series;        ///< Frames x nodes; NaN for a node that is covered too little.
  arma::vec coverage;      ///< The share of each node that is usable.
  arma::vec global;        ///< The mean of the usable voxels.
  arma::vec dvars;         ///< Their RMS change since the previous frame; NaN for the first.
  arma::mat tissue_means;  ///< Frames x tissues, not smoothed; NaN for an empty one.
  std::vector<arma::fmat> tissue_voxels;  ///< Voxels x frames, less the first frame.
  bool scaled = false;
  double scale = 1;     ///< What they were multiplied by.
  unsigned passes = 1;  ///< How often the frames were streamed.
};

/// Averages each node's usable voxels, holding only a few frames at a time. Smoothing and
/// averaging are folded into one sparse matrix. The frames are streamed again if a voxel stops
/// being finite or, with smoothing, if one near a node starts to vary only after the first frames.
[[nodiscard]] ParcelSignals extract_parcels(const FrameSource& source, const PlacedAtlas& atlas,
                                            const ParcelOptions& options = {});

}  // namespace numerus::imaging
