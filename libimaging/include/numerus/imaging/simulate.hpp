#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/core/random.hpp"
#include "numerus/imaging/grid.hpp"

namespace numerus::imaging {

enum class Tissue : std::uint8_t { outside, gray, white, csf };

/// An ellipsoid where a template's brain lies: a shell of parcels around white matter and CSF.
struct SimulatedBrain {
  Grid grid;
  std::vector<Tissue> tissues;  ///< For each voxel.
  std::vector<float> labels;    ///< For each voxel: a node, counted from 1, or 0.
  std::vector<std::string> node_names;
  std::vector<std::size_t> communities;  ///< For each node.
  /// Nodes, counted from 0, whose edges with one another rise or fall with the trait.
  std::vector<std::size_t> rising, falling;
};

/// Throws InputError unless `nodes` is even and at least 20, and each gets a voxel.
[[nodiscard]] SimulatedBrain simulate_brain(std::size_t nodes, double voxel_mm,
                                            std::uint64_t seed = default_seed);

struct RunSimulation {
  std::size_t volumes = 180;
  double tr_seconds = 2;
  double trait = 0;         ///< Sets the planted edges. In a cohort, about standard normal.
  double restlessness = 1;  ///< Scales head motion: 1 gives a mean Power FD near 0.11 mm.
};

/// A table with fMRIPrep's column names, measured on the simulated volumes.
struct SimulatedConfounds {
  std::vector<std::string> names;
  arma::mat values;  ///< Volumes x columns.
};

/// Passes each volume of a preprocessed run to `write`. Beside the networks it holds scanner drift,
/// physiological noise, and what head motion leaves behind after realignment.
[[nodiscard]] SimulatedConfounds simulate_run(
    const SimulatedBrain& brain, const RunSimulation& run, RandomStream random,
    const std::function<void(std::span<const float> volume)>& write);

}  // namespace numerus::imaging
