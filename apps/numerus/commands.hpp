#pragma once

// Each adds its commands to the front door.

#include "cli/command.hpp"
#include "numerus/analysis/psychophysics.hpp"

namespace numerus::app {

// One declaration for each file of commands.
void add_cpm(Command& root);
void add_simulate(Command& root);
void add_quest(Command& root);
void add_weber(Command& root);
void add_stats(Command& parent);

/// Writes a line of JSON with the intensity to show, at once and after each line of `in`.
/// A line that cannot be used gets an error line and changes nothing; their count is returned.
std::size_t serve_quest(const analysis::QuestSetup& setup, std::istream& in, std::ostream& out);

}  // namespace numerus::app
