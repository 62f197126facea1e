#pragma once

#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/program.hpp"

namespace numerus::test {

/// Runs `numerus stats`, with `input` on stdin.
inline Outcome run_stats(std::vector<std::string> arguments, const std::string& input = "") {
  arguments.insert(arguments.begin(), "stats");
  return run_numerus(std::move(arguments), input);
}

/// What a command that must succeed prints with --json.
inline nlohmann::json stats_json(std::vector<std::string> arguments,
                                 const std::string& input = "") {
  arguments.emplace_back("--json");
  const Outcome outcome = run_stats(std::move(arguments), input);
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  return nlohmann::json::parse(outcome.out);
}

inline std::filesystem::path stats_reference() {
  return source_folder() / "tests/apps/stats/reference";
}

}  // namespace numerus::test
