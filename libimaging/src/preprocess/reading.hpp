#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "numerus/preprocess/volume.hpp"

namespace numerus::preprocess {

/// Throws InputError unless the header places a volume of a head's size in the world.
void check_geometry(const imaging::ImageHeader& header);

/// The header of a file that holds one such volume.
[[nodiscard]] imaging::ImageHeader read_volume_header(const std::filesystem::path& file);

/// A value that is not finite, or too large to square, becomes 0.
void decode_floats(const imaging::Encoding& encoding, const std::byte* stored,
                   std::span<float> values);

/// Reads a volume into cubic voxels, without ever holding it whole.
[[nodiscard]] Volume read_rescaled(const imaging::ImageHeader& header, double spacing_mm,
                                   unsigned threads);

}  // namespace numerus::preprocess
