#pragma once

#include "workflows/enumeration/plan.hpp"

// The commands. Each prints its results.
namespace numerus::enumeration {

/// Trains the plan's networks, and keeps the plan for the later stages.
void train_study(const networks::StudyOptions& options, const Plan& plan,
                 const app::Invocation& invocation);

enum class Depth {
  answers,  ///< Tests the networks.
  units,    ///< Also looks inside them.
};

/// Reports on the networks that `options.out` holds, by the plan that they were trained with.
void report_study(networks::StudyOptions options, Depth depth, const app::Invocation& invocation);

/// Trains, and reports in full.
void run_study(const networks::StudyOptions& options, const Plan& plan,
               const app::Invocation& invocation);

}  // namespace numerus::enumeration
