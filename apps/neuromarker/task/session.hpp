#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "neuromarker/task/design.hpp"
#include "numerus/store/file_lock.hpp"

namespace numerus::neuromarker {

/// What the page measured. Both times count from the frame that first drew the dots.
struct DotAnswer {
  bool blue = false;
  double rt_ms = 0;
  double display_ms = 0;
};

/// Nobody compares dots this fast. Such a press was under way before they appeared.
inline constexpr double fastest_answer_ms = 150;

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

  /// The address at which the page was last served; empty for a new session.
  [[nodiscard]] const std::string& address() const { return address_; }
  void set_address(std::string address);

  /// Begins the next trial, or begins the unanswered one again.
  const DotTrial& show();
  /// Puts the answer to shown() on disk, and returns whether it was right. If that throws
  /// InputError, nothing has changed and it can be tried again.
  ///
  /// A press that came too early is only counted, and returns nothing: the trial is to be shown
  /// again.
  std::optional<bool> record(const DotAnswer& answer);

 private:
  void save_state() const;
  void load_state();
  void refuse_earlier_file() const;
  void replay();

  TaskDesign design_;
  std::filesystem::path file_;
  std::filesystem::path lock_file_;
  std::filesystem::path state_file_;  ///< What a new process needs beyond the answers.
  std::optional<FileLock> lock_;
  std::string saved_;  ///< What the file holds.
  int version_;
  std::string address_;
  std::optional<DotTrial> shown_;
  // Of the next trial, so far.
  std::size_t showings_ = 0;
  std::size_t early_presses_ = 0;
};

}  // namespace numerus::neuromarker
