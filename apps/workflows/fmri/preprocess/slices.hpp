#pragma once

#include <string>

#include "numerus/preprocess/anatomy.hpp"

namespace numerus::app {

/// A volume, and the way to it from the template's space, in which the slices are cut.
struct SliceLayer {
  const preprocess::Volume* volume;
  arma::mat44 world_from_template{arma::fill::eye};
  float level = 0.5F;  ///< Of an outline.
};

/// Axial, sagittal and coronal slices of `image` through the template's brain, with a red and a
/// blue outline.
[[nodiscard]] std::string slices_svg(const preprocess::Template& target, const SliceLayer& image,
                                     const SliceLayer& red, const SliceLayer& blue,
                                     const std::string& description);

}  // namespace numerus::app
