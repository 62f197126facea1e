#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "numerus/core/random.hpp"
#include "numerus/nets/compute.hpp"

namespace numerus::networks {

enum class Preset {
  quick,  ///< The main result, in a few minutes on two cores.
  paper,
};

[[nodiscard]] const char* preset_name(Preset preset);

/// What every network study takes.
struct StudyOptions {
  std::filesystem::path out;
  Preset preset = Preset::quick;
  std::uint64_t seed = default_seed;
  /// The study is repeated with `seed`, `seed` + 1, ..., which gives each figure an interval.
  std::size_t seeds = 1;
  nets::Compute compute;
  std::string framework;  ///< Set by with_network().
  bool json = false;
};

/// With the precision settled. It is inline, so that only programs that run a network need
/// LibTorch.
///
/// Throws InputError if the device is not to be had.
[[nodiscard]] inline StudyOptions with_network(StudyOptions options) {
  options.compute = nets::resolved(options.compute);
  options.framework = nets::framework_version();
  return options;
}

/// --numbers, whose values are for number_range().
Option add_numbers(app::Command& command, std::vector<std::string>& numbers);
/// The ends of "4" or "1-30". Throws UsageError for other text.
[[nodiscard]] std::pair<std::size_t, std::size_t> number_range(std::string_view text);

/// --out, --threads and --json, for a command that runs no network. `options.out` is the default.
void add_output_options(app::Command& command, StudyOptions& options);

/// Those, and --preset, --seed, --seeds, --device and --precision.
void add_study_options(app::Command& command, StudyOptions& options);

}  // namespace numerus::networks
