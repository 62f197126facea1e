#pragma once

// Parts of a permutation test, kept in OUT/shards until they are merged.

#include <filesystem>
#include <string>
#include <vector>

#include "numerus/analysis/cpm.hpp"

namespace numerus::analysis {

/// What all shards of a run have in common.
struct ShardedRun {
  std::vector<std::string> arguments;  ///< The command that would run it whole.
  std::filesystem::path directory;     ///< Where that was typed.
  std::string fingerprint;
  std::size_t count = 0;
  std::string options;   ///< As JSON text.
  std::string contents;  ///< Stands for the version and the data, wherever the files lie.

  /// What leads from here to its relative paths, as DatasetOptions::base.
  [[nodiscard]] std::string base() const;
};

/// Its fingerprint changes with anything that could change a result: the version, an option, or an
/// input's bytes.
[[nodiscard]] ShardedRun plan_shards(const CpmOptions& options, const Dataset& data,
                                     std::size_t count);

/// Says which run a merge is meant for, even if none of its shards ever ends.
void announce_shards(const ShardedRun& run, const std::filesystem::path& out);

/// Runs one shard, counted from 1, unless its result is there already. Returns whether it ran.
bool run_shard(const ShardedRun& run, std::size_t number, const Dataset& data,
               const CpmOptions& options, const std::filesystem::path& out);

/// The run that was last started in `out`.
///
/// Throws InputError, naming them, if any of its shards is missing or is of another run.
[[nodiscard]] ShardedRun find_sharded_run(const std::filesystem::path& out);

/// Gives `set`, in which CpmOptions are declared, the run's options. `base` goes before each
/// relative path.
void restore_options(const ShardedRun& run, OptionSet& set, const std::string& base = "");

/// The results of the whole run. Throws InputError if `data` is not what the shards analyzed.
[[nodiscard]] std::vector<CpmEvaluation> merge_shards(const ShardedRun& run, const Dataset& data,
                                                      const CpmOptions& options,
                                                      const std::filesystem::path& out);

/// Adds every shard's permutations to analyses that have none.
void add_shards(const ShardedRun& run, const std::filesystem::path& out,
                std::vector<CpmEvaluation>& analyses);

}  // namespace numerus::analysis
