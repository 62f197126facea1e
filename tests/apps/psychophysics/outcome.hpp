#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/program.hpp"

namespace numerus::test {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// What a command that must succeed prints with --json.
inline nlohmann::json numerus_json(const Words& arguments, const std::string& input = "") {
  const Outcome outcome = run_numerus(arguments + Words{"--json"}, input);
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  return nlohmann::json::parse(outcome.out);
}

inline void expect_failure(const Outcome& outcome, int status, const std::string& text) {
  EXPECT_EQ(outcome.status, status) << text;
  EXPECT_THAT(outcome.err, testing::HasSubstr(text));
}

}  // namespace numerus::test
