#pragma once

#include <filesystem>
#include <string>
#include <utility>

#include "numerus/core/error.hpp"

namespace numerus::imaging {

[[noreturn]] inline void refuse(const std::filesystem::path& file, std::string cause,
                                std::string remedy = {}) {
  throw InputError({.file = file.string(), .cause = std::move(cause), .remedy = std::move(remedy)});
}

/// Runs `read` on a table in which a number may not be missing, so that its errors do not suggest
/// a code for missing values.
template <class Read>
auto expecting_numbers(const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    Problem problem = error.problem();
    if (problem.remedy.find("[[missing_value") == std::string::npos) throw;
    problem.remedy = "Correct the cell.";
    throw InputError(std::move(problem));
  }
}

}  // namespace numerus::imaging
