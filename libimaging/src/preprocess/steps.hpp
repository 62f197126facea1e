#pragma once

#include <cstddef>

#include "numerus/core/error.hpp"
#include "numerus/core/progress.hpp"

namespace numerus::preprocess {

/// Reports that `percent` of the work is done. Throws Canceled if the caller asks to stop.
inline void reached(const Progress& progress, std::size_t percent) {
  if (progress && !progress(percent, 100)) throw Canceled();
}

}  // namespace numerus::preprocess
