#include "common/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <string>
#include <thread>

#include "common/progress.hpp"
#include "numerus/core/error.hpp"

namespace numerus::app {
namespace {

/// The last holder may have removed the file between our opening and locking it.
bool still_named(int descriptor, const std::filesystem::path& file) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && stat(file.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

FileLock::FileLock(const std::filesystem::path& file, bool wait) {
  while (true) {
    const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    const int error = descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (error == 0 && still_named(descriptor, file)) {
      descriptor_ = descriptor;
      return;
    }
    if (descriptor >= 0) close(descriptor);
    if (error != 0 && error != EWOULDBLOCK) {
      throw InputError({.file = file,
                        .cause = std::string("cannot take this lock: ") + std::strerror(error),
                        .remedy = "Choose a folder that you can write to and that has locks."});
    }
    if (error != 0 && !wait) return;
    // Polling leaves room for Ctrl-C, which a blocking flock would sit out.
    stop_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

FileLock::~FileLock() {
  if (held()) close(descriptor_);
}

}  // namespace numerus::app
