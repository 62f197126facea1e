#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "numerus/imaging/grid.hpp"

namespace numerus::imaging {

/// The values are NIfTI's codes.
enum class DataType {
  uint8 = 2,
  int16 = 4,
  int32 = 8,
  float32 = 16,
  float64 = 64,
  int8 = 256,
  uint16 = 512,
  uint32 = 768,
  int64 = 1024,
  uint64 = 1280,
  float128 = 1536,
};

/// How values are stored: value = slope * stored + intercept.
struct Encoding {
  DataType type = DataType::float32;
  bool swapped = false;  ///< In the other byte order than this machine's.
  double slope = 1;
  double intercept = 0;

  [[nodiscard]] std::size_t bytes_per_value() const;
  void decode(const std::byte* stored, std::span<double> values) const;
};

/// What places an image in the world. As in nibabel, the sform wins over the qform.
enum class Placement {
  sform,
  qform,
  analyze,  ///< SPM's reading of Analyze 7.5: its origin field, and a first axis that runs
            ///< leftward.
  none,  ///< The header does not say. The grid is centered, with a first axis that runs leftward.
};

/// The header of a NIfTI-1, NIfTI-2, Analyze 7.5 or CIFTI-2 file.
struct ImageHeader {
  std::filesystem::path file;
  std::filesystem::path data_file;  ///< The `.img` of a pair; otherwise `file`.
  std::size_t data_offset = 0;
  Encoding encoding;
  std::array<std::size_t, 7> dimensions{};
  int intent = 0;

  Grid grid;
  Placement placement = Placement::none;
  /// The product of the dimensions past the third. In CIFTI, the length of a row: its frames or
  /// maps.
  std::size_t volumes = 1;
  /// What the header claims, which may be false. Absent if it holds only a placeholder.
  std::optional<double> tr_seconds;
  std::size_t slice_axis = 2;  ///< From 0: the header's `slice_dim`, or else the third.
  std::string cifti_xml;       ///< Empty unless the file is CIFTI.
  std::vector<std::string> notes;

  [[nodiscard]] bool is_cifti() const { return !cifti_xml.empty(); }
};

/// Reads `.nii`, or either file of a `.hdr` and `.img` pair, gzipped or not.
///
/// Throws InputError if the file is no such image, or holds complex or color values.
[[nodiscard]] ImageHeader read_header(const std::filesystem::path& file);

/// Streams an image's data through `visit` in order, `block_values` stored values at a time. With
/// two or more threads, the next blocks are read while `visit` runs.
///
/// Throws InputError if the file is cut short or damaged, which may show only after the last block.
void stream_blocks(const ImageHeader& header, std::size_t block_values, unsigned threads,
                   const std::function<void(std::span<const std::byte> block)>& visit);

/// Streams an image's scaled values through `visit` in order, some thousands at a time.
void stream_values(const ImageHeader& header,
                   const std::function<void(std::span<const double> values)>& visit);

/// A whole image in memory.
struct Image {
  ImageHeader header;
  std::vector<double> values;  ///< Scaled, in the order stored.
};

[[nodiscard]] Image read_image(const std::filesystem::path& file);

struct NiftiOptions {
  std::size_t volumes = 1;
  double tr_seconds = 0;
  /// uint8, int16, int32 or float32. Values are rounded and never scaled, so labels stay whole.
  DataType type = DataType::float32;
};

/// Writes NIfTI-1 a volume at a time, gzipped if the name ends in `.gz`. The file appears, whole,
/// at `commit`.
class NiftiWriter {
 public:
  NiftiWriter(const std::filesystem::path& file, const Grid& grid,
              const NiftiOptions& options = {});
  ~NiftiWriter();

  /// Throws InputError if a value does not fit the type.
  void write(std::span<const float> volume);
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Writes one volume.
void write_volume(const std::filesystem::path& file, const Grid& grid,
                  std::span<const float> volume, DataType type = DataType::float32);

}  // namespace numerus::imaging
