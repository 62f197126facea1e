#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace numerus {

/// What decides a stage's results, beside the version of Numerus.
struct Recipe {
  /// Compared by name, size and time, so the data may be mounted elsewhere on another machine.
  std::vector<std::filesystem::path> inputs;
  std::string options;  ///< Any text that changes when a result could.

  [[nodiscard]] std::string fingerprint() const;
};

/// Takes the files of a stage, by their paths inside the output folder. They appear there in this
/// order and leave in reverse, so the file that others look for goes last. Not for several threads.
class StageOutput {
 public:
  explicit StageOutput(std::filesystem::path scratch) : scratch_(std::move(scratch)) {}

  void write(const std::filesystem::path& file, std::string_view bytes);
  /// Where to write a file by other means. The path has the file's extension.
  [[nodiscard]] std::filesystem::path place(const std::filesystem::path& file);

  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }

 private:
  std::filesystem::path scratch_;
  std::vector<std::filesystem::path> files_;
};

enum class StageState { unfinished, done, failed };

struct StageStatus {
  StageState state = StageState::unfinished;
  std::vector<std::filesystem::path> files;  ///< If done: full paths, in the order written.
  std::string error;                         ///< If failed.
};

/// A step whose files are made again only when its recipe changes. Any number of stages, threads
/// and processes may share an output folder, and any may be killed at any moment.
///
/// Results that are out of date leave the folder before the work starts, so a failure or a crash
/// never leaves them to pass for current. They are held in OUT/.numerus until new ones are whole,
/// and come back without work if their recipe does. No other file is ever replaced or removed.
class Stage {
 public:
  /// `name` is a file name that no other stage of the folder has.
  Stage(std::filesystem::path out, const std::string& name);

  /// Runs `work` unless the results are current, and returns whether it did. Waits for another
  /// process that is running the stage. What `work` throws is recorded and passed on.
  bool run(const Recipe& recipe, const std::function<void(StageOutput&)>& work) const;

  [[nodiscard]] bool is_current(const Recipe& recipe) const;
  [[nodiscard]] StageStatus status() const;

  /// Takes the results out of the folder, and leaves the stage unfinished.
  void set_aside() const;
  /// The same, unless another process has just made them by this recipe.
  void set_aside_unless(const Recipe& recipe) const;
  /// As set_aside(), for a stage that is no longer expected: stage_names() then leaves it out.
  void retire() const;

 private:
  void hold() const;
  void make(const std::string& fingerprint, const std::function<void(StageOutput&)>& work) const;
  void publish() const;

  std::filesystem::path out_;
  std::filesystem::path state_;
};

/// The stages that have been run or set aside in a folder, in natural order.
[[nodiscard]] std::vector<std::string> stage_names(const std::filesystem::path& out);

}  // namespace numerus
