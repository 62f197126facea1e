#pragma once

#include <atomic>

#include "numerus/core/error.hpp"

namespace numerus {

/// Set it, even from a signal handler, to make every lock, stage and output folder give up at its
/// next safe point.
inline std::atomic<bool> is_interrupted = false;

[[nodiscard]] inline bool interrupted() { return is_interrupted; }

inline void stop_if_interrupted() {
  if (interrupted()) throw Canceled();
}

}  // namespace numerus
