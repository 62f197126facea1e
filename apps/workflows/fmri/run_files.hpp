#pragma once

#include <filesystem>
#include <vector>

#include "numerus/imaging/cohort.hpp"
#include "numerus/imaging/connectome.hpp"

namespace numerus::app {

/// What run_connectome needs of a run that a layout found, with its sidecar's TR and its space.
[[nodiscard]] imaging::RunFiles run_files(const imaging::CohortRun& run);

/// Every file that can change the run's result, sidecars included.
[[nodiscard]] std::vector<std::filesystem::path> run_inputs(const imaging::CohortRun& run);

}  // namespace numerus::app
