#include "preprocess/reading.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "imaging/refuse.hpp"
#include "numerus/imaging/bids.hpp"
#include "preprocess/filters.hpp"

namespace numerus::preprocess {

void check_geometry(const imaging::ImageHeader& header) {
  if (header.is_cifti()) imaging::refuse(header.file, "it is a CIFTI file, not a volume");
  if (header.placement == imaging::Placement::none) {
    imaging::refuse(header.file,
                    "its header has neither a qform nor an sform, so left and right are unknown",
                    "Convert the scan again from DICOM, or restore its header.");
  }
  const Point sizes = header.grid.voxel_size_mm();
  Point extent{};
  for (std::size_t axis = 0; axis < 3; ++axis) extent[axis] = sizes[axis] * header.grid.shape[axis];
  if (std::ranges::min(header.grid.shape) < 6 || std::ranges::max(sizes) > 10 ||
      std::ranges::max(extent) < 100 || std::ranges::max(extent) > 600) {
    imaging::refuse(header.file,
                    fmt::format("{} voxels that span {:.3g} mm are no scan of a human head",
                                fmt::join(header.grid.shape, " x "), fmt::join(extent, " x ")),
                    "It needs 6 or more slices, voxels of at most 10 mm, and a longest side of 100 "
                    "to 600 mm. Check the units in its header.");
  }
}

imaging::ImageHeader read_volume_header(const std::filesystem::path& file) {
  imaging::ImageHeader header = imaging::read_header(file);
  check_geometry(header);
  if (header.volumes != 1) {
    imaging::refuse(file, fmt::format("it has {} volumes, and should have one", header.volumes));
  }
  return header;
}

std::optional<SignedAxis> parse_axis(std::string_view text) {
  const bool reversed = text.size() == 2 && text[1] == '-';
  if (text.size() != (reversed ? 2 : 1) || text[0] < 'i' || text[0] > 'k') return std::nullopt;
  return SignedAxis{static_cast<std::size_t>(text[0] - 'i'), reversed};
}

double echo_seconds(const std::filesystem::path& file, const std::string& key) {
  const std::optional<double> seconds = imaging::Sidecar(file).number(key);
  if (seconds && *seconds > 0 && *seconds < 0.5) return *seconds;
  imaging::refuse(file,
                  seconds ? fmt::format("its {} is {:g}, and must be in seconds", key, *seconds)
                          : "no sidecar gives its " + key,
                  "Correct the sidecar.");
}

void decode_floats(const imaging::Encoding& encoding, const std::byte* stored,
                   std::span<float> values) {
  std::array<double, 1024> decoded{};
  const std::size_t bytes = encoding.bytes_per_value();
  for (std::size_t done = 0; done < values.size(); done += decoded.size()) {
    const std::size_t count = std::min(decoded.size(), values.size() - done);
    encoding.decode(stored + done * bytes, {decoded.data(), count});
    for (std::size_t i = 0; i < count; ++i) {
      const auto value = static_cast<float>(decoded[i]);
      values[done + i] = std::abs(value) < 1e15F ? value : 0;
    }
  }
}

Volume read_volume(const std::filesystem::path& file) {
  const imaging::ImageHeader header = read_volume_header(file);
  const std::size_t area = header.grid.shape[0] * header.grid.shape[1];
  Volume volume{header.grid};
  imaging::stream_blocks(header, area, 1, [&](std::span<const std::byte> slice) {
    if (volume.values.empty()) volume.values.reserve(header.grid.voxels());
    volume.values.resize(volume.values.size() + area);
    decode_floats(header.encoding, slice.data(), std::span(volume.values).last(area));
  });
  return volume;
}

Volume read_rescaled(const imaging::ImageHeader& header, double spacing_mm, unsigned threads) {
  Rescaler rescaler(header.grid, spacing_mm);
  std::vector<float> values(header.grid.shape[0] * header.grid.shape[1]);
  imaging::stream_blocks(header, values.size(), threads, [&](std::span<const std::byte> slice) {
    decode_floats(header.encoding, slice.data(), values);
    rescaler.add_slice(values);
  });
  return rescaler.take();
}

}  // namespace numerus::preprocess
