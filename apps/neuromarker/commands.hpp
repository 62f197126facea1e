#pragma once

// Each adds one command to `numerus neuromarker`.

#include "cli/command.hpp"

namespace numerus::app {

void add_neuromarker_task(Command& root);
void add_neuromarker_init(Command& root);
void add_neuromarker_run(Command& root);
void add_neuromarker_simulate(Command& root);
void add_neuromarker_reproduce(Command& root);

/// In the order of the help.
inline void add_neuromarker_commands(Command& root) {
  add_neuromarker_task(root);
  add_neuromarker_init(root);
  add_neuromarker_run(root);
  add_neuromarker_simulate(root);
  add_neuromarker_reproduce(root);
}

}  // namespace numerus::app
