#include "cli/progress.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "numerus/store/interrupt.hpp"
#include "numerus/store/words.hpp"

namespace numerus::app {
namespace {

std::atomic<int> caught_signal = 0;

void on_signal(int number) {
  caught_signal = number;
  is_interrupted = true;
}

}  // namespace

void catch_interrupts() {
  if (Capture::current != nullptr) return;
  static std::once_flag once;
  std::call_once(once, [] {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
      action.sa_handler = on_signal;
      action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
      sigaction(number, &action, nullptr);
    }
  });
}

void resume_interrupt() {
  if (caught_signal != 0) std::raise(caught_signal);
}

ProgressLine::ProgressLine(std::string label)
    : label_(std::move(label)), on_terminal_(isatty(STDERR_FILENO) == 1) {
  catch_interrupts();
}

bool ProgressLine::update(std::size_t done, std::size_t total) {
  const Clock::time_point now = Clock::now();
  if (capture_ != nullptr) {
    const std::scoped_lock lock(capture_->mutex);
    capture_->news.task = label_;
    capture_->news.share_done = static_cast<double>(done) / static_cast<double>(total);
  } else if (on_terminal_ && done > 0 && done <= total &&
             now - last_drawn_ > std::chrono::milliseconds(200)) {
    const double share = static_cast<double>(done) / static_cast<double>(total);
    const double seconds = std::chrono::duration<double>(now - began_).count();
    fmt::print(stderr, "\r{}  {:3.0f}%  {} left\x1b[K", label_, 100 * share,
               duration_text(seconds * (1 - share) / share));
    last_drawn_ = now;
    drawn_ = true;
  }
  return !interrupted();
}

Progress ProgressLine::callback() {
  return [this](std::size_t done, std::size_t total) { return update(done, total); };
}

void ProgressLine::erase() {
  if (capture_ != nullptr) {
    const std::scoped_lock lock(capture_->mutex);
    capture_->news.task.clear();
  }
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace numerus::app
