#pragma once

#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/program.hpp"

namespace numerus::test {

using Arguments = std::vector<std::string>;

inline Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Runs a command that must succeed, and returns what --json prints.
inline nlohmann::json run_json(const Arguments& arguments) {
  const Outcome outcome = run_numerus(arguments + Arguments{"--json"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return nlohmann::json::parse(outcome.out);
}

/// Every file under a folder, by name.
inline std::map<std::string, std::string> contents(const std::filesystem::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = file_text(entry);
  }
  return files;
}

}  // namespace numerus::test
