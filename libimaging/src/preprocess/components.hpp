#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace numerus::preprocess {

/// The largest set of a mask's voxels that touch by their faces; of equal ones, the first.
[[nodiscard]] std::vector<std::uint8_t> largest_component(const std::array<std::size_t, 3>& shape,
                                                          std::vector<std::uint8_t> mask);

}  // namespace numerus::preprocess
