#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "support/files.hpp"

namespace numerus::test {

struct Outcome {
  int status = 0;  ///< As a shell gives it: 128 plus the number of a fatal signal.
  std::string out;
  std::string err;
};

/// A running program. `arguments[0]` is a path, or a name on the PATH.
class Process {
 public:
  explicit Process(std::vector<std::string> arguments, const std::string& input = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void signal(int number) const;
  /// What it has written to stdout so far.
  [[nodiscard]] std::string output() const { return file_text(streams_ / "out"); }
  Outcome wait();

 private:
  ScratchFolder streams_;
  pid_t id_ = 0;
};

/// The path of a program that was built, such as "numerus".
std::string program_path(const std::string& name = "numerus");

/// Runs the built `numerus` to its end, with `input` on stdin.
Outcome run_numerus(std::vector<std::string> arguments, const std::string& input = "");

void expect_advice_to_exist(const std::vector<std::string>& arguments, const std::string& message);

}  // namespace numerus::test
