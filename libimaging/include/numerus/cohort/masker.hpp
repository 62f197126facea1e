// Parcel series as nilearn's NiftiLabelsMasker defines them, under its names.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/cohort/options.hpp"

namespace numerus::cohort {

enum class Standardize { none, zscore_sample, zscore, percent_change };

struct MaskerOptions {
  /// A run, or single volumes, which are the frames of one.
  std::vector<std::filesystem::path> images;
  std::string confounds;  ///< A source for tables::read_array(), with a row for each frame.
  std::vector<arma::uword> kept_frames;  ///< Counted from 0. Empty is all.

  FmriOptions fmri;  ///< For the atlas, the smoothing, the TR and the threads.
  std::filesystem::path mask;
  Standardize standardize = Standardize::none;
  bool detrend = false;
  std::optional<double> low_pass_hz, high_pass_hz;
};

void declare(OptionSet& set, MaskerOptions& options);

/// Kept frames x nodes, with NaN for a node that has no voxel. The trend, the confounds and the
/// frequencies outside the band go in one projection.
[[nodiscard]] arma::mat masked_series(const MaskerOptions& options);

}  // namespace numerus::cohort
