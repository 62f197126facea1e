#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "numerus/store/jobs.hpp"

namespace numerus::app {

/// The options of every command that can be split over cores and machines, as typed.
struct JobOptions {
  unsigned threads = 0;
  std::string memory;
  std::string shard;
  bool slurm = false;
  std::string sbatch_args;
  /// Enough to fill a usual share of a cluster, and well under Slurm's default limit of 1,000.
  std::size_t array_size = 100;
  bool dry_run = false;

  /// Both throw UsageError for text that they cannot read.
  [[nodiscard]] JobLimits limits() const;
  [[nodiscard]] Shard chosen_shard() const;
};

/// What --memory does in a command, and its default, for the help.
struct MemoryHelp {
  std::string does = "Start only as many jobs as fit in this, such as 8G";
  std::string by_default = "3/4 of what the machine or cgroup has free";
};

/// Declares --threads, --memory, --shard, --slurm, --sbatch-args, --array-size and --dry-run.
void add_job_options(Command& command, JobOptions& options, const MemoryHelp& memory = {});

/// The words that run a command again on this machine, by the program's full path, without the
/// options that shard or submit it.
[[nodiscard]] std::vector<std::string> local_command(const Invocation& invocation);

/// Reads a size such as 500M or 1.5GB, in powers of 1024 as Slurm counts. A unit is required.
[[nodiscard]] std::optional<std::size_t> parse_memory_size(std::string_view text);

}  // namespace numerus::app
