#include "numerus/core/progress.hpp"

namespace numerus {

Progress part_of(const Progress& job, std::size_t first, std::size_t steps, std::size_t total) {
  if (!job) return {};
  return [=](std::size_t done, std::size_t stage_total) {
    constexpr std::size_t whole = 1'000'000;
    const double reached = first + static_cast<double>(steps) * done / stage_total;
    return job(static_cast<std::size_t>(reached / total * whole), whole);
  };
}

}  // namespace numerus
