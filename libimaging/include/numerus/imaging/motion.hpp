#pragma once

#include <filesystem>
#include <string_view>

#include <armadillo>

namespace numerus::imaging {

/// `automatic` goes by the file's name, since the numbers alone cannot tell the formats apart.
enum class MotionFormat { automatic, fsl, spm, afni, hcp, fmriprep };

/// Reads head motion as volumes x 6: shifts along x, y and z in mm, then rotations about them in
/// radians. HCP's files give 12 columns: those, then their backward differences.
[[nodiscard]] arma::mat read_motion(const std::filesystem::path& file,
                                    MotionFormat format = MotionFormat::automatic);

/// Framewise displacement (Power et al. 2012): the sum of absolute changes, with rotations as arcs
/// on a 50 mm sphere. NaN for the first volume.
[[nodiscard]] arma::vec power_fd(const arma::mat& motion);

/// The RMS movement since the previous volume (Jenkinson 1999) within an 80 mm sphere about the
/// center of rotation. NaN for the first volume.
[[nodiscard]] arma::vec relative_rms(const arma::mat& motion);

enum class MotionMeasure { power_fd, relative_rms };

/// "Power FD" or "relative RMS".
[[nodiscard]] std::string_view measure_name(MotionMeasure measure);

struct MotionLimit {
  double mm = 0;
  MotionMeasure measure = MotionMeasure::power_fd;
};

}  // namespace numerus::imaging
