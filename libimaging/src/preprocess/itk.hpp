#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

// All that Numerus takes from ITK, whose headers are slow to compile and so stay in one file.
namespace numerus::preprocess {

/// The largest set of a mask's voxels that touch by their faces.
[[nodiscard]] std::vector<std::uint8_t> largest_component(const std::array<std::size_t, 3>& shape,
                                                          std::vector<std::uint8_t> mask);

using Parameters = std::vector<double>;

/// Powell's method from `count` zeros. `step` is the first stride of each line search, and
/// `tolerance` the last.
[[nodiscard]] Parameters minimize(const std::function<double(const Parameters&)>& cost,
                                  unsigned count, double step, double tolerance);

}  // namespace numerus::preprocess
