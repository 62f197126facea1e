#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <fmt/format.h>
#include <nifti1_io.h>

#include "imaging/nifti2_header.hpp"
#include "imaging/nifti_parts.hpp"
#include "imaging/refuse.hpp"
#include "numerus/imaging/nifti.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"

// The bytes come through ByteReader and NIfTI clib only interprets them: its own readers use zlib,
// print their errors, and will open scan.nii when asked for scan.nii.gz.
namespace numerus::imaging {
namespace {

namespace fs = std::filesystem;

/// Past any real image, and far from overflowing a size in bytes.
constexpr double most_values = 1e13;
/// 512 cubed, so that a damaged header cannot ask for all of the memory.
constexpr std::size_t most_voxels = std::size_t{1} << 27;
constexpr std::int32_t most_xml_bytes = 1 << 28;

/// The other file of a pair, gzipped or not. `file` itself if it has the extension.
fs::path pair_member(const fs::path& file, std::string extension) {
  const fs::path plain = without_gz(file);
  if (tables::equal_ignoring_case(plain.extension().string(), extension)) return file;
  if (plain.extension() == ".HDR" || plain.extension() == ".IMG") {
    std::ranges::transform(extension, extension.begin(), [](char c) { return std::toupper(c); });
  }
  const fs::path other = fs::path(plain).replace_extension(extension);
  std::array candidates = {other, fs::path(other) += ".gz"};
  if (plain != file) std::ranges::reverse(candidates);
  for (const fs::path& candidate : candidates) {
    if (fs::exists(candidate)) return candidate;
  }
  refuse(file, fmt::format("this is half of a pair, and {} is missing", other.filename().string()));
}

template <class Raw>
void read_dimensions(const Raw& raw, ImageHeader& header) {
  if (raw.dim[0] < 1 || raw.dim[0] > 7) {
    refuse(header.file, fmt::format("the header is damaged: it gives {} dimensions", raw.dim[0]));
  }
  double values = 1;
  header.dimensions.fill(1);
  for (int axis = 0; axis < raw.dim[0]; ++axis) {
    values *= static_cast<double>(raw.dim[axis + 1]);
    if (raw.dim[axis + 1] < 1 || values > most_values) {
      refuse(header.file, fmt::format("the header is damaged: dimension {} has the size {}",
                                      axis + 1, raw.dim[axis + 1]));
    }
    header.dimensions[axis] = static_cast<std::size_t>(raw.dim[axis + 1]);
    if (axis >= 3) header.volumes *= header.dimensions[axis];
  }
  std::copy_n(header.dimensions.begin(), 3, header.grid.shape.begin());
  if (header.grid.voxels() > most_voxels) {
    refuse(header.file, fmt::format("a volume has {} voxels, and the limit is {}",
                                    header.grid.voxels(), most_voxels));
  }
}

template <class Raw>
void read_encoding(const Raw& raw, ImageHeader& header) {
  constexpr std::array real_types = {DT_UINT8,   DT_INT8,    DT_INT16,   DT_UINT16,
                                     DT_INT32,   DT_UINT32,  DT_INT64,   DT_UINT64,
                                     DT_FLOAT32, DT_FLOAT64, DT_FLOAT128};
  if (std::ranges::find(real_types, raw.datatype) == real_types.end()) {
    refuse(header.file, fmt::format("its data type is {} (code {}), which is not one real number "
                                    "a voxel",
                                    nifti_datatype_string(raw.datatype), raw.datatype));
  }
  header.encoding.type = static_cast<DataType>(raw.datatype);
  if (raw.scl_slope != 0 && std::isfinite(raw.scl_slope)) {
    if (!std::isfinite(raw.scl_inter)) {
      refuse(header.file, "the header is damaged: its scaling has a slope but no finite intercept");
    }
    header.encoding.slope = raw.scl_slope;
    header.encoding.intercept = raw.scl_inter;
  }
  if (!(raw.vox_offset >= 0 && static_cast<double>(raw.vox_offset) < most_values)) {
    refuse(header.file,
           fmt::format("the header is damaged: its data offset is {}", raw.vox_offset));
  }
  header.data_offset = static_cast<std::size_t>(raw.vox_offset);
}

template <class Raw>
std::optional<double> claimed_tr(const Raw& raw, int time_unit) {
  const double step = raw.pixdim[4];
  if (raw.dim[0] < 4 || !(step > 0) || !std::isfinite(step)) return std::nullopt;
  switch (time_unit) {
    case NIFTI_UNITS_SEC:
      return step;
    case NIFTI_UNITS_MSEC:
      return step / 1e3;
    case NIFTI_UNITS_USEC:
      return step / 1e6;
    case NIFTI_UNITS_UNKNOWN:
      // A 1 with no unit is what libraries write when they are told nothing.
      return step == 1 ? std::nullopt : std::optional(step);
    default:
      return std::nullopt;
  }
}

/// The XML among the extensions, which follow the header and a four-byte flag. As in Workbench, it
/// marks a file as CIFTI whatever the intent.
std::string read_cifti_xml(tables::ByteReader& reader, const ImageHeader& header) {
  std::array<char, 4> flag{};
  (void)reader.read(flag.data(), flag.size());  // The header of a pair may end without it.
  std::size_t at = sizeof(Nifti2Header) + flag.size();
  while (flag[0] != 0 && at + 8 <= header.data_offset) {
    std::array<std::int32_t, 2> fields{};
    reader.read_exactly(fields.data(), sizeof fields);
    if (header.encoding.swapped) nifti_swap_4bytes(2, fields.data());
    const auto [size, code] = fields;
    if (size < 8 || size > most_xml_bytes || at + size > header.data_offset) break;
    std::string text(size - 8, '\0');
    reader.read_exactly(text.data(), text.size());
    if (code == NIFTI_ECODE_CIFTI && text[0] != '\0') return text.substr(0, text.find('\0'));
    at += size;
  }
  if (header.intent < 3000 || header.intent >= 3100) return {};
  refuse(header.file, "its intent is CIFTI, but it holds no CIFTI extension");
}

template <class Raw>
void interpret(Raw raw, int version, ImageHeader& header) {
  header.encoding.swapped = raw.sizeof_hdr != sizeof raw;
  const Raw unswapped = raw;
  if (header.encoding.swapped) swap_bytes(raw);
  read_dimensions(raw, header);
  read_encoding(raw, header);
  header.tr_seconds = claimed_tr(raw, version == 0 ? 0 : XYZT_TO_TIME(raw.xyzt_units));

  if (version > 0 && raw.magic[1] == '+') {
    header.data_file = header.file;
    header.data_offset = std::max(header.data_offset, sizeof raw + 4);
  } else {
    header.data_file = pair_member(header.file, ".img");
  }
  if (version > 0) {
    header.intent = raw.intent_code;
    if (const int axis = DIM_INFO_TO_SLICE_DIM(raw.dim_info); axis > 0)
      header.slice_axis = axis - 1;
    place_nifti(raw, header);
  } else if constexpr (std::is_same_v<Raw, nifti_1_header>) {
    // The origin straddles fields of NIfTI, so it must be taken from bytes that were not swapped.
    raw.qform_code = unswapped.qform_code;
    raw.sform_code = unswapped.sform_code;
    raw.quatern_b = unswapped.quatern_b;
    place_analyze(raw, header);
  }
}

}  // namespace

ImageHeader read_header(const fs::path& file) {
  const bool is_data = tables::equal_ignoring_case(without_gz(file).extension().string(), ".img");
  ImageHeader header{.file = is_data ? pair_member(file, ".hdr") : file};
  tables::ByteReader reader(header.file);
  std::array<char, sizeof(Nifti2Header)> bytes{};
  const std::size_t size = reader.read(bytes.data(), bytes.size());

  std::array<std::int32_t, 2> sizes{};
  std::memcpy(sizes.data(), bytes.data(), 4);
  sizes[1] = sizes[0];
  nifti_swap_4bytes(1, &sizes[1]);
  const auto announces = [&](std::size_t wanted) {
    return size >= wanted && std::ranges::count(sizes, static_cast<std::int32_t>(wanted)) > 0;
  };
  if (announces(sizeof(nifti_1_header))) {
    nifti_1_header raw{};
    std::memcpy(&raw, bytes.data(), sizeof raw);
    interpret(raw, NIFTI_VERSION(raw) == 1 ? 1 : 0, header);
  } else if (announces(sizeof(Nifti2Header))) {
    Nifti2Header raw{};
    std::memcpy(&raw, bytes.data(), sizeof raw);
    interpret(raw, 2, header);
    // A volume that was made from a CIFTI file may have kept its extension.
    if (header.grid.voxels() == 1) {
      check_data_size(header);
      header.cifti_xml = read_cifti_xml(reader, header);
    }
    if (header.is_cifti()) {
      header.volumes = header.dimensions[4];
      header.tr_seconds.reset();
      return header;
    }
  } else {
    refuse(header.file, "it does not start with a whole NIfTI or Analyze header",
           "Check that it is an image, and that it was copied or downloaded in full.");
  }
  const arma::mat44& affine = header.grid.world_from_voxel;
  if (!affine.is_finite() || std::abs(arma::det(affine)) < 1e-12) {
    refuse(header.file, "the header is damaged: its affine cannot be inverted");
  }
  check_data_size(header);
  return header;
}

}  // namespace numerus::imaging
