#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "numerus/core/progress.hpp"

namespace numerus {

/// One of `count` parts of a list, counted from 1. Items are dealt in turn, so that a stretch of
/// slow ones is spread over the parts.
struct Shard {
  std::size_t number = 1;
  std::size_t count = 1;

  [[nodiscard]] bool takes(std::size_t index) const { return index % count == number - 1; }
  /// For items that cost alike: the first of this part's stretch of `all`, and its length.
  [[nodiscard]] std::pair<std::size_t, std::size_t> stretch(std::size_t all) const {
    const std::size_t first = all * (number - 1) / count;
    return {first, all * number / count - first};
  }
};

/// Reads "I/N", with I from 1 to N.
[[nodiscard]] std::optional<Shard> parse_shard(std::string_view text);

struct Job {
  /// Given the number of threads that it may use.
  std::function<void(unsigned threads)> work;
  /// The most bytes that the work will hold at once. May be empty.
  std::function<std::size_t()> memory;
};

/// The job's estimate; zero if it has none or making one throws.
[[nodiscard]] std::size_t memory_of(const Job& job);

struct JobLimits {
  unsigned threads = 0;  ///< Zero uses every core.
  /// Zero takes three quarters of available_memory(), since the jobs' needs are only estimates.
  std::size_t memory_bytes = 0;
};

struct JobFailure {
  std::size_t job = 0;
  std::string error;
};

/// Starts the jobs in order, as many at once as there are cores and as fit in memory; a job that
/// would not fit at all runs alone. Cores that would be idle go to the jobs as threads.
///
/// A job that throws does not stop the others. Returns the failures in the order of the jobs.
[[nodiscard]] std::vector<JobFailure> run_jobs(const std::vector<Job>& jobs,
                                               const JobLimits& limits = {},
                                               const Progress& progress = {});

}  // namespace numerus
