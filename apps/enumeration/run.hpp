#pragma once

// The commands. Each prints its results.

#include "enumeration/plan.hpp"

namespace numerus::enumeration {

/// Trains the plan's networks, and keeps the plan for the later stages.
void train_study(const networks::StudyOptions& options, const Plan& plan,
                 const Invocation& invocation);

enum class Depth {
  answers,  ///< Tests the networks.
  units,    ///< Also looks inside them.
};

/// Reports on the networks that `options.out` holds, by the plan that they were trained with.
void report_study(networks::StudyOptions options, Depth depth, const Invocation& invocation);

/// Trains, and reports in full.
void run_study(const networks::StudyOptions& options, const Plan& plan,
               const Invocation& invocation);

}  // namespace numerus::enumeration
