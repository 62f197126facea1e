#pragma once

#include <vector>

#include "preprocess/aligner.hpp"
#include "preprocess/series.hpp"

namespace numerus::preprocess {

struct Realignment {
  Volume reference;
  std::vector<Alignment> volumes;  ///< Each is the moving image, and the reference the fixed one.
};

/// Fits the rigid motion of every volume against the median of some steady ones. The middle steady
/// volume must show a head.
[[nodiscard]] Realignment realign(const Series& series, std::size_t unsteady, unsigned threads);

/// As RunFit::motion.
[[nodiscard]] arma::mat motion_parameters(const std::vector<arma::mat44>& volume_from_reference,
                                          const Point& center);

/// Up to `count` steady volumes, evenly spread.
[[nodiscard]] std::vector<std::size_t> spread_volumes(std::size_t volumes, std::size_t unsteady,
                                                      std::size_t count);

}  // namespace numerus::preprocess
