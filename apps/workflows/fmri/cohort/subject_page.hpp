#pragma once

#include <string>
#include <vector>

#include "workflows/fmri/cohort/folder.hpp"

namespace numerus::app {

/// Brings a subject's page up to date with the run sets in the folder. With none, there is no page.
void update_subject_page(const CohortFolder& folder, const std::string& subject,
                         const std::vector<imaging::BidsName>& sets);

}  // namespace numerus::app
