#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "networks/study_options.hpp"
#include "numerus/store/provenance.hpp"

namespace numerus::number_line {

/// How large the models are, and how long they learn.
struct Scale {
  std::size_t side = 0;
  double width = 0;        ///< Of the main model.
  double sweep_width = 0;  ///< Of the models that are compared with each other.
  std::size_t epochs = 0;
  std::size_t steps = 0;  ///< In an epoch.
  std::size_t pairs = 0;  ///< In a step.
  double rate = 0;
  std::size_t images = 0;  ///< Test images for each number.
  bool averaged = true;    ///< See nets::Lessons::average_last_epoch.

  [[nodiscard]] std::size_t pairs_in_all() const { return epochs * steps * pairs; }
};

inline constexpr Scale thesis_scale{227, 1, 1, 30, 30, 180, 1e-4, 150, false};

struct RunOptions {
  networks::StudyOptions study;
  std::optional<std::filesystem::path> weights;
  std::vector<std::string> parts;  ///< Empty runs them all.
  bool full_size = false;
  // Each replaces its part of the preset's scale.
  std::optional<std::size_t> side;
  std::optional<double> width;
  std::optional<double> sweep_width;
  std::optional<std::size_t> epochs;
  std::optional<std::size_t> steps;
  std::optional<std::size_t> pairs;
  std::optional<double> rate;
  std::optional<std::size_t> images;
};

[[nodiscard]] Scale scale_of(const RunOptions& options);

/// What --parts takes, in the order of the report.
[[nodiscard]] std::vector<std::string> part_names();

/// Trains and probes what the folder does not yet hold, and writes the results.
void run_study(const RunOptions& options, const Invocation& invocation);

}  // namespace numerus::number_line
