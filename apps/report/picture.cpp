#include "report/picture.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <fmt/format.h>
#include <png.h>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace numerus::app {

Rgb ramp_color(const std::vector<Rgb>& stops, std::size_t index, std::size_t count) {
  const double place = index * (stops.size() - 1.0) / (std::max<std::size_t>(count, 2) - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Rgb rgb{};
  for (std::size_t c = 0; c < rgb.size(); ++c) {
    rgb[c] = std::lround(std::lerp(stops[below][c], stops[below + 1][c], place - below));
  }
  return rgb;
}

std::string hex_color(const Rgb& rgb) {
  return fmt::format("#{:02x}{:02x}{:02x}", rgb[0], rgb[1], rgb[2]);
}

std::string png_bytes(const Picture& picture, const std::vector<Rgb>& colors) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.columns),
                  .height = static_cast<png_uint_32>(picture.rows),
                  .format = colors.empty() ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB_COLORMAP,
                  .flags = PNG_IMAGE_FLAG_FAST,
                  .colormap_entries = static_cast<png_uint_32>(colors.size())};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(size, '\0');
  if (png_image_write_to_memory(&image, png.data(), &size, 0, picture.shades.data(), 0,
                                colors.data()) == 0) {
    throw std::runtime_error(std::string("cannot encode an image: ") + image.message);
  }
  png.resize(size);
  return png;
}

std::string png_base64(const Picture& picture, const std::vector<Rgb>& colors) {
  const std::string png = png_bytes(picture, colors);
  const std::size_t size = png.size();
  namespace coding = boost::archive::iterators;
  using Base64 = coding::base64_from_binary<coding::transform_width<const char*, 6, 8>>;
  return std::string(Base64(png.data()), Base64(png.data() + size)).append((3 - size % 3) % 3, '=');
}

}  // namespace numerus::app
