#pragma once

#include <functional>

#include <nanobind/nanobind.h>

#include "cli/console.hpp"

namespace numerus::python {

/// Runs `work` under `capture`, without the GIL, and rethrows what it throws. Meanwhile `watch`
/// gets the task, its share done, and new warnings and announcements. Ctrl-C, or an exception from
/// `watch`, stops the work and is raised once that has unwound.
///
/// The work has another thread, since only Python's main thread hears signals. OpenMP's workers
/// belong to that one, so a forked child starts its own, and does not wait for its parent's.
void run_job(app::Capture& capture, nanobind::handle watch, const std::function<void()>& work);

}  // namespace numerus::python
