// Running a study, and simulating one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "numerus/core/progress.hpp"
#include "numerus/core/random.hpp"
#include "numerus/store/output_folder.hpp"
#include "numerus/store/provenance.hpp"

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
void run_study(const RunOptions& options, const Invocation& invocation);

/// The defaults find the planted network with room to spare.
enum class SimulatedFormat { raw, scans, connectomes };

struct StudySimulation {
  std::vector<std::size_t> subjects = {80, 60, 60};  ///< Discovery, validation, and math and story.
  SimulatedFormat format = SimulatedFormat::scans;
  std::size_t nodes = 60;
  double effect = 1;  ///< How strongly the network follows number acuity. Zero plants nothing.
  std::uint64_t seed = default_seed;
  unsigned threads = 0;
};

/// Writes three cohorts, their study.toml, and planted_edges.tsv. One trait sets each person's
/// planted edges, Weber fraction and math score, and has nothing to do with the story score.
void simulate_study(const StudySimulation& options, const OutputFolder& out,
                    const Progress& progress = {});

}  // namespace numerus::neuromarker::study
