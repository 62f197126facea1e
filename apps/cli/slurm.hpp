#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace numerus::app {

/// An array of shards, and a final job that runs when they have all ended, however they ended.
struct SlurmPlan {
  std::string name;                        ///< A plain word for the queue, such as "numerus-fmri".
  std::vector<std::string> shard_command;  ///< Each task adds --shard I/N.
  std::vector<std::string> final_command;
  std::size_t shards = 1;
  /// What each job asks for, unless `sbatch_args` says otherwise.
  unsigned cpus = 1;
  std::size_t memory_bytes = 0;
  std::string sbatch_args;       ///< Split into words at spaces outside quotes; never expanded.
  std::filesystem::path folder;  ///< For the scripts and the logs.
};

struct SlurmJobs {
  std::string array_id;
  std::string final_id;
};

/// Runs a program, and gives its exit status and standard output.
[[nodiscard]] std::pair<int, std::string> output_of(const std::vector<std::string>& command);

/// Both commands run in the current folder. The user's text appears only in quoted arguments.
[[nodiscard]] std::string array_script(const SlurmPlan& plan);
[[nodiscard]] std::string final_script(const SlurmPlan& plan);

/// The scripts and the calls of sbatch that submit() would make.
[[nodiscard]] std::string describe(const SlurmPlan& plan);

/// Saves the scripts and submits them. Throws InputError if sbatch is absent or refuses one, and
/// UsageError if `sbatch_args` would undo the plan.
SlurmJobs submit(const SlurmPlan& plan);

/// Submits the plan, and prints the IDs. `final_key` and `final_purpose` name the last job.
void submit_and_print(const SlurmPlan& plan, const char* final_key, const char* final_purpose,
                      bool json);

}  // namespace numerus::app
