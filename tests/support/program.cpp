#include "support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <utility>

namespace numerus::test {

Process::Process(std::vector<std::string> arguments, const std::string& input) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto redirect = [&](int stream, const char* name, const std::string& bytes) {
    posix_spawn_file_actions_addopen(&actions, stream, streams_.write(name, bytes).c_str(), O_RDWR,
                                     0);
  };
  redirect(STDIN_FILENO, "in", input);
  redirect(STDOUT_FILENO, "out", "");
  redirect(STDERR_FILENO, "err", "");
  std::vector<char*> words(arguments.size() + 1);
  for (size_t k = 0; k < arguments.size(); ++k) words[k] = arguments[k].data();
  const int error =
      posix_spawnp(&id_, arguments.at(0).c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), arguments[0]);
}

Process::~Process() {
  if (id_ == 0) return;
  signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::signal(int number) const {
  if (id_ != 0) kill(id_, number);
}

Outcome Process::wait() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          file_text(streams_ / "out"), file_text(streams_ / "err")};
}

std::string program_path(const std::string& name) { return build_folder() / "bin" / name; }

Outcome run_numerus(std::vector<std::string> arguments, const std::string& input) {
  arguments.insert(arguments.begin(), program_path());
  return Process(std::move(arguments), input).wait();
}

}  // namespace numerus::test
