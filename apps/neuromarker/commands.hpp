#pragma once

#include "common/command.hpp"

// Each adds one command to `numerus neuromarker`.
namespace numerus::app {

void add_neuromarker_task(Command& root);

}  // namespace numerus::app
