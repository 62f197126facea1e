#pragma once

#include <cstddef>
#include <functional>

namespace numerus {

/// Told how many of `total` steps are done; may be empty. Calls come from any worker thread, one
/// at a time. Returning false stops the work, which then throws Canceled.
using Progress = std::function<bool(std::size_t done, std::size_t total)>;

/// The progress of a stage that makes up `steps` of a job's `total`, from step `first` on. The job
/// is reported in millionths.
[[nodiscard]] Progress part_of(const Progress& job, std::size_t first, std::size_t steps,
                               std::size_t total);

}  // namespace numerus
