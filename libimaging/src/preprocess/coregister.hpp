#pragma once

#include "numerus/preprocess/anatomy.hpp"

namespace numerus::preprocess {

struct Coregistration {
  arma::mat44 epi_from_t1;
  double score = 0;  ///< As RunScores::coregistration.
  bool boundary_based = false;
  double mirrored_score = 0;  ///< Of the best fit with left and right swapped.
};

/// Fits an EPI volume that is free of bias to the T1's brain: rigidly by mutual information, then
/// on the edge of the white matter. `signal` marks the EPI's head.
[[nodiscard]] Coregistration coregister(const Volume& epi, const Mask& signal,
                                        const Anatomy& anatomy, unsigned threads);

}  // namespace numerus::preprocess
