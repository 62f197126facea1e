#pragma once

#include <filesystem>
#include <vector>

#include "numerus/store/json.hpp"
#include "numerus/store/options.hpp"

namespace numerus {

/// How an analysis was asked for.
struct Invocation {
  std::string command;                 ///< Such as "numerus stats anova".
  std::vector<std::string> arguments;  ///< As typed, with "numerus" first.
  std::vector<ResolvedOption> options;
  std::string call;  ///< In place of the arguments, from a front end that is no shell.

  [[nodiscard]] bool given(const std::string& key) const;
  /// Notes the value that an option turned out to have.
  void record(const std::string& key, std::vector<OptionValue> values);
  /// The arguments, quoted so that a shell reads them back.
  [[nodiscard]] std::string command_line() const;
};

/// `word` as one argument of a POSIX shell.
[[nodiscard]] std::string shell_quoted(const std::string& word);

/// Each option's value under its name.
[[nodiscard]] Json options_json(const std::vector<ResolvedOption>& resolved);

/// The `provenance` of a summary.json: version, command, resolved options, seed, and the size and
/// hash of each input file. An input that is no regular file, such as "-", is listed unhashed.
///
/// Throws InputError if an input has changed since it was read.
[[nodiscard]] Json provenance(const Invocation& invocation,
                              const std::vector<std::filesystem::path>& inputs,
                              unsigned threads = 0);

}  // namespace numerus
