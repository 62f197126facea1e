#pragma once

#include <cstddef>
#include <functional>

#include "numerus/core/progress.hpp"

namespace numerus {

/// The number of threads to use. Zero asks for every core that the process may run on, or for
/// OMP_NUM_THREADS where that is set.
[[nodiscard]] unsigned thread_count(unsigned requested = 0);

/// Runs `task(index, worker)` for each index below `count`. `worker` is below
/// `thread_count(threads)` and is never shared by two running tasks, so it can pick scratch space.
///
/// If tasks throw, the exception of the lowest index is rethrown, whatever the thread count.
/// BLAS calls made by a task stay on the task's thread.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t index, unsigned worker)>& task,
                  const Progress& progress = {});

}  // namespace numerus
