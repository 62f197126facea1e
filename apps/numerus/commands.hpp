#pragma once

#include "common/command.hpp"

// Each adds its commands to the front door.
namespace numerus::app {

// One declaration for each file of commands.
void add_cpm(Command& root);
void add_simulate(Command& root);
void add_quest(Command& root);
void add_weber(Command& root);
void add_stats(Command& parent);

}  // namespace numerus::app
