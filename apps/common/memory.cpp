#include "common/memory.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>

#include "numerus/tables/text.hpp"

namespace numerus::app {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// The number after `key` in a file of "key number" lines.
std::optional<std::size_t> read_field(const fs::path& file, std::string_view key) {
  std::ifstream text(file);
  for (std::string word; text >> word;) {
    std::size_t value = 0;
    if (word == key && text >> value) return value;
  }
  return std::nullopt;
}

/// The room under one limit. Cached files are not counted as used: the kernel drops them at need.
std::size_t room_in(const fs::path& cgroup, const char* limit_file, std::string_view used_key) {
  std::size_t limit = 0;
  if (!(std::ifstream(cgroup / limit_file) >> limit)) return unlimited;  // Absent, or "max".
  return limit - std::min(limit, read_field(cgroup / "memory.stat", used_key).value_or(0));
}

std::size_t room_in_cgroups(const fs::path& root) {
  std::size_t room = unlimited;
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    const bool version_2 = controllers.empty();
    if (!version_2 && ("," + controllers + ",").find(",memory,") == std::string::npos) continue;
    const fs::path mount = root / "sys/fs/cgroup" / controllers;
    // Slurm limits the job, a few levels above the task. A container sees its limit at the top.
    for (fs::path level = fs::path(path).relative_path();; level = level.parent_path()) {
      const fs::path cgroup = mount / level;
      room = version_2 ? std::min({room, room_in(cgroup, "memory.max", "anon"),
                                   room_in(cgroup, "memory.high", "anon")})
                       : std::min(room, room_in(cgroup, "memory.limit_in_bytes", "total_rss"));
      if (level.empty()) break;
    }
  }
  return room;
}

double environment_number(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? 0 : tables::parse_number(text).value_or(0);
}

/// Some clusters enforce the allocation by polling, with no cgroup to show it.
std::size_t slurm_allocation() {
  const double megabytes =
      std::max(environment_number("SLURM_MEM_PER_NODE"),
               environment_number("SLURM_MEM_PER_CPU") * environment_number("SLURM_CPUS_ON_NODE"));
  return megabytes >= 1 && megabytes < 1e12 ? static_cast<std::size_t>(megabytes) << 20 : unlimited;
}

}  // namespace

std::size_t available_memory(const fs::path& root) {
  const std::optional<std::size_t> kilobytes = read_field(root / "proc/meminfo", "MemAvailable:");
  return std::min(
      {kilobytes ? *kilobytes * 1024 : unlimited, room_in_cgroups(root), slurm_allocation()});
}

std::optional<std::size_t> parse_memory_size(std::string_view text) {
  std::string size = tables::lower_case(text);
  if (size.ends_with('b')) size.resize(size.size() - (size.ends_with("ib") ? 2 : 1));
  const std::size_t unit = size.empty() ? size.npos : std::string_view("kmgt").find(size.back());
  if (unit == std::string::npos) return std::nullopt;
  size.pop_back();
  const double bytes = tables::parse_number(size).value_or(0) * std::pow(1024.0, unit + 1);
  if (!(bytes >= 1 && bytes < 1e18)) return std::nullopt;
  return static_cast<std::size_t>(bytes);
}

}  // namespace numerus::app
