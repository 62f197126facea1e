#pragma once

#include "numerus/preprocess/run.hpp"

namespace numerus::preprocess {

/// The run on any grid, sampled at the voxels of `mask` and 0 elsewhere.
[[nodiscard]] imaging::FrameSource resampled_frames(const RunFit& fit, const Grid& grid,
                                                    const Mask& mask,
                                                    const Transform& reference_from_grid,
                                                    unsigned threads);

}  // namespace numerus::preprocess
