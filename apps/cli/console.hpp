// Where a command's words go: to the terminal, or to a front end that captures them.
#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "numerus/store/json.hpp"

namespace numerus::app {

/// What a command leaves with a front end that is no terminal.
struct Capture {
  /// The one of this thread's command; null in a terminal.
  static inline thread_local Capture* current = nullptr;

  // From the front end.
  std::filesystem::path programs;  ///< The folder of `numerus`, for Slurm scripts.
  std::function<std::string(const std::string& atlas)> atlas_nodes;
  bool folder_is_scratch = false;

  // While the command runs.
  struct News {
    std::vector<std::string> warnings, announcements;
    std::string task;  ///< Empty between tasks.
    double share_done = 0;
  };
  std::mutex mutex;
  News news;

  // When it has ended.
  std::string text;
  std::string summary;  ///< JSON.
  std::vector<std::string> notes;
  std::filesystem::path folder;
  std::vector<std::filesystem::path> files;  ///< Within the folder.
  std::function<std::string()> figure;       ///< Draws the SVG of a command that has no report.
};

void print_text(const std::string& text);

template <class... Values>
void print(fmt::format_string<Values...> format, Values&&... values) {
  print_text(fmt::format(format, std::forward<Values>(values)...));
}

/// Text that must be seen before the command ends.
void announce(const std::string& text);

/// A line for standard error, whose options are spelled here.
void warn(const std::string& line);
/// warn(), for any thread of the command.
[[nodiscard]] std::function<void(const std::string&)> warner();

/// Prints it if [[json]] asks for that. A Capture always gets it.
void give_summary(const Json& summary, bool json);

/// The folder of this program and its parts.
[[nodiscard]] std::filesystem::path program_folder();

}  // namespace numerus::app
