#pragma once

#include "common/command.hpp"

// Each adds one command to `numerus fmri`.
namespace numerus::app {

void add_fmri_connectome(Command& root);
void add_fmri_preprocess(Command& root);
void add_fmri_run(Command& root);
void add_fmri_fetch(Command& root);
void add_fmri_simulate(Command& root);

}  // namespace numerus::app
