#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>

namespace numerus::app {

/// The bytes that this process could still take: the least of the machine's available memory, the
/// room under each cgroup limit (v1 or v2), and a Slurm allocation. `root` holds proc/ and sys/.
[[nodiscard]] std::size_t available_memory(const std::filesystem::path& root = "/");

/// Reads a size such as 500M or 1.5GB, in powers of 1024 as Slurm counts. A unit is required.
[[nodiscard]] std::optional<std::size_t> parse_memory_size(std::string_view text);

}  // namespace numerus::app
