#pragma once

// Each adds one command to `numerus neuromarker`.

#include "cli/command.hpp"

namespace numerus::app {

void add_neuromarker_task(Command& root);
void add_neuromarker_init(Command& root);
void add_neuromarker_run(Command& root);
void add_neuromarker_simulate(Command& root);
void add_neuromarker_reproduce(Command& root);

}  // namespace numerus::app
