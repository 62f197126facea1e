#pragma once

#include <filesystem>
#include <vector>

#include "common/command.hpp"
#include "common/json.hpp"

namespace numerus::app {

/// The `provenance` of a summary.json: version, command, resolved options, seed, and the size and
/// hash of each input file. An input that is no regular file, such as "-", is listed unhashed.
///
/// Throws InputError if an input has changed since it was read.
[[nodiscard]] Json provenance(const Invocation& invocation,
                              const std::vector<std::filesystem::path>& inputs,
                              unsigned threads = 0);

}  // namespace numerus::app
