#include "numerus/imaging/motion.hpp"

#include <cmath>
#include <numbers>
#include <string>

#include <fmt/format.h>

#include "imaging/confounds.hpp"
#include "imaging/refuse.hpp"
#include "numerus/tables/array.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::imaging {
namespace {

namespace fs = std::filesystem;

constexpr double radians_per_degree = std::numbers::pi / 180;
constexpr const char* format_remedy = "Name the format: [[motion_format]] fsl, spm, afni or hcp.";

MotionFormat format_by_name(const fs::path& file) {
  std::string name = tables::lower_case(file.filename().string());
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  if (name.ends_with(".par")) return MotionFormat::fsl;
  if (name.ends_with(".1d")) return MotionFormat::afni;
  if (name.starts_with("rp_")) return MotionFormat::spm;
  if (has("movement_regressors")) return MotionFormat::hcp;
  if (has("mcflirt") || name.starts_with("fsl_") || has("_fsl.")) return MotionFormat::fsl;
  return MotionFormat::automatic;
}

/// From roll, pitch, yaw, dS, dL and dP. AFNI's x and y point left and back.
arma::mat from_afni(arma::mat values, const fs::path& file) {
  // `3dvolreg -dfile` adds the volume's number before them, and two costs after.
  if (values.n_cols == 9) values = values.cols(1, 6).eval();
  if (file.filename().string().find("deriv") != std::string::npos) {
    refuse(file, "by its name it holds differences between volumes, not positions",
           "Pass the file that 3dvolreg wrote, such as dfile.r01.1D.");
  }
  arma::mat motion = values.cols(arma::uvec{4, 5, 3, 1, 2, 0});
  motion.each_row() %= arma::rowvec{-1, -1, 1, -1, -1, 1};
  motion.cols(3, 5) *= radians_per_degree;
  return motion;
}

void check_columns(const arma::mat& values, MotionFormat format, const fs::path& file) {
  const arma::uword columns = values.n_cols;
  if (format == MotionFormat::afni && columns == 12) {
    refuse(file, "its 12 columns are affine matrices, not the 6 motion parameters",
           "Pass the file that '3dvolreg -1Dfile' wrote.");
  }
  const bool may_be_hcp = format == MotionFormat::hcp || format == MotionFormat::automatic;
  if (columns != 6 && !(may_be_hcp && columns == 12) &&
      !(format == MotionFormat::afni && columns == 9)) {
    refuse(file, fmt::format("motion has 6 parameters, but the file has {} column{}", columns,
                             columns == 1 ? "" : "s"));
  }
  if (format == MotionFormat::automatic) {
    refuse(file, "its name does not say which program wrote it, and their columns and units differ",
           format_remedy);
  }
}

arma::mat read_plain(const fs::path& file, MotionFormat format) {
  arma::mat values = expecting_numbers([&] { return tables::read_array(file.string()).values; });
  check_columns(values, format, file);
  if (format == MotionFormat::fsl) return arma::shift(values, 3, 1);
  if (format == MotionFormat::afni) return from_afni(values, file);
  for (arma::uword first = 3; format == MotionFormat::hcp && first < values.n_cols; first += 6) {
    values.cols(first, first + 2) *= radians_per_degree;
  }
  return values;
}

arma::mat44 rigid_matrix(const arma::rowvec& parameters) {
  arma::mat44 matrix(arma::fill::eye);
  for (arma::uword axis = 0; axis < 3; ++axis) {
    const arma::uword a = (axis + 1) % 3;
    const arma::uword b = (axis + 2) % 3;
    arma::mat44 turn(arma::fill::eye);
    turn(a, a) = turn(b, b) = std::cos(parameters[3 + axis]);
    turn(a, b) = std::sin(parameters[3 + axis]);
    turn(b, a) = -turn(a, b);
    matrix *= turn;
  }
  matrix.col(3).head(3) = parameters.head(3).t();
  return matrix;
}

}  // namespace

arma::mat read_motion(const fs::path& file, MotionFormat format) {
  // A header that names the parameters outranks the file's name.
  if (format == MotionFormat::automatic || format == MotionFormat::fmriprep) {
    if (arma::mat named = motion_columns(tables::read_table(file.string())); !named.empty()) {
      return named;
    }
    if (format == MotionFormat::fmriprep) refuse(file, "it lacks the columns trans_x to rot_z");
    format = format_by_name(file);
  }
  const arma::mat motion = read_plain(file, format);
  if (!motion.is_finite()) {
    const arma::uword row = arma::find_nonfinite(motion.t()).eval()[0] / motion.n_cols;
    refuse(file, fmt::format("a motion parameter of volume {} is missing", row + 1));
  }
  // No head turns this far in a coil, so these are degrees or millimeters.
  constexpr double most_radians = 0.6;
  const double largest = arma::abs(motion.cols(3, 5)).max();
  if (largest > most_radians) {
    refuse(file,
           fmt::format("read in this format, the head turns by {:.0f} degrees",
                       largest / radians_per_degree),
           format_remedy);
  }
  return motion;
}

arma::vec power_fd(const arma::mat& motion) {
  constexpr double radius_mm = 50;
  arma::vec fd(motion.n_rows, arma::fill::value(arma::datum::nan));
  for (arma::uword volume = 1; volume < motion.n_rows; ++volume) {
    const arma::rowvec change = arma::abs(motion.row(volume) - motion.row(volume - 1));
    fd[volume] = arma::accu(change.cols(0, 2)) + radius_mm * arma::accu(change.cols(3, 5));
  }
  return fd;
}

arma::vec relative_rms(const arma::mat& motion) {
  constexpr double radius_mm = 80;
  arma::vec rms(motion.n_rows, arma::fill::value(arma::datum::nan));
  for (arma::uword volume = 1; volume < motion.n_rows; ++volume) {
    const arma::mat44 step =
        rigid_matrix(motion.row(volume)) * arma::inv(rigid_matrix(motion.row(volume - 1)));
    const arma::mat44 squares = arma::square(step - arma::eye(4, 4));
    rms[volume] = std::sqrt(radius_mm * radius_mm / 5 * arma::accu(squares.head_cols(3)) +
                            arma::accu(squares.col(3)));
  }
  return rms;
}

std::string_view measure_name(MotionMeasure measure) {
  return measure == MotionMeasure::power_fd ? "Power FD" : "relative RMS";
}

}  // namespace numerus::imaging
