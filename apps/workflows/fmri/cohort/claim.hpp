#pragma once

#include <filesystem>
#include <optional>

#include "common/file_lock.hpp"
#include "workflows/fmri/cohort/run_set.hpp"

namespace numerus::app {

/// Tells other processes in an output folder which run sets this one makes, and by which recipes.
/// Those that agree may run side by side. Two that did not would each undo the other's results.
class CohortClaim {
 public:
  /// Throws InputError if a living process has claimed one of the sets for another recipe.
  CohortClaim(const std::filesystem::path& out, const imaging::Cohort& cohort,
              const ConnectomeMaker& maker);
  CohortClaim(const CohortClaim&) = delete;
  CohortClaim& operator=(const CohortClaim&) = delete;
  ~CohortClaim();

 private:
  std::filesystem::path file_;
  std::optional<FileLock> lock_;
};

}  // namespace numerus::app
