#include "numerus/store/jobs.hpp"

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <new>
#include <thread>
#include <utility>

#include "numerus/core/error.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/core/spelling.hpp"
#include "numerus/core/threads.hpp"

namespace numerus {

namespace {

std::optional<std::size_t> parse_count(std::string_view text) {
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<std::string> attempt(const Job& job, unsigned threads) {
  try {
    // Inside parallel_for, BLAS stays on this thread, as it would at any other thread count.
    parallel_for(1, 1, [&](std::size_t, unsigned) { job.work(threads); });
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    return spelled(
        "out of memory.\nLower [[memory]] or [[threads]], so that fewer jobs run at once.");
  } catch (const std::exception& error) {
    return error.what();
  }
}

class Scheduler {
 public:
  Scheduler(const std::vector<Job>& jobs, const JobLimits& limits, const Progress& progress)
      : jobs_(jobs),
        progress_(progress),
        threads_(thread_count(limits.threads)),
        budget_(limits.memory_bytes > 0 ? limits.memory_bytes : available_memory() / 4 * 3) {}

  std::vector<JobFailure> run() {
    {
      // Plain threads, since OpenMP would keep a job's own parallel_for on one core.
      std::vector<std::jthread> workers(std::min<std::size_t>(threads_, jobs_.size()));
      for (std::jthread& worker : workers) worker = std::jthread([this] { serve(); });
    }
    if (canceled_) throw Canceled();
    std::ranges::sort(failures_, {}, &JobFailure::job);
    return std::move(failures_);
  }

 private:
  struct Grant {
    std::size_t job = 0;
    std::size_t bytes = 0;
    unsigned threads = 1;
  };

  /// Waits until the next job fits. One worker waits at a time, so a large job is not passed over.
  std::optional<Grant> take() {
    const std::scoped_lock queue_lock(queue_);
    if (next_ == jobs_.size()) return std::nullopt;
    const std::size_t job = next_++;
    const std::size_t bytes = std::min(memory_of(jobs_[job]), budget_);

    std::unique_lock lock(state_);
    freed_.wait(lock, [&] { return bytes <= budget_ - reserved_; });
    if (canceled_) return std::nullopt;
    reserved_ += bytes;
    const std::size_t fit = bytes > 0 ? budget_ / bytes : threads_;
    const std::size_t at_once = std::min({std::size_t{threads_}, jobs_.size() - done_, fit});
    return Grant{.job = job, .bytes = bytes, .threads = static_cast<unsigned>(threads_ / at_once)};
  }

  void serve() {
    while (const std::optional<Grant> grant = take()) {
      const std::optional<std::string> error = attempt(jobs_[grant->job], grant->threads);
      const std::scoped_lock lock(state_);
      if (error) failures_.push_back({.job = grant->job, .error = *error});
      reserved_ -= grant->bytes;
      ++done_;
      if (progress_ && !progress_(done_, jobs_.size())) canceled_ = true;
      freed_.notify_one();
    }
  }

  const std::vector<Job>& jobs_;
  const Progress& progress_;
  const unsigned threads_;
  const std::size_t budget_;

  std::mutex queue_;
  std::size_t next_ = 0;

  std::mutex state_;
  std::condition_variable freed_;
  std::size_t reserved_ = 0;
  std::size_t done_ = 0;
  bool canceled_ = false;
  std::vector<JobFailure> failures_;
};

}  // namespace

std::optional<Shard> parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const std::optional<std::size_t> number = parse_count(text.substr(0, slash));
  const std::optional<std::size_t> count = parse_count(text.substr(slash + 1));
  if (!number || !count || *number < 1 || *number > *count) return std::nullopt;
  return Shard{.number = *number, .count = *count};
}

std::size_t memory_of(const Job& job) {
  try {
    return job.memory ? job.memory() : 0;
  } catch (const std::exception&) {
    return 0;  // The work will meet the same bad input, and must run to record that it failed.
  }
}

std::vector<JobFailure> run_jobs(const std::vector<Job>& jobs, const JobLimits& limits,
                                 const Progress& progress) {
  return Scheduler(jobs, limits, progress).run();
}

}  // namespace numerus
