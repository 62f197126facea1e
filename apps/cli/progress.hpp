#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "cli/console.hpp"
#include "numerus/core/progress.hpp"

namespace numerus::app {

/// From here on, Ctrl-C, SIGTERM and SIGHUP only set a flag, so that the program can unwind and
/// tidy up. A second signal ends it at once. ProgressLine and Output call this themselves.
/// Under a Capture, signals stay with its front end.
void catch_interrupts();
/// Ends the program by the signal that was caught, if any, so that a calling script stops too.
void resume_interrupt();

/// "Permutations  41%  3 s left" on stderr, if that is a terminal. Erased with the object.
class ProgressLine {
 public:
  explicit ProgressLine(std::string label);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  /// Returns false after an interrupt. Call it from one thread at a time.
  bool update(std::size_t done, std::size_t total);
  /// update(), for a library's options. The object must outlive its use.
  [[nodiscard]] Progress callback();
  /// Clears the line so that a message can be printed. The next update draws it again.
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  Capture* capture_ = Capture::current;
  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point began_ = Clock::now();
  Clock::time_point last_drawn_ = began_;
};

}  // namespace numerus::app
