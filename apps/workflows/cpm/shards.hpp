#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/json.hpp"
#include "workflows/cpm/analysis.hpp"

// Parts of a permutation test, kept in OUT/shards until they are merged.
namespace numerus::workflows {

/// What all shards of a run have in common.
struct ShardedRun {
  std::vector<std::string> arguments;  ///< The command that would run it whole.
  std::filesystem::path directory;     ///< Where that was typed.
  std::string fingerprint;
  std::size_t count = 0;
};

/// Changes with anything that could change a result: the version, an option, or an input's bytes.
[[nodiscard]] std::string run_fingerprint(const app::Json& provenance);

/// Says which run a merge is meant for, even if none of its shards ever ends.
void announce_shards(const ShardedRun& run, const std::filesystem::path& out);

/// Runs `settings.shard`, unless its result is there already. Returns whether it ran.
bool run_shard(const ShardedRun& run, const CpmInputs& inputs, const CpmSettings& settings,
               const std::filesystem::path& out);

/// The run that was last started in `out`.
///
/// Throws InputError, naming them, if any of its shards is missing or is of another run.
[[nodiscard]] ShardedRun find_sharded_run(const std::filesystem::path& out);

/// Adds every shard's permutations to analyses that have none.
void add_shards(const ShardedRun& run, const std::filesystem::path& out,
                std::vector<CpmAnalysis>& analyses);

}  // namespace numerus::workflows
