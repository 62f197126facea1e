#include "common/picture.hpp"

#include <stdexcept>

#include <png.h>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace numerus::app {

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
