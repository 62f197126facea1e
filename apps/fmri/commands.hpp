#pragma once

#include "common/command.hpp"

// Each adds one command to `numerus fmri`.
namespace numerus::app {

void add_fmri_connectome(Command& root);

}  // namespace numerus::app
