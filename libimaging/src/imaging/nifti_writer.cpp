#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>

#include <fmt/format.h>
#include <nifti1_io.h>

#include "imaging/refuse.hpp"
#include "numerus/imaging/nifti.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::imaging {
namespace {

void set_placement(nifti_1_header& raw, const Grid& grid) {
  ::mat44 matrix{};
  for (int column = 0; column < 4; ++column) {
    for (int row = 0; row < 4; ++row) {
      matrix.m[row][column] = static_cast<float>(grid.world_from_voxel(row, column));
    }
    raw.srow_x[column] = matrix.m[0][column];
    raw.srow_y[column] = matrix.m[1][column];
    raw.srow_z[column] = matrix.m[2][column];
  }
  nifti_mat44_to_quatern(matrix, &raw.quatern_b, &raw.quatern_c, &raw.quatern_d, &raw.qoffset_x,
                         &raw.qoffset_y, &raw.qoffset_z, &raw.pixdim[1], &raw.pixdim[2],
                         &raw.pixdim[3], &raw.pixdim[0]);
  raw.qform_code = raw.sform_code = NIFTI_XFORM_ALIGNED_ANAT;
}

nifti_1_header make_header(const std::filesystem::path& file, const Grid& grid,
                           const NiftiOptions& options) {
  nifti_1_header raw{};
  raw.sizeof_hdr = sizeof raw;
  std::memcpy(raw.magic, "n+1", 4);
  const std::array sizes = {grid.shape[0], grid.shape[1], grid.shape[2], options.volumes};
  std::ranges::fill(raw.dim, 1);
  raw.dim[0] = options.volumes > 1 ? 4 : 3;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] < 1 || sizes[axis] > INT16_MAX) {
      refuse(file, fmt::format("NIfTI-1 cannot hold a dimension of {}", sizes[axis]));
    }
    raw.dim[axis + 1] = static_cast<std::int16_t>(sizes[axis]);
  }
  raw.datatype = static_cast<std::int16_t>(options.type);
  raw.bitpix = static_cast<std::int16_t>(8 * Encoding{.type = options.type}.bytes_per_value());
  raw.vox_offset = sizeof raw + 4;
  raw.scl_slope = 1;
  raw.xyzt_units = NIFTI_UNITS_MM | NIFTI_UNITS_SEC;
  raw.pixdim[4] = static_cast<float>(options.tr_seconds);
  set_placement(raw, grid);
  return raw;
}

}  // namespace

struct NiftiWriter::State {
  std::filesystem::path path;
  tables::AtomicFile file;
  DataType type;
  std::size_t voxels;
  std::size_t volumes_left;

  template <class Whole>
  void write_rounded(std::span<const float> volume) {
    std::vector<Whole> stored(volume.size());
    for (std::size_t i = 0; i < volume.size(); ++i) {
      const double value = std::rint(volume[i]);
      if (!(value >= std::numeric_limits<Whole>::min() &&
            value <= std::numeric_limits<Whole>::max())) {
        refuse(path, fmt::format("the value {} does not fit its data type", volume[i]));
      }
      stored[i] = static_cast<Whole>(value);
    }
    file.write(stored.data(), stored.size() * sizeof(Whole));
  }
};

NiftiWriter::NiftiWriter(const std::filesystem::path& file, const Grid& grid,
                         const NiftiOptions& options)
    : state_(
          new State{file, tables::AtomicFile(file), options.type, grid.voxels(), options.volumes}) {
  const nifti_1_header raw = make_header(file, grid, options);
  state_->file.write(&raw, sizeof raw);
  const std::array<char, 4> no_extensions{};
  state_->file.write(no_extensions.data(), no_extensions.size());
}

NiftiWriter::~NiftiWriter() = default;

void NiftiWriter::write(std::span<const float> volume) {
  if (volume.size() != state_->voxels || state_->volumes_left == 0) {
    throw std::logic_error("a volume does not fit the NIfTI header");
  }
  --state_->volumes_left;
  switch (state_->type) {
    case DataType::uint8:
      return state_->write_rounded<std::uint8_t>(volume);
    case DataType::int16:
      return state_->write_rounded<std::int16_t>(volume);
    case DataType::int32:
      return state_->write_rounded<std::int32_t>(volume);
    case DataType::float32:
      return state_->file.write(volume.data(), volume.size_bytes());
    default:
      throw std::logic_error("NiftiWriter writes uint8, int16, int32 and float32");
  }
}

void NiftiWriter::commit() {
  if (state_->volumes_left > 0) throw std::logic_error("a NIfTI file lacks volumes");
  state_->file.commit();
}

void write_volume(const std::filesystem::path& file, const Grid& grid,
                  std::span<const float> volume, DataType type) {
  NiftiWriter writer(file, grid, {.type = type});
  writer.write(volume);
  writer.commit();
}

}  // namespace numerus::imaging
