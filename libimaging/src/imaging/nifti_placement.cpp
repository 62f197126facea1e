#include "imaging/nifti_parts.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include "imaging/mat4.hpp"
#include "imaging/refuse.hpp"
#include "numerus/tables/array.hpp"

#include "imaging/nifti2_header.hpp"

namespace numerus::imaging {
namespace {

namespace fs = std::filesystem;

template <class Raw>
double voxel_size(const Raw& raw, int axis) {
  return raw.pixdim[axis + 1] == 0 ? 1 : std::abs(raw.pixdim[axis + 1]);
}

/// Axes along the world's, the first leftward, with the voxel `origin` (or else the middle) at
/// zero.
template <class Raw>
arma::mat44 plain_affine(const Raw& raw, const Grid& grid, std::optional<Point> origin = {}) {
  arma::mat44 affine(arma::fill::eye);
  for (int axis = 0; axis < 3; ++axis) {
    const double step = (axis == 0 ? -1 : 1) * voxel_size(raw, axis);
    affine(axis, axis) = step;
    affine(axis, 3) =
        -step * (origin ? (*origin)[axis] : (static_cast<double>(grid.shape[axis]) - 1) / 2);
  }
  return affine;
}

/// The standard's method 2, in the double precision that NIfTI-2 stores.
template <class Raw>
arma::mat44 qform_affine(const Raw& raw) {
  arma::vec3 axis = {raw.quatern_b, raw.quatern_c, raw.quatern_d};
  // Near a half turn, the square root would magnify the rounding of the stored parts.
  const double rest = 1 - arma::dot(axis, axis);
  const double real = rest < 1e-7 ? 0 : std::sqrt(rest);
  if (real == 0) axis /= arma::norm(axis);
  const arma::mat33 cross = {
      {0, -axis(2), axis(1)}, {axis(2), 0, -axis(0)}, {-axis(1), axis(0), 0}};
  arma::mat44 affine(arma::fill::eye);
  affine.submat(0, 0, 2, 2) += 2 * (real * cross + cross * cross);
  for (int column = 0; column < 3; ++column) affine.col(column) *= voxel_size(raw, column);
  if (raw.pixdim[0] < 0) affine.col(2) *= -1;
  affine.col(3) = arma::vec4{raw.qoffset_x, raw.qoffset_y, raw.qoffset_z, 1};
  return affine;
}

/// Millimeters in the header's unit of length. Some writers claim another unit for what are
/// millimeters, so it counts only where it gives voxels of a scanner's size, 0.01 to 100 mm.
template <class Raw>
double millimeters_per_unit(const Raw& raw, const Grid& grid) {
  const int unit = XYZT_TO_SPACE(raw.xyzt_units);
  const double factor = unit == NIFTI_UNITS_METER ? 1e3 : unit == NIFTI_UNITS_MICRON ? 1e-3 : 1;
  const double size = factor * std::ranges::max(grid.voxel_size_mm());
  return size >= 0.01 && size < 100 ? factor : 1;
}

/// SPM keeps the affine of an Analyze image, for voxels counted from 1, in a MAT file beside it.
arma::mat44 spm_affine(const fs::path& file) {
  std::map<std::string, arma::mat> variables = read_mat4(file);
  if (variables.empty()) variables["mat"] = tables::read_array(file.string() + ":mat").values;
  const bool has_flip = variables.contains("mat");
  arma::mat affine = variables[has_flip ? "mat" : "M"];
  if (affine.n_rows != 4 || affine.n_cols != 4) refuse(file, "it holds no 4 x 4 affine");
  // SPM99 wrote only M, which leaves out the flip of the first axis.
  if (!has_flip) affine.row(0) *= -1;
  affine.col(3) = arma::sum(affine, 1);
  return affine;
}

}  // namespace

fs::path without_gz(fs::path file) {
  return file.extension() == ".gz" ? file.replace_extension() : file;
}

template <class Raw>
void place_nifti(const Raw& raw, ImageHeader& header) {
  arma::mat44& affine = header.grid.world_from_voxel;
  if (raw.sform_code > 0) {
    header.placement = Placement::sform;
    for (int column = 0; column < 4; ++column) {
      affine(0, column) = raw.srow_x[column];
      affine(1, column) = raw.srow_y[column];
      affine(2, column) = raw.srow_z[column];
    }
    if (raw.qform_code > 0 && arma::det(affine) * arma::det(qform_affine(raw)) < 0) {
      header.notes.push_back(
          fmt::format("The qform and sform of {} disagree on left and right. The sform was used.",
                      header.file.filename().string()));
    }
  } else if (raw.qform_code > 0) {
    header.placement = Placement::qform;
    affine = qform_affine(raw);
  } else {
    affine = plain_affine(raw, header.grid);
  }
  affine.head_rows(3) *= millimeters_per_unit(raw, header.grid);
}

template void place_nifti(const nifti_1_header&, ImageHeader&);
template void place_nifti(const Nifti2Header&, ImageHeader&);

void place_analyze(const nifti_1_header& raw, ImageHeader& header) {
  header.placement = Placement::analyze;
  const fs::path matrix_file = without_gz(header.file).replace_extension(".mat");
  if (fs::exists(matrix_file)) {
    header.grid.world_from_voxel = spm_affine(matrix_file);
    return;
  }
  // SPM's origin lies unaligned in the field `originator`, and counts voxels from 1.
  constexpr std::size_t origin_offset = 253;
  std::array<std::int16_t, 3> stored{};
  std::memcpy(stored.data(), reinterpret_cast<const char*>(&raw) + origin_offset, sizeof stored);
  if (header.encoding.swapped) nifti_swap_2bytes(3, stored.data());
  bool usable = stored != std::array<std::int16_t, 3>{};
  Point origin{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto size = static_cast<int>(header.grid.shape[axis]);
    usable = usable && stored[axis] > -size && stored[axis] < 2 * size;
    origin[axis] = stored[axis] - 1;
  }
  header.grid.world_from_voxel =
      plain_affine(raw, header.grid, usable ? std::optional(origin) : std::nullopt);
  header.notes.push_back(
      fmt::format("{} is in Analyze format, which does not record left and right. As in SPM and "
                  "FSL, its first axis was taken to run from right to left.",
                  header.file.filename().string()));
}

}  // namespace numerus::imaging
