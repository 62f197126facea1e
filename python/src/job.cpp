#include "job.hpp"

#include <omp.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <future>
#include <list>
#include <thread>

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "numerus/store/interrupt.hpp"
#include "numerus/tables/files.hpp"
#include "numerus/tables/text.hpp"

namespace numerus::python {
namespace {

namespace nb = nanobind;

/// An interrupt stops every job of the process, and holds until the last has ended.
class RunningJob {
 public:
  RunningJob() { ++count; }
  RunningJob(const RunningJob&) = delete;
  RunningJob& operator=(const RunningJob&) = delete;
  ~RunningJob() {
    if (--count == 0) is_interrupted = false;
  }

 private:
  static inline std::atomic<int> count = 0;
};

/// Serves one calling thread. It is kept, since a new team of OpenMP can take milliseconds.
class JobThread {
 public:
  JobThread() = default;
  JobThread(const JobThread&) = delete;
  JobThread& operator=(const JobThread&) = delete;
  ~JobThread() {
    if (process_ == getpid()) hand_over({});
  }

  std::future<void> start(std::packaged_task<void()> job) {
    if (std::exchange(process_, getpid()) != getpid()) {
      desk_ = std::make_shared<Desk>();
      std::thread(serve, desk_).detach();
    }
    std::future<void> outcome = job.get_future();
    hand_over(std::move(job));
    return outcome;
  }

 private:
  struct Desk {
    std::mutex mutex;
    std::condition_variable filled;
    std::list<std::packaged_task<void()>> jobs;  ///< An empty one ends the thread.
  };

  static void serve(const std::shared_ptr<Desk>& desk) {
    for (;;) {
      std::unique_lock lock(desk->mutex);
      desk->filled.wait(lock, [&] { return !desk->jobs.empty(); });
      std::packaged_task<void()> job = std::move(desk->jobs.front());
      desk->jobs.pop_front();
      lock.unlock();
      if (!job.valid()) return;
      job();
    }
  }

  void hand_over(std::packaged_task<void()> job) {
    std::unique_lock lock(desk_->mutex);
    desk_->jobs.push_back(std::move(job));
    lock.unlock();
    desk_->filled.notify_one();
  }

  pid_t process_ = 0;
  std::shared_ptr<Desk> desk_;
};

void pass_on_news(app::Capture& capture, nb::handle watch) {
  std::unique_lock lock(capture.mutex);
  app::Capture::News news = capture.news;
  capture.news.warnings.clear();
  capture.news.announcements.clear();
  lock.unlock();
  for (std::string& warning : news.warnings) warning = tables::valid_text(warning, false);
  if (!news.task.empty() || !news.warnings.empty() || !news.announcements.empty())
    watch(news.task, news.share_done, news.warnings, news.announcements);
}

bool ends_soon(const std::future<void>& job) {
  const nb::gil_scoped_release release;
  return job.wait_for(std::chrono::milliseconds(100)) == std::future_status::ready;
}

}  // namespace

void run_job(app::Capture& capture, nb::handle watch, const std::function<void()>& work) {
  const RunningJob running;
  // A limit on threads, as threadpoolctl sets it, holds for the calling thread alone.
  const auto task = [&, threads = omp_get_max_threads()] {
    omp_set_num_threads(threads);
    app::Capture::current = &capture;
    const tables::ReadWatch read_watch;
    work();
  };
  thread_local JobThread thread;
  std::future<void> job = thread.start(std::packaged_task<void()>(task));
  try {
    while (!ends_soon(job)) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      pass_on_news(capture, watch);
    }
    pass_on_news(capture, watch);
  } catch (...) {
    is_interrupted = true;
    const nb::gil_scoped_release release;
    job.wait();
    throw;
  }
  job.get();
}

}  // namespace numerus::python
