#include "support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <utility>

#include <regex>
#include <sstream>

#include <gtest/gtest.h>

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

/// Every refusal that any test meets may name only options that its command has.
void expect_advice_to_exist(const std::vector<std::string>& arguments, const std::string& message) {
  static const std::regex option("--[a-z][a-z0-9-]*");
  static const std::regex command("numerus((?: [a-z-]+)+): ");
  std::smatch name;
  if (!std::regex_search(message, option) || !std::regex_search(message, name, command)) return;
  std::vector<std::string> asking = {arguments[0]};
  std::istringstream words(name.str(1));
  for (std::string word; words >> word;) asking.push_back(word);
  asking.emplace_back("--help");
  const std::string help = Process(asking).wait().out;
  std::istringstream lines(message);
  for (std::string line; std::getline(lines, line);) {
    // A line may quote a whole other command.
    line = line.substr(
        0, std::min({line.find("numerus ", 1), line.find("iconv "), line.find("sbatch")}));
    for (std::sregex_iterator each(line.begin(), line.end(), option), end; each != end; ++each)
      EXPECT_NE(help.find(each->str()), std::string::npos) << message;
  }
}

Outcome run_numerus(std::vector<std::string> arguments, const std::string& input) {
  arguments.insert(arguments.begin(), program_path());
  Outcome outcome = Process(arguments, input).wait();
  // An option's key that no front end has spelled; see numerus/core/spelling.hpp.
  static const std::regex mark(R"(\[\[[a-z_]{2,}( [^\]]{1,40})?\]\])");
  for (const std::string* text : {&outcome.out, &outcome.err}) {
    std::smatch found;
    if (text->find("[[") != std::string::npos && std::regex_search(*text, found, mark) &&
        found.str() != "[[validation]]")
      throw std::logic_error("a message holds " + found.str());
  }
  if (outcome.status == 1) expect_advice_to_exist(arguments, outcome.err);
  return outcome;
}

}  // namespace numerus::test
