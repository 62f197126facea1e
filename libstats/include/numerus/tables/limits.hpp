#pragma once

#include <cstddef>

#include "numerus/tables/files.hpp"

namespace numerus::tables {

/// Of an atlas or a connectome.
inline constexpr std::size_t max_nodes = 5000;

/// Deflate shrinks nothing by more than this.
inline constexpr double best_deflate_ratio = 1032;

/// False if the file is too small for the bytes that its header claims. Ask before any memory is
/// set aside for them.
[[nodiscard]] inline bool could_hold(const ByteReader& reader, double bytes) {
  const auto stored = reader.file_size();
  return !stored ||
         bytes <= static_cast<double>(*stored) * (reader.compressed() ? best_deflate_ratio : 1);
}

}  // namespace numerus::tables
