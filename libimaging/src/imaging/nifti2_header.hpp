#pragma once

#include <cstddef>
#include <cstdint>

#include <nifti1_io.h>

namespace numerus::imaging {

/// The stored header of NIfTI-2, with the standard's names. ITK's copy of NIfTI clib, which is the
/// only one on conda-forge, stops at NIfTI-1.
// NOLINTBEGIN(modernize-avoid-c-arrays): shared code reads this and the C struct of NIfTI-1.
#pragma pack(push, 4)
struct Nifti2Header {
  std::int32_t sizeof_hdr;
  char magic[8];
  std::int16_t datatype, bitpix;
  std::int64_t dim[8];
  double intent_p[3], pixdim[8];
  std::int64_t vox_offset;
  double scl_slope, scl_inter, cal_max, cal_min, slice_duration, toffset;
  std::int64_t slice_start, slice_end;
  char descrip[80], aux_file[24];
  std::int32_t qform_code, sform_code;
  double quatern_b, quatern_c, quatern_d, qoffset_x, qoffset_y, qoffset_z;
  double srow_x[4], srow_y[4], srow_z[4];
  std::int32_t slice_code, xyzt_units, intent_code;
  char intent_name[16], dim_info, unused_str[15];
};
#pragma pack(pop)
// NOLINTEND(modernize-avoid-c-arrays)
static_assert(sizeof(Nifti2Header) == 540);

inline void swap_bytes(nifti_1_header& raw) { swap_nifti_header(&raw, 1); }

inline void swap_bytes(Nifti2Header& raw) {
  const auto swap_run = [&](std::size_t begin, std::size_t end, int width) {
    nifti_swap_Nbytes((end - begin) / width, width, reinterpret_cast<char*>(&raw) + begin);
  };
  swap_run(0, offsetof(Nifti2Header, magic), 4);
  swap_run(offsetof(Nifti2Header, datatype), offsetof(Nifti2Header, dim), 2);
  swap_run(offsetof(Nifti2Header, dim), offsetof(Nifti2Header, descrip), 8);
  swap_run(offsetof(Nifti2Header, qform_code), offsetof(Nifti2Header, quatern_b), 4);
  swap_run(offsetof(Nifti2Header, quatern_b), offsetof(Nifti2Header, slice_code), 8);
  swap_run(offsetof(Nifti2Header, slice_code), offsetof(Nifti2Header, intent_name), 4);
}

}  // namespace numerus::imaging
