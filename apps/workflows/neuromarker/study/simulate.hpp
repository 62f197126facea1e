#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/output_folder.hpp"
#include "numerus/core/progress.hpp"
#include "numerus/core/random.hpp"

namespace numerus::neuromarker::study {

/// The defaults find the planted network with room to spare.
struct StudySimulation {
  std::vector<std::size_t> subjects = {80, 60, 60};  ///< Discovery, validation, and math and story.
  bool scans = true;                                 ///< Or else ready connectomes.
  std::size_t nodes = 60;
  double effect = 1;  ///< How strongly the network follows number acuity. Zero plants nothing.
  std::uint64_t seed = default_seed;
  unsigned threads = 0;
};

/// Writes three cohorts, their study.toml, and planted_edges.tsv. One trait sets each person's
/// planted edges, Weber fraction and math score, and has nothing to do with the story score.
void simulate_study(const StudySimulation& options, const app::OutputFolder& out,
                    const Progress& progress = {});

}  // namespace numerus::neuromarker::study
