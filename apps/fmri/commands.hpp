#pragma once

#include "common/command.hpp"
#include "workflows/fmri/cohort/raw_scans.hpp"

// Each adds one command to `numerus fmri`.
namespace numerus::app {

void add_fmri_connectome(Command& root);
void add_fmri_preprocess(Command& root);
void add_fmri_run(Command& root);
void add_fmri_fetch(Command& root);
void add_fmri_simulate(Command& root);

/// Null in a build without preprocessing.
[[nodiscard]] OpenRawScans raw_scans_opener();

}  // namespace numerus::app
