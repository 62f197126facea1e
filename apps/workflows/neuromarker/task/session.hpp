#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "common/file_lock.hpp"
#include "workflows/neuromarker/task/design.hpp"

namespace numerus::neuromarker {

/// What the page measured. Both times count from the frame that first drew the dots.
struct DotAnswer {
  bool blue = false;
  double rt_ms = 0;
  double display_ms = 0;
};

/// One participant's trials and their file, FOLDER/ID_dots.tsv, which exists from the first answer.
class TaskSession {
 public:
  /// Throws InputError if the folder cannot be written, the participant is being tested, or has a
  /// file there already. With `resume` that file must be unfinished, and from the same settings.
  TaskSession(const TaskSettings& settings, const std::filesystem::path& folder, bool resume);
  ~TaskSession();

  [[nodiscard]] const TaskDesign& design() const { return design_; }
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  /// The trial that awaits an answer, if any.
  [[nodiscard]] const std::optional<DotTrial>& shown() const { return shown_; }

  /// Begins the next trial, or begins the unanswered one again.
  const DotTrial& show();
  /// Puts the answer to shown() on disk, and returns whether it was right. If that throws
  /// InputError, nothing has changed and it can be tried again.
  bool record(const DotAnswer& answer);

 private:
  void refuse_earlier_file() const;
  void replay();

  TaskDesign design_;
  std::filesystem::path file_;
  std::filesystem::path lock_file_;
  std::optional<app::FileLock> lock_;
  std::string saved_;  ///< What the file holds.
  std::optional<DotTrial> shown_;
};

}  // namespace numerus::neuromarker
