#pragma once

#include <string>

#include "numerus/stats/weber.hpp"
#include "workflows/psychophysics/fits.hpp"

namespace numerus::app {

/// A Weber fraction for each subject and condition. `n1` and `n2` name columns.
[[nodiscard]] CohortFits fit_weber_cohort(const TrialSource& source, const std::string& n1,
                                          const std::string& n2,
                                          const stats::WeberOptions& options);

}  // namespace numerus::app
