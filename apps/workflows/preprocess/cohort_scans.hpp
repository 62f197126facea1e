#pragma once

#include "workflows/fmri/cohort/raw_scans.hpp"

namespace numerus::app {

/// Loads the template. `folder` must outlive the result.
[[nodiscard]] std::unique_ptr<RawScans> open_raw_scans(const PreprocessOptions& options,
                                                       const imaging::ConnectomeOptions& connectome,
                                                       const CohortFolder& folder);

}  // namespace numerus::app
