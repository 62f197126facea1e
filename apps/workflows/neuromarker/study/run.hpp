#pragma once

#include <filesystem>

#include "common/command.hpp"

namespace numerus::neuromarker::study {

/// Each has a folder of its name, but for the report, which fills the output folder itself.
enum class StudyStage { scores, connectomes, cpm, report };

/// The options of `numerus neuromarker run`.
struct RunOptions {
  std::filesystem::path file;
  std::filesystem::path out;
  /// Also brings up to date what it needs of the stages before it.
  StudyStage stage = StudyStage::report;
  bool quick = false;
  bool dry_run = false;
  bool json = false;
  unsigned threads = 0;
};

inline constexpr unsigned quick_permutations = 1000;

/// Checks every cohort, runs the stages, and prints the outcome.
void run_study(const RunOptions& options, const app::Invocation& invocation);

}  // namespace numerus::neuromarker::study
