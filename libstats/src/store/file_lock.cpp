#include "numerus/store/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <fstream>
#include <mutex>
#include <string>

#include <fmt/format.h>

#include "numerus/core/error.hpp"
#include "numerus/store/interrupt.hpp"

namespace numerus {
namespace {

constexpr std::chrono::seconds heartbeat_period{5};
constexpr std::chrono::seconds silence_of_the_dead{60};

/// The last holder may have removed the file between our opening and locking it.
bool still_named(int descriptor, const std::filesystem::path& file) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && stat(file.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

/// Within which process IDs mean the same: a host, and on it a container.
std::string machine_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::error_code unknown;
  return fmt::format("{}/{}", host.data(),
                     std::filesystem::read_symlink("/proc/self/ns/pid", unknown).string());
}

bool holder_has_died(const std::filesystem::path& holder_file) {
  std::error_code gone;
  const auto last_beat = std::filesystem::last_write_time(holder_file, gone);
  if (gone) return false;
  std::string machine;
  pid_t process = 0;
  if (std::ifstream(holder_file) >> machine >> process && machine == machine_name()) {
    return kill(process, 0) != 0 && errno == ESRCH;
  }
  return std::chrono::file_clock::now() - last_beat > silence_of_the_dead;
}

/// Only the one who makes the folder may judge and remove, or a slow one would remove the next
/// holder's file. Returns whether the way is clear.
bool clear_dead_holder(const std::filesystem::path& holder_file) {
  if (!holder_has_died(holder_file)) return false;
  const std::string turn = holder_file.string() + ".clearing";
  if (mkdir(turn.c_str(), 0777) != 0) {
    if (holder_has_died(turn)) rmdir(turn.c_str());
    return false;
  }
  const bool removed = holder_has_died(holder_file) && unlink(holder_file.c_str()) == 0;
  rmdir(turn.c_str());
  return removed;
}

}  // namespace

FileLock::FileLock(const std::filesystem::path& file, bool wait) {
  for (int error = take(file); error != 0; error = take(file)) {
    if (error != EWOULDBLOCK) {
      throw InputError({.file = file,
                        .cause = std::string("cannot take this lock: ") + std::strerror(error),
                        .remedy = "Choose a folder that you can write to."});
    }
    if (!wait) return;
    // Polling leaves room for Ctrl-C, which a blocking flock would sit out.
    stop_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

int FileLock::take(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return errno;
  const int error = flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
  if (error == 0 && still_named(descriptor, file)) {
    descriptor_ = descriptor;
    return 0;
  }
  close(descriptor);
  if (error == 0) return take(file);
  return error == EWOULDBLOCK ? error : take_by_name(file);
}

int FileLock::take_by_name(const std::filesystem::path& file) {
  const std::filesystem::path holder_file = file.string() + ".holder";
  const int descriptor = open(holder_file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    if (errno != EEXIST) return errno;
    return clear_dead_holder(holder_file) ? take_by_name(file) : EWOULDBLOCK;
  }
  // If this fails, on a full disk, the heartbeat alone speaks for the holder.
  dprintf(descriptor, "%s %d\n", machine_name().c_str(), getpid());
  descriptor_ = descriptor;
  holder_file_ = holder_file;
  heartbeat_ = std::jthread([descriptor](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, heartbeat_period, [&] { return stop.stop_requested(); })) {
      futimens(descriptor, nullptr);
    }
  });
  return 0;
}

FileLock::~FileLock() {
  if (!held()) return;
  heartbeat_ = {};
  if (!holder_file_.empty() && still_named(descriptor_, holder_file_)) unlink(holder_file_.c_str());
  close(descriptor_);
}

}  // namespace numerus
