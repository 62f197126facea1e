#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace numerus::app {

using Rgb = std::array<std::uint8_t, 3>;

/// Palette indexes, row by row.
struct Picture {
  std::size_t rows;
  std::size_t columns;
  std::vector<std::uint8_t> shades;
};

/// A PNG file. With no `colors`, the shades are grays from black to white.
[[nodiscard]] std::string png_bytes(const Picture& picture, const std::vector<Rgb>& colors = {});
/// A PNG file as the text of a data URL.
[[nodiscard]] std::string png_base64(const Picture& picture, const std::vector<Rgb>& colors);

}  // namespace numerus::app
