#pragma once

// The experiments of the thesis. Each measures what the folder lacks, judges its claims, and writes
// its section of the report. Its models are trained beforehand.

#include <string>
#include <vector>

#include "common/report.hpp"
#include "workflows/networks/claims.hpp"
#include "workflows/number_line/lab.hpp"

namespace numerus::number_line {

/// How an encoder did with one seed: a row of models.tsv.
struct Observed {
  std::string observer;  ///< "trained", "untrained" or "intensity".
  Model model;
  std::uint64_t seed;
  const Tested* tested;
};

struct Results {
  networks::Claims claims;
  app::Report report;
  std::vector<Observed> observed;
};

struct Part {
  std::string name;
  std::vector<Model> models;
  void (*write)(Lab& lab, const std::vector<Model>& models, Results& results);
};

[[nodiscard]] Part line_part();
[[nodiscard]] Part robustness_part();
[[nodiscard]] Part dimensions_part();
[[nodiscard]] Part inputs_part();
[[nodiscard]] Part extrapolation_part();
[[nodiscard]] Part untrained_part();
[[nodiscard]] Part ascent_part();
[[nodiscard]] Part comparison_part();

/// Of the 30 steps from 0 to 30, how many must rise for a line to count as ordered. Sampling error
/// alone reverses a few where neighbors overlap.
inline constexpr double fewest_ordered = 27;
/// The share of variance that makes a line, where the thesis says so only in words.
inline constexpr double least_of_a_line = 0.9;

// Figures of a Tested, for networks::by_seed().
[[nodiscard]] double error_of(const Tested& tested);
[[nodiscard]] double r_of(const Tested& tested);
[[nodiscard]] double ordered_of(const Tested& tested);
[[nodiscard]] double explained_of(const Tested& tested);
[[nodiscard]] double weber_of(const Tested& tested);

/// The number that `key` has in each seed's result.
[[nodiscard]] networks::BySeed each_seed(const std::vector<app::Json>& results, const char* key);

/// Adds a table of the models, in which those that learn from the same images are followed by their
/// two controls. `label` says what sets a model apart.
void tabulate(Lab& lab, const std::vector<Model>& models,
              const std::function<std::string(const Model&)>& label, Results& results);

}  // namespace numerus::number_line
