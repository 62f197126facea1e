#pragma once

#include "numerus/analysis/cpm.hpp"
#include "numerus/analysis/shards.hpp"

namespace numerus::analysis {

[[nodiscard]] ShardedRun plan_shards(const CpmOptions& options, const Dataset& data,
                                     std::size_t count);

/// Runs one shard, counted from 1, unless its result is there already. Returns whether it ran.
bool run_shard(const ShardedRun& run, std::size_t number, const Dataset& data,
               const CpmOptions& options, const std::filesystem::path& out);

/// The results of the whole run. Throws InputError if `data` is not what the shards analyzed.
[[nodiscard]] std::vector<CpmEvaluation> merge_shards(const ShardedRun& run, const Dataset& data,
                                                      const CpmOptions& options,
                                                      const std::filesystem::path& out);

/// Adds every shard's permutations to analyses that have none.
void add_shards(const ShardedRun& run, const std::filesystem::path& out,
                std::vector<CpmEvaluation>& analyses);

}  // namespace numerus::analysis
