#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "numerus/store/file_lock.hpp"

namespace numerus {

/// Whether `name`, taken from a folder, names a file within it.
[[nodiscard]] bool stays_inside(const std::filesystem::path& name);

struct OutputOptions {
  /// Such as Invocation::command. One command never replaces the results of another.
  std::string command;
  /// Files that the run is sure to write, so that a clash is found before the slow work.
  std::vector<std::filesystem::path> names;
  /// Runs with different parts share a folder, each with its own lock and manifest.
  std::string part;
  /// Waits for another run's lock in place of refusing.
  bool wait = false;
  /// Takes a sentence on each edited result that was kept. May be empty.
  std::function<void(const std::string&)> tell;
};

/// The results of one run. Files are written aside, and commit() puts them in place of the earlier
/// run's. Without it the folder stays as it was. Files that no manifest lists are never touched,
/// and a result that was edited is kept under another name.
///
/// Make one before the slow work: it takes the lock and checks that the folder can be written.
class OutputFolder {
 public:
  /// Throws InputError if another run holds the folder, it cannot be written, it holds another
  /// command's results, or one of `options.names` is a file of the user's.
  OutputFolder(std::filesystem::path folder, OutputOptions options);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  /// The folder, as the user named it.
  [[nodiscard]] const std::filesystem::path& path() const { return folder_; }

  /// Where to write the result `name`, which may have folders: "figures/null.svg".
  [[nodiscard]] std::filesystem::path file(const std::filesystem::path& name) const;
  void write(const std::filesystem::path& name, std::string_view bytes) const;

  /// Refuses inputs that commit() would replace or remove.
  void protect(const std::vector<std::filesystem::path>& inputs) const;
  /// Publishes every file that was written, and removes those that only the earlier run wrote.
  void commit();
  /// After commit(), the names of the results.
  [[nodiscard]] const std::set<std::filesystem::path>& published() const { return earlier_; }

 private:
  void lock();
  void release() noexcept;
  void check_free(const std::filesystem::path& name) const;
  void finish_commit() const;

  std::filesystem::path folder_;
  OutputOptions options_;
  std::filesystem::path state_;  ///< Holds the lock, the manifest and the files written aside.
  std::vector<std::filesystem::path> created_;  ///< Innermost first.
  std::set<std::filesystem::path> earlier_;
  std::optional<FileLock> lock_;
};

}  // namespace numerus
