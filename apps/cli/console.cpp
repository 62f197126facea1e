#include "cli/console.hpp"

#include <cstdio>

#include "numerus/core/spelling.hpp"

namespace numerus::app {

void print_text(const std::string& text) {
  if (Capture::current == nullptr) return fmt::print("{}", text);
  Capture::current->text += text;
}

void announce(const std::string& text) {
  if (Capture* const capture = Capture::current) {
    const std::scoped_lock lock(capture->mutex);
    return capture->news.announcements.push_back(text);
  }
  print_text(text);
  std::fflush(stdout);
}

std::function<void(const std::string&)> warner() {
  return [capture = Capture::current](const std::string& line) {
    if (capture != nullptr) {
      const std::scoped_lock lock(capture->mutex);
      return capture->news.warnings.push_back(spelled(line));
    }
    std::fflush(stdout);
    fmt::print(stderr, "{}\n", spelled(line));
  };
}

void warn(const std::string& line) { warner()(line); }

void give_summary(const Json& summary, bool json) {
  if (!json && Capture::current == nullptr) return;
  const std::string text = json_text(summary);
  if (json) print_text(text);
  if (Capture::current != nullptr) Capture::current->summary = text;
}

std::filesystem::path program_folder() {
  if (Capture::current != nullptr) return Capture::current->programs;
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

}  // namespace numerus::app
