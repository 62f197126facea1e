#pragma once

#include <filesystem>
#include <thread>

namespace numerus {

/// An exclusive lock between processes or threads, which is freed if its holder dies.
/// The file is created if need be, and its holder may remove it.
///
/// On a file system without flock, as Lustre and NFS can be mounted, the lock is a second file that
/// names its holder. One that died on another machine is given up after a minute.
class FileLock {
 public:
  /// Throws InputError if the file cannot be opened or locked, and Canceled on an interrupt.
  explicit FileLock(const std::filesystem::path& file, bool wait = true);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// False only if another holds the lock and `wait` was false.
  [[nodiscard]] bool held() const { return descriptor_ >= 0; }

 private:
  /// Each returns 0, EWOULDBLOCK if another holds the lock, or the cause of a failure.
  int take(const std::filesystem::path& file);
  int take_by_name(const std::filesystem::path& file);

  int descriptor_ = -1;
  std::filesystem::path holder_file_;
  std::jthread heartbeat_;
};

}  // namespace numerus
