#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <armadillo>

#include "numerus/core/progress.hpp"
#include "numerus/imaging/atlas.hpp"
#include "numerus/imaging/motion.hpp"
#include "numerus/imaging/parcels.hpp"
#include "numerus/imaging/strategy.hpp"

namespace numerus::imaging {

/// Where a tissue's mean signal comes from: the first of these that is set, or else the table.
struct TissueFiles {
  std::filesystem::path signal;  ///< One number a volume, such as HCP's `<run>_WM.txt`.
  std::filesystem::path mask;    ///< Binary or a probability map, on any grid in the scan's space.
  /// If not empty, `mask` is a segmentation, and these ranges of labels (ends included) are the
  /// tissue.
  std::vector<std::pair<long, long>> labels;
};

/// What is known of one run. Only `scan` is required. A CIFTI scan takes no masks.
struct RunFiles {
  std::filesystem::path scan;
  std::filesystem::path mask;
  std::filesystem::path confounds;  ///< A table with a row per volume, such as fMRIPrep's.
  std::filesystem::path motion;     ///< Takes the place of the table's motion columns.
  MotionFormat motion_format = MotionFormat::automatic;
  std::filesystem::path relative_rms;  ///< HCP's Movement_RelativeRMS.txt.
  TissueFiles white_matter;
  TissueFiles csf;
  std::optional<double> sidecar_tr_seconds;
  std::string space;  ///< Empty if unknown.
  /// Every volume of a raw `scan`, resampled into `space`, in place of the file's own.
  std::optional<FrameSource> resampled;
};

enum class Connectivity {
  pearson,
  partial,  ///< From the Ledoit-Wolf shrunk correlation matrix.
};

/// What is left unset comes from the strategy.
struct ConnectomeOptions {
  std::string strategy;  ///< See strategies(). Empty for none.
  /// Further regressors by name, or {"all"} for every column of the confounds table.
  std::vector<std::string> confounds;
  std::optional<Band> band;
  std::optional<double> fwhm_mm;
  /// First volumes to drop. With a strategy, the default is those that fMRIPrep marks as not
  /// steady.
  std::optional<std::size_t> drop_volumes;

  std::optional<double> tr_seconds;
  bool force_tr = false;  ///< Takes `tr_seconds` even against the sidecar and the header.

  /// A node with signal in a smaller share of its voxels is undefined.
  double min_coverage = 0.5;
  std::optional<MotionLimit> censor_above;     ///< Censors each frame that moved more.
  std::optional<MotionLimit> max_mean_motion;  ///< Excludes the run.
  double min_minutes = 0;                      ///< Excludes a run with less time after censoring.
  Connectivity connectivity = Connectivity::pearson;

  /// Zero uses every core; a run gains little from more than two. The result is the same for any.
  unsigned threads = 0;
  Progress progress;
};

/// The values that a run really used.
struct RunSettings {
  double tr_seconds = 0;
  std::string tr_source;  ///< "option", "sidecar" or "header".
  std::size_t volumes = 0;
  std::size_t dropped_volumes = 0;
  Band band;
  double fwhm_mm = 0;
  std::vector<std::string> regressors;
};

/// A frame is a volume that was not dropped. Each trace has a value per frame, NaN where there is
/// no earlier one to compare with.
struct RunQuality {
  arma::mat motion;        ///< Frames x 6, as read_motion gives. Empty if unknown.
  arma::vec power_fd;      ///< mm. Empty if unknown.
  arma::vec relative_rms;  ///< mm. Empty if unknown.
  arma::vec dvars;         ///< The RMS change of the voxels, in the units of the parcel series.
  double mean_fd = arma::datum::nan;
  double mean_relative_rms = arma::datum::nan;
  double mean_dvars = arma::datum::nan;

  arma::uvec kept_frames;  ///< Those not censored, counted from 0.
  double minutes = 0;      ///< Of kept frames.
  std::size_t degrees_of_freedom = 0;
  arma::vec coverage;               ///< For each node, the share of its voxels that has signal.
  std::size_t undefined_nodes = 0;  ///< Those whose series is NaN.
};

struct RunResult {
  RunSettings settings;
  RunQuality quality;
  /// Why the run is excluded, as a clause that names the measure and the limit; empty if it is
  /// not. An excluded run has no `series` and no `connectome`.
  std::string exclusion;

  arma::mat raw_series;  ///< Frames x nodes, scaled to a grand mean of 10,000, before denoising.
  arma::mat series;      ///< Kept frames x nodes, denoised.
  arma::mat connectome;  ///< Nodes x nodes: Fisher z, with a diagonal of 0 and NaN where undefined.
  std::vector<std::string> notes;  ///< What was assumed, filled in or left out, as sentences.
};

/// Fewer than this make correlations meaningless.
inline constexpr std::size_t min_degrees_of_freedom = 10;

/// Throws InputError for options that no run could use, so that a cohort fails before it starts.
void check_options(const ConnectomeOptions& options);

/// Throws what run_connectome() would for the header, the TR, the confounds and the degrees of
/// freedom. Reads no volume. A raw run has no confounds yet.
void check_run(const RunFiles& files, const ConnectomeOptions& options, bool is_raw = false);

/// Streams a run once and makes its connectome. Safe to call from several threads at once.
///
/// Throws InputError for bad input: a damaged scan, confounds of the wrong length, an unknown TR,
/// an atlas in another space or off the brain, too few degrees of freedom even without censoring.
[[nodiscard]] RunResult run_connectome(const RunFiles& files, const Atlas& atlas,
                                       const ConnectomeOptions& options = {});

/// Volumes x nodes: the mean of each node's finite voxels within the mask, in the image's own
/// units. It takes a single volume too. Of the options, it uses the smoothing and the least
/// coverage.
[[nodiscard]] arma::mat parcel_means(const RunFiles& files, const Atlas& atlas,
                                     const ConnectomeOptions& options);

/// An upper estimate, from the scan's header, of the bytes that run_connectome needs beside the
/// atlas.
[[nodiscard]] std::size_t estimate_memory(const RunFiles& files, const Atlas& atlas,
                                          const ConnectomeOptions& options = {});

/// The mean Fisher z of a session's runs. Each edge is averaged over the runs that define it.
[[nodiscard]] arma::mat average_connectomes(const std::vector<arma::mat>& connectomes);

}  // namespace numerus::imaging
