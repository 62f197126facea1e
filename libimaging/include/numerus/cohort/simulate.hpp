#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "numerus/core/progress.hpp"
#include "numerus/core/random.hpp"
#include "numerus/store/options.hpp"
#include "numerus/store/output_folder.hpp"

namespace numerus::cohort {

/// The defaults are just large enough for CPM to find the planted network.
struct ScanSimulation {
  std::size_t subjects = 60;
  std::size_t sessions = 1;
  std::size_t runs = 1;  ///< In each session.
  std::size_t volumes = 180;
  double tr_seconds = 2;
  std::size_t nodes = 60;
  double voxel_mm = 8;
  std::string space = "MNI152NLin6Asym";
  /// Writes raw BIDS, with the template of its own space, in place of `space`.
  bool raw = false;
  double effect = 1;  ///< How strongly the planted edges follow the score. Zero plants nothing.
  std::uint64_t seed = default_seed;
  unsigned threads = 0;
  /// For one of several cohorts, which share a brain if they share a seed: its place in the output
  /// folder, and the number of people in those before it.
  std::filesystem::path folder;
  std::size_t people_before = 0;
};

/// "sub-01" for the first of up to 99 people, with more digits for more.
[[nodiscard]] std::string simulated_id(std::size_t index, std::size_t people);

/// Writes a cohort as fMRIPrep would, or raw, with participants.tsv (age, sex, score), atlas.nii.gz
/// and planted_edges.tsv. Returns each person's trait, which is standard normal.
std::vector<double> simulate_scans(const ScanSimulation& options, const OutputFolder& out,
                                   const Progress& progress = {});

void declare(OptionSet& set, ScanSimulation& cohort);

}  // namespace numerus::cohort
