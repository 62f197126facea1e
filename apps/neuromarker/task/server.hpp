// The participant's browser draws and times. The server decides and saves.
#pragma once

#include <functional>
#include <string>

#include "neuromarker/task/session.hpp"

namespace numerus::neuromarker {

[[nodiscard]] const char* task_page_html();
[[nodiscard]] const char* task_page_script();

struct TaskServerOptions {
  int port = 0;  ///< Zero takes that of the interrupted session, or else a free one.
  /// Gets the page's address once it can be opened.
  std::function<void(const std::string&)> on_ready;
  /// Called after each saved answer, one call at a time.
  std::function<void()> on_answer;
};

/// Serves the page on 127.0.0.1 until the last answer is saved or the program is interrupted.
///
/// Throws InputError if the port is taken.
void serve_task(TaskSession& session, const TaskServerOptions& options);

}  // namespace numerus::neuromarker
