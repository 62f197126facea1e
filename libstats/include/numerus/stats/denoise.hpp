#pragma once

#include <limits>

#include <armadillo>

namespace numerus::stats {

struct DenoiseOptions {
  double step_seconds = 1;  ///< The time between frames.
  /// The frequencies to keep, ends included.
  double low_hz = 0;
  double high_hz = std::numeric_limits<double>::infinity();
  /// The frames to fit and return, counted from 0 and rising. Empty is all.
  arma::uvec kept_frames;
  bool keeps_trend = false;
};

struct DenoiseResult {
  /// Kept frames x series. A series that is not finite, or is explained in full, is NaN.
  arma::mat residuals;
  /// The kept frames less the rank of all that was removed.
  arma::uword degrees_of_freedom = 0;
};

/// The frequencies that the band keeps, as whole cycles in `frames` frames.
[[nodiscard]] arma::uvec passed_cycles(arma::uword frames, const DenoiseOptions& options);

/// Removes the mean, the linear trend, the frequencies outside the band and `confounds` (frames x
/// regressors, or empty) from `series` (frames x series) in one projection, so that no step brings
/// back what another took out (Lindquist et al. 2019). Frames that are not kept have no effect.
///
/// Throws InputError if the sizes differ, or a confound is not finite in a kept frame.
[[nodiscard]] DenoiseResult denoise(const arma::mat& series, const arma::mat& confounds,
                                    const DenoiseOptions& options = {});

/// The slow cosines that a high-pass at `cutoff_seconds` removes: frames x cosines, with no
/// constant.
[[nodiscard]] arma::mat cosine_drift(arma::uword frames, double step_seconds,
                                     double cutoff_seconds);

/// The first `count` principal components in time (frames x count) of `series` (series x frames),
/// after each series has lost its mean and `removed` (frames x regressors) and been standardized.
/// Fewer are returned if the series span fewer.
[[nodiscard]] arma::mat principal_series(const arma::fmat& series, const arma::mat& removed,
                                         arma::uword count);

}  // namespace numerus::stats
