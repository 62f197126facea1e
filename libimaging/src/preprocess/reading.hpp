#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "numerus/preprocess/volume.hpp"

namespace numerus::preprocess {

/// Throws InputError unless the header places a volume of a head's size in the world.
void check_geometry(const imaging::ImageHeader& header);

/// The header of a file that holds one such volume.
[[nodiscard]] imaging::ImageHeader read_volume_header(const std::filesystem::path& file);

struct SignedAxis {
  std::size_t axis;
  bool reversed;
};
/// Nothing unless the text is i, j or k, with or without a minus after it.
[[nodiscard]] std::optional<SignedAxis> parse_axis(std::string_view text);

/// Throws InputError unless the file's sidecar gives that time, in seconds.
[[nodiscard]] double echo_seconds(const std::filesystem::path& file,
                                  const std::string& key = "EchoTime");

/// A value that is not finite, or too large to square, becomes 0.
void decode_floats(const imaging::Encoding& encoding, const std::byte* stored,
                   std::span<float> values);

/// Reads a volume into cubic voxels, without ever holding it whole.
[[nodiscard]] Volume read_rescaled(const imaging::ImageHeader& header, double spacing_mm,
                                   unsigned threads);

}  // namespace numerus::preprocess
