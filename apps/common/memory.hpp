#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace numerus::app {

/// Reads a size such as 500M or 1.5GB, in powers of 1024 as Slurm counts. A unit is required.
[[nodiscard]] std::optional<std::size_t> parse_memory_size(std::string_view text);

}  // namespace numerus::app
