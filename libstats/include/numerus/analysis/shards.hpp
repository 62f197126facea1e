// Parts of a permutation test, kept in OUT/shards until they are merged.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>
#include "numerus/analysis/dataset.hpp"
#include "numerus/store/provenance.hpp"

namespace numerus::analysis {

/// What all shards of a run have in common.
struct ShardedRun {
  std::vector<std::string> arguments;  ///< The command that would run it whole.
  std::filesystem::path directory;     ///< Where that was typed.
  std::string fingerprint;
  std::size_t count = 0;
  std::string options;           ///< As JSON text.
  std::string analysis = "cpm";  ///< Or "edges".
  std::string contents;          ///< Stands for the version and the data, wherever the files lie.

  /// What leads from here to its relative paths, as DatasetOptions::base.
  [[nodiscard]] std::string base() const;
};

/// Says which run a merge is meant for, even if none of its shards ever ends.
void announce_shards(const ShardedRun& run, const std::filesystem::path& out);

/// The run that was last started in `out`.
///
/// Throws InputError, naming them, if any of its shards is missing or is of another run.
[[nodiscard]] ShardedRun find_sharded_run(const std::filesystem::path& out,
                                          const std::string& analysis = "cpm");

/// Gives `set`, in which the analysis's options are declared, the run's options. `base` goes before
/// each relative path.
void restore_options(const ShardedRun& run, OptionSet& set, const std::string& base = "");

// What the shards of each analysis are made with.

/// Its fingerprint changes with anything that could change a result: the version, an option, or an
/// input's bytes.
[[nodiscard]] ShardedRun plan_shards(const std::string& analysis, const Invocation& invocation,
                                     const Dataset& data, std::size_t count, unsigned threads);

/// Saves what `compute` gives as one shard, counted from 1, unless that is there already. Returns
/// whether it ran.
bool save_shard(const ShardedRun& run, std::size_t number, const std::filesystem::path& out,
                const std::function<Json()>& compute);

/// Gives `take` each shard's part, in order.
void read_shards(const ShardedRun& run, const std::filesystem::path& out,
                 const std::function<void(const Json&)>& take);

/// Throws InputError unless the plan made `now` is of the same data and version.
void check_unchanged(const ShardedRun& run, const ShardedRun& now,
                     const std::filesystem::path& out);

}  // namespace numerus::analysis
