#include "numerus/core/threads.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "numerus/core/error.hpp"

namespace numerus {

unsigned thread_count(unsigned requested) {
  return requested > 0 ? requested : static_cast<unsigned>(omp_get_max_threads());
}

void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t index, unsigned worker)>& task,
                  const Progress& progress) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> stop = false;
  std::mutex mutex;
  std::size_t done = 0;
  std::size_t failed_index = count;
  std::exception_ptr failure;

#pragma omp parallel num_threads(std::clamp<std::size_t>(count, 1, thread_count(threads)))
  {
    // This lasts only for the region, and stops OpenBLAS from starting threads under a team of one.
    omp_set_num_threads(1);
    const auto worker = static_cast<unsigned>(omp_get_thread_num());
    // Indices are taken in order and a taken one always runs, so the lowest failure is always met.
    while (!stop) {
      const std::size_t index = next++;
      if (index >= count) break;
      try {
        task(index, worker);
        if (progress) {
          const std::scoped_lock lock(mutex);
          if (!progress(++done, count)) throw Canceled();
        }
      } catch (...) {
        stop = true;
        const std::scoped_lock lock(mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace numerus
