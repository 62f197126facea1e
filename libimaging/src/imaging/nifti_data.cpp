#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#include <fmt/format.h>

#include "imaging/nifti_parts.hpp"
#include "imaging/refuse.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/core/threads.hpp"
#include "numerus/imaging/nifti.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/limits.hpp"

#include "numerus/core/lists.hpp"

namespace numerus::imaging {
namespace {

/// Calls `action` with a zero of the C++ type that `type` stands for.
template <class Action>
auto with_type(DataType type, const Action& action) {
  // clang-format off
  switch (type) {
    case DataType::uint8: return action(std::uint8_t{});
    case DataType::int8: return action(std::int8_t{});
    case DataType::uint16: return action(std::uint16_t{});
    case DataType::int16: return action(std::int16_t{});
    case DataType::uint32: return action(std::uint32_t{});
    case DataType::int32: return action(std::int32_t{});
    case DataType::uint64: return action(std::uint64_t{});
    case DataType::int64: return action(std::int64_t{});
    case DataType::float32: return action(float{});
    case DataType::float64: return action(double{});
    case DataType::float128: break;
  }
  // clang-format on
  return action(0.0L);
}

template <class Stored, bool Swapped>
void convert(const std::byte* __restrict stored, double* __restrict values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    Stored value;
    std::memcpy(&value, stored + i * sizeof value, sizeof value);
    if constexpr (Swapped) {
      std::ranges::reverse(std::as_writable_bytes(std::span(&value, 1)));
    }
    values[i] = static_cast<double>(value);
  }
}

std::size_t data_bytes(const ImageHeader& header) {
  std::size_t total = header.encoding.bytes_per_value();
  for (const std::size_t size : header.dimensions) total *= size;
  return total;
}

[[noreturn]] void refuse_cut_short(const ImageHeader& header) {
  refuse(header.data_file,
         fmt::format("the file is truncated: it does not hold the {} bytes of data that its "
                     "header announces",
                     data_bytes(header)),
         "Copy or download it again.");
}

/// Hands out an image's data in blocks, and says how far it got if the file ends early.
class BlockReader {
 public:
  BlockReader(const ImageHeader& header, std::size_t block_values)
      : header_(header),
        reader_(header.data_file),
        block_bytes_(block_values * header.encoding.bytes_per_value()),
        total_(data_bytes(header)) {
    block_bytes_ = std::min(block_bytes_, total_);
    reader_.skip(header.data_offset);
  }

  [[nodiscard]] std::size_t block_bytes() const { return block_bytes_; }
  [[nodiscard]] std::size_t blocks() const { return (total_ + block_bytes_ - 1) / block_bytes_; }

  std::span<const std::byte> next(std::byte* buffer) {
    const std::size_t wanted = std::min(block_bytes_, total_ - done_);
    if (reader_.read(buffer, wanted) < wanted) refuse_cut_short(header_);
    done_ += wanted;
    if (done_ == total_) reader_.finish();
    return {buffer, wanted};
  }

 private:
  const ImageHeader& header_;
  tables::ByteReader reader_;
  std::size_t block_bytes_;
  std::size_t total_;
  std::size_t done_ = 0;
};

/// Reads blocks into a ring of buffers on a thread of its own.
class ReadAhead {
 public:
  explicit ReadAhead(BlockReader& reader)
      : reader_(reader),
        buffers_(std::make_unique_for_overwrite<std::byte[]>(slots * reader.block_bytes())),
        thread_([this](const std::stop_token& stop) { fill(stop); }) {}

  /// Waits for a block. Blocks are asked for in order, and each lasts until the next call.
  std::span<const std::byte> block(std::size_t index) {
    std::unique_lock lock(mutex_);
    released_ = index;
    changed_.notify_all();
    changed_.wait(lock, [&] { return filled_ > index || failure_; });
    if (failure_) std::rethrow_exception(failure_);
    return blocks_[index % slots];
  }

 private:
  static constexpr std::size_t slots = 3;

  void fill(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (filled_ < reader_.blocks() && !failure_ && !stop.stop_requested() &&
           changed_.wait(lock, stop, [&] { return filled_ < released_ + slots; })) {
      const std::size_t slot = filled_ % slots;
      lock.unlock();
      try {
        blocks_[slot] = reader_.next(buffers_.get() + slot * reader_.block_bytes());
        lock.lock();
        ++filled_;
      } catch (...) {
        lock.lock();
        failure_ = std::current_exception();
      }
      changed_.notify_all();
    }
  }

  BlockReader& reader_;
  std::unique_ptr<std::byte[]> buffers_;
  std::array<std::span<const std::byte>, slots> blocks_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::size_t filled_ = 0;
  std::size_t released_ = 0;
  std::exception_ptr failure_;
  std::jthread thread_;  ///< Last, so that it stops before the rest is destroyed.
};

}  // namespace

std::size_t Encoding::bytes_per_value() const {
  return with_type(type, [](auto zero) { return sizeof zero; });
}

void Encoding::decode(const std::byte* stored, std::span<double> values) const {
  with_type(type, [&]<class Stored>(Stored) {
    if (swapped) return convert<Stored, true>(stored, values.data(), values.size());
    convert<Stored, false>(stored, values.data(), values.size());
  });
  if (slope == 1 && intercept == 0) return;
  for (double& value : values) value = value * slope + intercept;
}

void check_data_size(const ImageHeader& header) {
  const tables::ByteReader reader(header.data_file);
  if (!could_hold(reader, header.data_offset + data_bytes(header))) refuse_cut_short(header);
}

void stream_blocks(const ImageHeader& header, std::size_t block_values, unsigned threads,
                   const std::function<void(std::span<const std::byte>)>& visit) {
  BlockReader reader(header, block_values);
  if (thread_count(threads) > 1 && reader.blocks() > 1) {
    ReadAhead ahead(reader);
    for (std::size_t index = 0; index < reader.blocks(); ++index) visit(ahead.block(index));
    return;
  }
  const auto buffer = std::make_unique_for_overwrite<std::byte[]>(reader.block_bytes());
  for (std::size_t index = 0; index < reader.blocks(); ++index) visit(reader.next(buffer.get()));
}

void stream_values(const ImageHeader& header,
                   const std::function<void(std::span<const double>)>& visit) {
  constexpr std::size_t block_values = std::size_t{1} << 15;
  std::vector<double> values;
  stream_blocks(header, block_values, 1, [&](std::span<const std::byte> block) {
    values.resize(block.size() / header.encoding.bytes_per_value());
    header.encoding.decode(block.data(), values);
    visit(values);
  });
}

Image read_image(const std::filesystem::path& file) {
  Image image{.header = read_header(file)};
  const std::size_t count = data_bytes(image.header) / image.header.encoding.bytes_per_value();
  require_memory(count * sizeof(double), "its values", file);
  image.values.reserve(count);
  stream_values(image.header,
                [&](std::span<const double> values) { append(image.values, values); });
  return image;
}

}  // namespace numerus::imaging
