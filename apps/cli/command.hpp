#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cli/console.hpp"
#include "numerus/store/options.hpp"
#include "numerus/store/provenance.hpp"

namespace numerus::app {

/// A command, or a group of them.
///
///     Command& command = parent.subcommand("count", "Count the rows of a table");
///     auto& options = command.make<CountOptions>();
///     declare(command, options);
///     command.example("numerus count scores.csv --skip 2");
///     command.on_run([&options](const Invocation& invocation) { ... });
class Command : public OptionSet {
 public:
  Command(std::string name, std::string summary)
      : name_(std::move(name)), summary_(std::move(summary)) {}

  Command& subcommand(std::string name, std::string summary) {
    Command& added = subcommands_.emplace_back(std::move(name), std::move(summary));
    added.only = only;
    return added;
  }
  /// A command line for the foot of the help. May be called several times.
  void example(std::string command_line) { examples_.push_back(std::move(command_line)); }
  /// What the command does. It fails by throwing: UsageError gives status 2, all else 1.
  void on_run(std::function<void(const Invocation&)> action) { action_ = std::move(action); }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& summary() const { return summary_; }
  [[nodiscard]] std::list<Command>& subcommands() { return subcommands_; }
  /// Empty for a group.
  [[nodiscard]] const auto& action() const { return action_; }

  /// Whether [[out]] only keeps what the command has found, so that a front end may do without.
  bool out_holds_results = false;
  /// The one command that will be run, if that is known. Declaring many outlasts a small test.
  std::string only;

  /// A default-made T that lives as long as the command, to bind options to.
  template <class T>
  T& make() {
    auto object = std::make_shared<T>();
    owned_.push_back(object);
    return *object;
  }

 private:
  friend class CommandLine;

  std::string name_;
  std::string summary_;
  std::vector<std::string> examples_;
  std::list<Command> subcommands_;
  std::vector<std::shared_ptr<void>> owned_;
  std::function<void(const Invocation&)> action_;
};

/// The Spelling of a command line: --force-tr, --tr SECONDS.
[[nodiscard]] std::string as_flag(const std::string& key, const std::string& value);

/// The body of main(): parses, runs the chosen command, prints any error, and gives the exit
/// status: 0 done, 1 bad input, 2 wrong usage. `root` is named as users type it: "numerus fmri".
int run_program(Command& root, int argc, const char* const* argv);

}  // namespace numerus::app
