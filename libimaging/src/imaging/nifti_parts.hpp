// What the readers of a NIfTI header and its data share.
#pragma once

#include <nifti1.h>

#include "numerus/imaging/nifti.hpp"

namespace numerus::imaging {

/// Throws InputError if the data file is too small for what the header announces.
void check_data_size(const ImageHeader& header);

/// Both set the affine, in millimeters, and the placement of a header that has its shape.
template <class Raw>
void place_nifti(const Raw& raw, ImageHeader& header);
void place_analyze(const nifti_1_header& raw, ImageHeader& header);

[[nodiscard]] std::filesystem::path without_gz(std::filesystem::path file);

}  // namespace numerus::imaging
