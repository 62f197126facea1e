#include "tables/source.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include "numerus/core/error.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::tables {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array array_formats = {ArrayFormat{".mat", open_mat, mat_columns},
                                      ArrayFormat{".npy", open_npy, npy_columns},
                                      ArrayFormat{".npy.gz", open_npy, npy_columns}};

/// IEEE 754's 16-bit float, in which networks' responses are often saved.
struct Half {
  std::uint16_t bits;

  operator double() const {
    // Moved into a float's fields, its exponent is short by 112, and subnormals stay right.
    const std::uint32_t size = static_cast<std::uint32_t>(bits & 0x7fff) << 13;
    const bool finite = (bits & 0x7c00) != 0x7c00;
    const double value = std::bit_cast<float>(finite ? size : size | 0x7f800000) * 0x1p112;
    return (bits & 0x8000) != 0 ? -value : value;
  }
};

template <typename Value>
void stream(ByteReader& reader, std::size_t count, bool swap, const Consumer& consume) {
  std::vector<Value> stored(std::min<std::size_t>(count, 1 << 15));
  std::vector<double> values;
  for (; count > 0; count -= stored.size()) {
    stored.resize(std::min(count, stored.size()));
    reader.read_exactly(stored.data(), stored.size() * sizeof(Value));
    for (std::size_t i = 0; swap && i < stored.size(); ++i) {
      std::ranges::reverse(std::as_writable_bytes(std::span(&stored[i], 1)));
    }
    values.assign(stored.begin(), stored.end());
    consume(values);
  }
}

}  // namespace

ValueReader value_reader(std::string_view type) {
  static const std::map<std::string_view, ValueReader> streams = {
      {"f8", stream<double>},        {"f4", stream<float>},         {"i8", stream<std::int64_t>},
      {"i4", stream<std::int32_t>},  {"i2", stream<std::int16_t>},  {"i1", stream<std::int8_t>},
      {"u8", stream<std::uint64_t>}, {"u4", stream<std::uint32_t>}, {"u2", stream<std::uint16_t>},
      {"u1", stream<std::uint8_t>},  {"b1", stream<std::uint8_t>},  {"f2", stream<Half>}};
  const auto found = streams.find(type);
  return found == streams.end() ? nullptr : found->second;
}

Source::Source(const std::string& source)
    : name(source == "-" ? "standard input" : source), file(source) {
  std::string lowered = lower_case(source);
  std::error_code ignored;
  for (const std::string_view marker : {".mat:", ".xlsx:"}) {
    const std::size_t found = lowered.rfind(marker);
    if (found == std::string::npos || std::filesystem::exists(source, ignored)) continue;
    part = source.substr(found + marker.size());
    file.resize(found + marker.size() - 1);
    lowered.resize(file.size());
  }
  if (const auto lent = find_loan(source)) lowered = lent->ending;
  for (const ArrayFormat& known : array_formats) {
    if (lowered.ends_with(known.ending)) array = &known;
  }
  if (array != nullptr) format = Format::array;
  if (lowered.ends_with(".xlsx") || lowered.ends_with(".xlsm")) format = Format::xlsx;
}

bool Source::is_mat() const { return array != nullptr && array->open == open_mat; }

std::filesystem::path source_file(const std::string& source) { return Source(source).file; }

bool source_exists(const std::string& source) {
  std::error_code ignored;
  return find_loan(source) || std::filesystem::exists(source_file(source), ignored);
}

std::size_t StoredArray::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

std::string shape_text(const std::vector<std::size_t>& shape) {
  return fmt::format("{}", fmt::join(shape, " x "));
}

void check_shape(const Source& source, const std::vector<std::size_t>& shape) {
  const double size = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
  if (size == 0) throw InputError({.file = source.name, .cause = "the array is empty"});
  if (size > 1e11) {
    throw InputError({.file = source.name,
                      .cause = shape_text(shape) + " is past the limit of 100 billion values"});
  }
}

std::string utf8(std::span<const double> code_points) {
  std::string text;
  for (const double point : code_points) {
    if (point == 0) break;
    constexpr double last_code_point = 0x10ffff;
    constexpr utf8proc_int32_t replacement = 0xfffd;
    const bool exists = point > 0 && point <= last_code_point;
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto size = utf8proc_encode_char(
        exists ? static_cast<utf8proc_int32_t>(point) : replacement, bytes.data());
    text.append(bytes.begin(), bytes.begin() + size);
  }
  return text;
}

StoredArray open_array(const Source& source) { return source.array->open(source); }

}  // namespace numerus::tables
