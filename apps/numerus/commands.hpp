#pragma once

// Each adds its commands to the front door.

#include <array>

#include "cli/command.hpp"
#include "numerus/analysis/psychophysics.hpp"

namespace numerus::app {

// One declaration for each file of commands.
void add_cpm(Command& root);
void add_edges(Command& root);
void add_simulate(Command& root);
void add_quest(Command& root);
void add_weber(Command& root);
void add_psychometric(Command& root);
void add_stats(Command& parent);

/// A group of commands that is a program of its own.
struct Part {
  const char* name;
  const char* summary;
  const char* build_group;
};

inline constexpr std::array parts = {
    Part{"fmri", "Turn scans into connectomes", "fmri"},
    Part{"neuromarker", "Run the number acuity study of Zhang et al. (2021)", "fmri"},
    Part{"enumeration", "Train and probe the counting networks of Creatore et al. (2021)", "nets"},
    Part{"number-line", "Learn a number line from actions, after Rabiichuk (2022)", "nets"},
    Part{"number-units", "Test a network's units for tuning to number", "nets"},
};

/// The program numerus-<part> that lies beside this one.
[[nodiscard]] std::string part_program(const std::string& part);

/// What to do where that cannot be started.
[[nodiscard]] std::string build_advice(const std::string& build_group);

/// What `numerus fmri nodes` prints. This program links no reader of images.
[[nodiscard]] std::string ask_for_atlas_nodes(const std::string& atlas);

/// Writes a line of JSON with the intensity to show, at once and after each line of `in`.
/// A line that cannot be used gets an error line and changes nothing; their count is returned.
std::size_t serve_quest(const analysis::QuestSetup& setup, std::istream& in, std::ostream& out);

}  // namespace numerus::app
