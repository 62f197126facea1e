#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "numerus/preprocess/anatomy.hpp"
#include "numerus/preprocess/distortion.hpp"

namespace numerus::preprocess {

struct RunOptions {
  /// First volumes to leave out of every result.
  std::size_t drop_volumes = 0;
  /// How many of the rest are not yet in a steady state. They stay in the results, marked, and
  /// have no part in the reference. Unless set, they are found by their brightness.
  std::optional<std::size_t> unsteady_volumes;
  /// As in imaging::ConnectomeOptions.
  std::optional<double> tr_seconds;
  bool force_tr = false;
  bool slice_timing = true;  ///< If the sidecar gives the slices' times.
  unsigned threads = 0;      ///< Zero uses every core. The result is the same for any count.
  Progress progress;

  /// Each needs EchoTime in its sidecar, as does the run's own file.
  std::vector<std::filesystem::path> other_echoes;
  std::filesystem::path sbref;  ///< A single-band scan, to be the reference.
  /// The images of one field map, of any kind in BIDS and with its suffixes.
  std::vector<std::filesystem::path> field_map;
  bool accept_fit = false;  ///< Goes on though the fit to the T1 scores too low.
};

struct RunScores {
  /// The lowest correlation of a steady, realigned volume with the reference.
  double motion = 0;
  /// The multiple correlation of the reference's fine detail with the T1's and its gray matter's.
  double coregistration = 0;
  double mirrored = 0;  ///< The same for the best fit with left and right swapped.
  /// The share of the subject's brain in which the run has signal.
  double coverage = 0;
};

/// Columns with fMRIPrep's names, and a row for each volume.
struct ConfoundTable {
  std::vector<std::string> names;
  arma::mat values;

  /// Throws std::out_of_range if there is no such column.
  [[nodiscard]] arma::vec column(const std::string& name) const {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw std::out_of_range("there is no confound " + name);
    return values.col(found - names.begin());
  }
};

/// The reference on the T1, without and with a field map's correction.
struct FieldTrial {
  struct Side {
    Volume reference;
    arma::mat44 reference_from_t1;
    double score = 0;  ///< As RunScores::coregistration.
  };
  std::string kind;  ///< Such as "a phase difference".
  Side before, after;
  double large_shift_mm = 0;  ///< As in Distortion, within the brain.
};

class Series;

struct RunFit {
  double tr_seconds = 0;
  std::size_t dropped_volumes = 0;
  std::size_t unsteady_volumes = 0;
  /// The time within a volume to which all slices were shifted, if they were.
  std::optional<double> slice_time_seconds;
  bool boundary_based = false;  ///< Whether the fit on the white matter's edge was kept.

  bool used_sbref = false;
  std::string accepted_fault;  ///< The limit that the fit missed, as a clause, if it was accepted.

  /// On the run's own grid, after any correction of distortion: the median of realigned volumes,
  /// the combined echoes, or the SBRef.
  Volume reference;
  std::optional<FieldTrial> field_trial;
  Distortion distortion;  ///< On the reference's grid. Empty unless the field improved the fit.

  /// These three are empty for a single echo. The volumes are not corrected for distortion.
  std::vector<double> echo_seconds;
  std::vector<Volume> echo_weights;
  Volume t2star;  ///< In seconds.

  std::vector<arma::mat44> volume_from_reference;
  arma::mat44 reference_from_t1;
  Transform reference_from_template;

  /// Volumes x 6: the head's shifts along x, y and z (RAS, mm), then its right-handed rotations
  /// about those axes through its center (radians).
  arma::mat motion;
  ConfoundTable confounds;
  arma::mat carpet;  ///< Volumes x some 1,000 brain voxels, each less its first value.

  Volume reference_in_template;
  Mask brain;  ///< On the template's grid: the subject's brain, where the run has signal.
  RunScores scores;
  std::vector<std::string> notes;
  std::vector<std::shared_ptr<const Series>> echoes;  ///< The run's volumes, as stored.
};

/// Throws what fit_run would for the headers and sidecars of the echoes, SBRef and field map.
void check_run(const std::filesystem::path& bold, const RunOptions& options);

/// Realigns a raw BOLD run, registers it to the subject's T1, and measures its confounds.
///
/// Throws InputError if the file or its sidecar is unusable, or a registration fails. If that
/// is the one to the T1, the error is a Misfit.
[[nodiscard]] RunFit fit_run(const std::filesystem::path& bold, const Anatomy& anatomy,
                             const Grid& template_grid, const RunOptions& options = {});

enum class Extent { brain, field_of_view };

/// The run on the template's grid, as float32 frames that are 0 beyond `extent`. Each value is one
/// cubic B-spline sample of the scan, through motion, distortion, coregistration and warp at once.
[[nodiscard]] imaging::FrameSource frames_in_template(const RunFit& fit, Extent extent,
                                                      unsigned threads = 0);

/// An upper estimate, from the scan's header, of the bytes that fit_run and its frames need.
[[nodiscard]] std::size_t run_memory_bytes(const std::filesystem::path& bold,
                                           const Grid& template_grid, std::size_t echoes = 1);

}  // namespace numerus::preprocess
