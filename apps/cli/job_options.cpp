#include "cli/job_options.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>
#include <string_view>

#include <fmt/format.h>

#include "numerus/tables/text.hpp"

namespace numerus::app {

namespace {

constexpr std::array<std::string_view, 5> cluster_options{"shard", "slurm", "sbatch-args",
                                                          "array-size", "dry-run"};

bool is_positional(const ResolvedOption& option) {
  return OptionSpec{.key = option.key}.is_positional();
}

void append_option(std::vector<std::string>& words, const ResolvedOption& option,
                   const OptionValue& value) {
  const std::string flag = "--" + option.name;
  if (std::holds_alternative<bool>(value)) return words.push_back(flag);
  const std::string text = option_text(value);
  if (is_positional(option)) {
    words.push_back(text);
  } else if (text.starts_with('-')) {
    words.push_back(flag + "=" + text);
  } else {
    words.insert(words.end(), {flag, text});
  }
}

}  // namespace

JobLimits JobOptions::limits() const {
  if (memory.empty()) return {.threads = threads};
  if (const auto bytes = parse_memory_size(memory)) {
    return {.threads = threads, .memory_bytes = *bytes};
  }
  throw UsageError(fmt::format("[[memory]] must be a size such as 500M or 8G, not '{}'.", memory));
}

Shard JobOptions::chosen_shard() const {
  if (shard.empty()) return {};
  if (const std::optional<Shard> parsed = parse_shard(shard)) return *parsed;
  throw UsageError(fmt::format("[[shard]] must be I/N, with I from 1 to N, not '{}'.", shard));
}

void add_job_options(Command& command, JobOptions& options, const MemoryHelp& memory) {
  command.heading("Cores, memory and clusters");
  add_threads(command, options.threads);
  command.option("memory", options.memory, memory.does, "SIZE").default_text(memory.by_default);
  command.option("shard", options.shard, "Do part I of N, counted from 1", "I/N");
  command.flag("slurm", options.slurm, "Submit the shards as a Slurm array, then a job to sum up")
      .excludes("shard");
  command
      .option("sbatch_args", options.sbatch_args,
              "Options for sbatch, such as '--account=lab --partition=short --time=30'")
      .needs("slurm");
  command.option("array_size", options.array_size, "The most tasks in the array")
      .at_least(1)
      .needs("slurm");
  command.flag("dry_run", options.dry_run, "Show what would be done, and write nothing");
}

std::vector<std::string> local_command(const Invocation& invocation) {
  std::vector<std::string> words;
  std::istringstream names(invocation.command);
  for (std::string word; names >> word;) words.push_back(word);
  // The front door lies beside every part.
  words.at(0) = program_folder() / words.at(0);

  std::vector<ResolvedOption> options = invocation.options;
  // Positionals go first, where no list can swallow them.
  std::ranges::stable_partition(options, is_positional);
  for (const ResolvedOption& option : options) {
    if (!option.given || std::ranges::count(cluster_options, option.name) > 0) continue;
    for (const OptionValue& value : option.values) append_option(words, option, value);
  }
  return words;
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
