#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>

#include "numerus/core/error.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::tables {

struct Deflater {
  Deflater() {
    isal_deflate_init(&stream);
    stream.gzip_flag = IGZIP_GZIP;
    stream.level = 1;
    stream.level_buf = workspace.data();
    stream.level_buf_size = workspace.size();
  }

  isal_zstream stream = {};
  std::vector<std::uint8_t> workspace = std::vector<std::uint8_t>(ISAL_DEF_LVL1_DEFAULT);
  std::vector<std::uint8_t> output = std::vector<std::uint8_t>(256 << 10);
};

struct AtomicFile::State {
  explicit State(const std::filesystem::path& path) : name(path) {
    if (name.extension() == ".gz") deflater = std::make_unique<Deflater>();
    std::error_code ignored;
    if (std::filesystem::is_other(name, ignored) || name == "/dev/stdout") {
      // A pipe or a device, such as /dev/stdout, must be written to and never replaced.
      descriptor = ::open(name.c_str(), O_WRONLY | O_CLOEXEC);
    } else {
      // Random, since process IDs repeat across the machines that share a folder.
      std::random_device random;
      draft = name.parent_path() / fmt::format(".numerus-{:08x}{:08x}.tmp", random(), random());
      descriptor = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (descriptor < 0) fail();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (descriptor >= 0) ::close(descriptor);
    if (!draft.empty()) ::unlink(draft.c_str());
  }

  [[noreturn]] void fail() const {
    const int code = errno;
    if (code == ENOSPC || code == EDQUOT) {
      throw InputError({.file = name.string(),
                        .cause = code == ENOSPC ? "cannot be written: the disk is full"
                                                : "cannot be written: the disk quota is used up",
                        .remedy = "Free some space, or write to another disk."});
    }
    throw InputError({.file = name.string(),
                      .cause = "cannot be written: " + std::generic_category().message(code)});
  }

  void put(const std::uint8_t* bytes, std::size_t size) const {
    while (size > 0) {
      const ssize_t count = ::write(descriptor, bytes, size);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail();
      bytes += count;
      size -= count;
    }
  }

  void deflate(const std::uint8_t* bytes, std::uint32_t size, bool last) const {
    isal_zstream& stream = deflater->stream;
    stream.next_in = const_cast<std::uint8_t*>(bytes);  // ISA-L only reads it.
    stream.avail_in = size;
    stream.end_of_stream = last;
    while (stream.avail_in > 0 || (last && stream.internal_state.state != ZSTATE_END)) {
      stream.next_out = deflater->output.data();
      stream.avail_out = deflater->output.size();
      if (isal_deflate(&stream) != COMP_OK) throw std::logic_error("ISA-L could not deflate");
      put(deflater->output.data(), deflater->output.size() - stream.avail_out);
    }
  }

  std::filesystem::path name;
  std::filesystem::path draft;
  int descriptor = -1;
  std::unique_ptr<Deflater> deflater;
};

AtomicFile::AtomicFile(const std::filesystem::path& file) : state_(std::make_unique<State>(file)) {}
AtomicFile::AtomicFile(AtomicFile&&) noexcept = default;
AtomicFile& AtomicFile::operator=(AtomicFile&&) noexcept = default;
AtomicFile::~AtomicFile() = default;

void AtomicFile::write(const void* bytes, std::size_t size) {
  const auto* start = static_cast<const std::uint8_t*>(bytes);
  if (!state_->deflater) return state_->put(start, size);
  constexpr std::size_t most = 1U << 30;
  for (std::size_t done = 0; done < size; done += most) {
    state_->deflate(start + done, std::min(size - done, most), false);
  }
}

void AtomicFile::commit() {
  State& state = *state_;
  if (state.deflater) state.deflate(nullptr, 0, true);
  // Network file systems report a full disk only now, and a crash must not leave an empty file.
  if (!state.draft.empty() && ::fdatasync(state.descriptor) != 0 && errno != EINVAL) state.fail();
  if (::close(std::exchange(state.descriptor, -1)) != 0) state.fail();
  if (!state.draft.empty() && ::rename(state.draft.c_str(), state.name.c_str()) != 0) state.fail();
  state.draft.clear();
}

void write_file(const std::filesystem::path& file, std::string_view bytes) {
  AtomicFile output(file);
  output.write(bytes);
  output.commit();
}

}  // namespace numerus::tables
