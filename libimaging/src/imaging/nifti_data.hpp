#pragma once

#include "numerus/imaging/nifti.hpp"

namespace numerus::imaging {

/// Throws InputError if the data file is too small for what the header announces.
void check_data_size(const ImageHeader& header);

}  // namespace numerus::imaging
