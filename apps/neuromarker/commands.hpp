#pragma once

#include "common/command.hpp"

// Each adds one command to `numerus neuromarker`.
namespace numerus::app {

void add_neuromarker_task(Command& root);
void add_neuromarker_init(Command& root);
void add_neuromarker_run(Command& root);
void add_neuromarker_simulate(Command& root);
void add_neuromarker_reproduce(Command& root);

}  // namespace numerus::app
