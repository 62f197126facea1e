#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace numerus::tables {

/// Streams the bytes of a file, inflating it if it starts as gzip does. "-" is standard input.
///
/// Throws InputError if the file cannot be read, or its gzip data is cut short or damaged.
class ByteReader {
 public:
  explicit ByteReader(const std::filesystem::path& file);
  ByteReader(ByteReader&&) noexcept;
  ByteReader& operator=(ByteReader&&) noexcept;
  ~ByteReader();

  /// Inflates straight into `buffer`. Returns less than `size` only at the end of the data.
  [[nodiscard]] std::size_t read(void* buffer, std::size_t size);
  /// As read(), but throws if the data ends first.
  void read_exactly(void* buffer, std::size_t size);
  /// Moves ahead, seeking where the file allows. Throws if the data ends first.
  void skip(std::uint64_t size);
  /// Reads what is left of a gzip file, whose checksum is only verified at its end.
  void finish();
  /// Reads on in a plain file as one zlib stream, which is how MAT files hold a variable.
  void start_zlib();

  [[nodiscard]] bool compressed() const;
  /// The size on disk; nothing for a pipe.
  [[nodiscard]] std::optional<std::uint64_t> file_size() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// While one exists, each ByteReader of the process notes the state in which it first met its file.
class ReadWatch {
 public:
  ReadWatch();
  ReadWatch(const ReadWatch&) = delete;
  ReadWatch& operator=(const ReadWatch&) = delete;
  ~ReadWatch();

  /// Throws InputError if the file was read under the watch, and has been written or replaced
  /// since.
  static void check_unchanged(const std::filesystem::path& file);
};

/// All of a file, inflated if it is gzipped.
[[nodiscard]] std::string read_file(const std::filesystem::path& file);

/// A file that appears whole, on commit(), or not at all. Until then an earlier file of that name
/// stays as it was. A name that ends in .gz is gzipped.
///
/// Throws an InputError that names the file and the cause, such as a full disk.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& file);
  AtomicFile(AtomicFile&&) noexcept;
  AtomicFile& operator=(AtomicFile&&) noexcept;
  ~AtomicFile();

  /// Not buffered: pass large pieces.
  void write(const void* bytes, std::size_t size);
  void write(std::string_view bytes) { write(bytes.data(), bytes.size()); }
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Writes `bytes` as one AtomicFile.
void write_file(const std::filesystem::path& file, std::string_view bytes);

/// XXH3 with 64 bits, as 16 hex digits: what `xxhsum -H3` prints. A file is hashed as stored.
[[nodiscard]] std::string hash_bytes(std::string_view bytes);
[[nodiscard]] std::string hash_file(const std::filesystem::path& file);

/// Whether there is such a file, folder or Loan.
[[nodiscard]] bool source_exists(const std::string& source);

/// The file that a source names: data.mat for data.mat:scores.
[[nodiscard]] std::filesystem::path source_file(const std::string& source);

}  // namespace numerus::tables
