#pragma once

#include "numerus/preprocess/anatomy.hpp"

namespace numerus::preprocess {

struct Tissues {
  Volume labels;  ///< A TissueLabel, or 0 outside the brain.
  double white_mean = 0;
  double contrast = 0;  ///< As AnatomyScores::tissue_contrast.
};

/// Moves the edge of `guess`, the template's mask on the T1, to the brain's own surface.
[[nodiscard]] Mask extract_brain(const Volume& t1, const Mask& guess);

/// Finds three classes in the histogram, then lets neighbors sway each voxel's class.
[[nodiscard]] Tissues classify_tissues(const Volume& t1, const Mask& brain, unsigned threads);

}  // namespace numerus::preprocess
