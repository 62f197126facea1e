// The commands of `numerus fmri`, and a cohort run as a terminal shows it.
#pragma once

#include "cli/command.hpp"
#include "numerus/cohort/run.hpp"
#include "numerus/store/json.hpp"
#include "numerus/store/result.hpp"

namespace numerus::app {

void add_fmri_connectome(Command& root);
void add_fmri_preprocess(Command& root);
void add_fmri_unwarp(Command& root);
void add_fmri_run(Command& root);
void add_fmri_fetch(Command& root);
void add_fmri_nodes(Command& root);
void add_fmri_simulate(Command& root);

/// In the order of the help.
inline void add_fmri_commands(Command& root) {
  add_fmri_connectome(root);
  add_fmri_preprocess(root);
  add_fmri_unwarp(root);
  add_fmri_run(root);
  add_fmri_fetch(root);
  add_fmri_nodes(root);
  add_fmri_simulate(root);
}

/// Prints the first messages to stderr, and refers to the group's tables for the rest.
void print_some(const std::vector<std::string>& messages);

/// Runs the job, and unless `quiet`, prints the outcome. Returns what --json shows of it.
[[nodiscard]] Json participant_level(const cohort::CohortJob& job, const std::filesystem::path& out,
                                     bool quiet);

/// Throws InputError if that summary lists a failure.
void refuse_failures(const Json& summary);

/// Prints the group step's notes, and unless `quiet`, its outcome.
void print_group(const Result& group, const std::filesystem::path& out, bool quiet);

}  // namespace numerus::app
