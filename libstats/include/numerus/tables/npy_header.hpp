#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace numerus::tables {

/// The start of a NumPy file, for an array that is written piece by piece. `type` is such as "<f4",
/// and `shape` has two to four sizes. The last index runs fastest, unless in Fortran's order.
[[nodiscard]] std::string npy_header(std::string_view type, const std::vector<std::size_t>& shape,
                                     bool fortran_order = false);

}  // namespace numerus::tables
