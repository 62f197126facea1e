#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace numerus::app {

using Rgb = std::array<std::uint8_t, 3>;

/// Color `index` of `count`, spread evenly along a ramp through two or more `stops`.
[[nodiscard]] Rgb ramp_color(const std::vector<Rgb>& stops, std::size_t index, std::size_t count);
/// Such as "#0072b2".
[[nodiscard]] std::string hex_color(const Rgb& rgb);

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
