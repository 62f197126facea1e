#pragma once

#include <cstddef>
#include <functional>

namespace numerus {

/// Told how many of `total` steps are done; may be empty. Calls come from any worker thread, one
/// at a time. Returning false stops the work, which then throws Canceled.
using Progress = std::function<bool(std::size_t done, std::size_t total)>;

}  // namespace numerus
