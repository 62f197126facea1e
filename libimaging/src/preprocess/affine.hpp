#pragma once

#include "numerus/preprocess/anatomy.hpp"
#include "preprocess/aligner.hpp"

namespace numerus::preprocess {

struct AffineFit {
  Alignment alignment;    ///< The T1 is the moving image.
  bool stripped = false;  ///< Whether it matched the template's brain better than its head.
};

/// Finds the template's pose in a T1 at 4 mm that is roughly free of bias and not blank.
[[nodiscard]] AffineFit fit_affine(const Volume& t1, const Template& target, unsigned threads);

}  // namespace numerus::preprocess
