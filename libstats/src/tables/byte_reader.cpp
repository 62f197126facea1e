#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "numerus/core/error.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/tables/files.hpp"
#include "tables/source.hpp"

namespace numerus::tables {

/// Small enough to stay in the cache between the kernel's copy and its use.
constexpr std::size_t piece_size = 256 << 10;

namespace {

auto stamp_of(const struct stat& status) {
  return std::tuple(status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

struct Watched {
  std::mutex mutex;
  std::size_t watches = 0;
  std::map<std::string, decltype(stamp_of({}))> stamps;
};

Watched& watched() {
  static Watched files;
  return files;
}

}  // namespace

ReadWatch::ReadWatch() {
  const std::scoped_lock lock(watched().mutex);
  ++watched().watches;
}

ReadWatch::~ReadWatch() {
  const std::scoped_lock lock(watched().mutex);
  if (--watched().watches == 0) watched().stamps.clear();
}

void ReadWatch::check_unchanged(const std::filesystem::path& file) {
  struct stat status = {};
  const bool is_there = ::stat(file.c_str(), &status) == 0;
  const std::scoped_lock lock(watched().mutex);
  const auto first = watched().stamps.find(file);
  if (first == watched().stamps.end() || (is_there && first->second == stamp_of(status))) return;
  throw InputError(
      {.file = file,
       .cause = "it changed while the command ran, so the results would not be those of this file",
       .remedy = "Run the command again."});
}

/// The bytes of a file as they are stored.
class RawFile {
 public:
  explicit RawFile(const std::filesystem::path& file)
      : name_(file == "-" ? "standard input" : file.string()) {
    if (const auto lent = find_loan(name_)) {
      pieces_.assign(lent->pieces.rbegin(), lent->pieces.rend());
      if (!lent->columns.empty()) pieces_ = {text_ = lent_text(*lent)};
      size_ = 0;
      for (const std::string_view piece : pieces_) *size_ += piece.size();
      return;
    }
    descriptor_ = file == "-" ? ::dup(STDIN_FILENO) : ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail();
    struct stat status = {};
    if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return;
    size_ = status.st_size;
    const std::scoped_lock lock(watched().mutex);
    if (watched().watches > 0) watched().stamps.try_emplace(name_, stamp_of(status));
  }
  RawFile(const RawFile&) = delete;
  RawFile& operator=(const RawFile&) = delete;
  ~RawFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }

  std::size_t read(std::uint8_t* buffer, std::size_t size) {
    if (descriptor_ < 0) return take(buffer, size);
    std::size_t done = 0;
    while (done < size) {
      const ssize_t count = ::read(descriptor_, buffer + done, size - done);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) fail();
      if (count > 0) done += count;
    }
    return done;
  }

  /// False if that passes the end.
  bool seek_ahead(std::uint64_t distance) {
    if (distance > *size_) return false;
    if (descriptor_ < 0) return take(nullptr, distance) == distance;
    const off_t position = ::lseek(descriptor_, static_cast<off_t>(distance), SEEK_CUR);
    if (position < 0) fail();
    return static_cast<std::uint64_t>(position) <= *size_;
  }

 private:
  /// Moves on in lent bytes, and copies them if there is a buffer.
  std::size_t take(std::uint8_t* buffer, std::size_t size) {
    std::size_t done = 0;
    while (done < size && !pieces_.empty()) {
      const std::string_view part = pieces_.back().substr(0, size - done);
      if (buffer != nullptr) std::memcpy(buffer + done, part.data(), part.size());
      done += part.size();
      pieces_.back().remove_prefix(part.size());
      if (pieces_.back().empty()) pieces_.pop_back();
    }
    return done;
  }

  [[noreturn]] void fail() const {
    const int code = errno;
    if (code == ENOENT) throw InputError({.file = name_, .cause = "there is no such file"});
    if (code == EISDIR) throw InputError({.file = name_, .cause = "this is a folder, not a file"});
    throw InputError(
        {.file = name_, .cause = "cannot be read: " + std::generic_category().message(code)});
  }

  std::string name_;
  int descriptor_ = -1;                   ///< None for a loan.
  std::vector<std::string_view> pieces_;  ///< What is left of a loan, with the next one last.
  std::string text_;
  std::optional<std::uint64_t> size_;
};

struct ByteReader::State {
  explicit State(const std::filesystem::path& path) : file(path) {
    waiting = file.read(next, 2);
    if (waiting < 2 || next[0] != 0x1f || next[1] != 0x8b) return;
    inflater = std::make_unique_for_overwrite<inflate_state>();
    start_member();
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(
        {.file = file.name(), .cause = cause, .remedy = "Copy or download the file again."});
  }

  /// Tops up the input. False if the file had no more.
  bool refill() {
    std::memmove(input.get(), next, waiting);
    next = input.get();
    const std::size_t count = file.read(next + waiting, piece_size - waiting);
    waiting += count;
    return count > 0;
  }

  void start_member() {
    // ISA-L 2.30 forgets its place in a header that is split over two calls.
    if (waiting < piece_size / 4) refill();
    isal_inflate_init(inflater.get());
    inflater->crc_flag = zlib ? ISAL_ZLIB : ISAL_GZIP;
  }

  /// Passes over the zeros that tape tools pad with. False at the end of the file.
  bool next_member() {
    while (!zlib && (waiting > 0 || refill())) {
      if (*next != 0) {
        start_member();
        return true;
      }
      ++next;
      --waiting;
    }
    return false;
  }

  std::size_t inflate(std::uint8_t* buffer, std::size_t size) {
    std::size_t done = 0;
    while (done < size) {
      if (inflater->block_state == ISAL_BLOCK_FINISH && !next_member()) break;
      const bool starved = waiting == 0 && !refill();
      inflater->next_in = next;
      inflater->avail_in = waiting;
      inflater->next_out = buffer + done;
      inflater->avail_out = std::min<std::size_t>(size - done, 1U << 30);
      if (isal_inflate(inflater.get()) != ISAL_DECOMP_OK) fail("the compressed data is damaged");
      next = inflater->next_in;
      waiting = inflater->avail_in;
      const std::size_t made = inflater->next_out - (buffer + done);
      done += made;
      if (starved && made == 0 && inflater->block_state != ISAL_BLOCK_FINISH) {
        fail("the file is truncated: its compressed data ends early");
      }
    }
    return done;
  }

  std::size_t copy(std::uint8_t* buffer, std::size_t size) {
    const std::size_t held = std::min(size, waiting);
    std::copy_n(next, held, buffer);
    next += held;
    waiting -= held;
    return held + file.read(buffer + held, size - held);
  }

  RawFile file;
  std::unique_ptr<std::uint8_t[]> input =
      std::make_unique_for_overwrite<std::uint8_t[]>(piece_size);
  std::uint8_t* next = input.get();
  std::size_t waiting = 0;
  std::unique_ptr<inflate_state> inflater;
  bool zlib = false;
};

ByteReader::ByteReader(const std::filesystem::path& file) : state_(std::make_unique<State>(file)) {}
ByteReader::ByteReader(ByteReader&&) noexcept = default;
ByteReader& ByteReader::operator=(ByteReader&&) noexcept = default;
ByteReader::~ByteReader() = default;

std::size_t ByteReader::read(void* buffer, std::size_t size) {
  auto* bytes = static_cast<std::uint8_t*>(buffer);
  return compressed() ? state_->inflate(bytes, size) : state_->copy(bytes, size);
}

void ByteReader::read_exactly(void* buffer, std::size_t size) {
  if (read(buffer, size) < size) state_->fail("the file is truncated: its data ends early");
}

void ByteReader::skip(std::uint64_t size) {
  if (!compressed() && file_size() && size > state_->waiting) {
    if (!state_->file.seek_ahead(size - std::exchange(state_->waiting, 0))) {
      state_->fail("the file is truncated: its data ends early");
    }
    return;
  }
  std::vector<char> unused(std::min<std::uint64_t>(size, piece_size));
  for (; size > unused.size(); size -= unused.size()) read_exactly(unused.data(), unused.size());
  read_exactly(unused.data(), size);
}

void ByteReader::finish() {
  if (!compressed()) return;
  std::vector<char> unused(64 << 10);
  while (read(unused.data(), unused.size()) > 0) {
  }
}

void ByteReader::start_zlib() {
  state_->zlib = true;
  state_->inflater = std::make_unique_for_overwrite<inflate_state>();
  state_->start_member();
}

bool ByteReader::compressed() const { return state_->inflater != nullptr; }

std::optional<std::uint64_t> ByteReader::file_size() const { return state_->file.size(); }

std::string read_file(const std::filesystem::path& file) {
  ByteReader reader(file);
  require_memory(reader.file_size().value_or(0), "its contents", file);
  std::string bytes(reader.file_size().value_or(4096) + 1, '\0');
  std::size_t size = 0;
  while ((size += reader.read(bytes.data() + size, bytes.size() - size)) == bytes.size()) {
    require_memory(2.0 * size, "its contents", file);
    bytes.resize(2 * size);
  }
  bytes.resize(size);
  return bytes;
}

std::string hash_bytes(std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

std::string hash_file(const std::filesystem::path& file) {
  if (const auto lent = find_loan(file)) return lent_hash(*lent);
  RawFile raw(file);
  XXH3_state_t state = {};
  XXH3_64bits_reset(&state);
  std::vector<std::uint8_t> piece(piece_size);
  while (const std::size_t size = raw.read(piece.data(), piece.size())) {
    XXH3_64bits_update(&state, piece.data(), size);
  }
  return fmt::format("{:016x}", XXH3_64bits_digest(&state));
}

}  // namespace numerus::tables
