#pragma once

#include <filesystem>

namespace numerus::app {

/// An exclusive lock between processes or threads, which the system frees if its holder dies.
/// The file is created if need be, and its holder may remove it.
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
  int descriptor_ = -1;
};

}  // namespace numerus::app
