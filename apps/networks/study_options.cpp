#include "networks/study_options.hpp"

#include <charconv>

#include <fmt/format.h>

#include "cli/output.hpp"

namespace numerus::networks {

const char* preset_name(Preset preset) { return preset == Preset::quick ? "quick" : "paper"; }

std::pair<std::size_t, std::size_t> number_range(std::string_view text) {
  const auto whole = [&](std::string_view digits) {
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error == std::errc() && end == digits.end()) return value;
    throw UsageError(
        fmt::format("[[numbers]]: '{}' is no number or range, such as 4 or 1-10", text));
  };
  const std::size_t dash = text.find('-');
  const std::size_t low = whole(text.substr(0, dash));
  const std::size_t high = dash == text.npos ? low : whole(text.substr(dash + 1));
  if (low > high) throw UsageError(fmt::format("[[numbers]]: the range '{}' runs backward", text));
  return {low, high};
}

Option add_numbers(app::Command& command, std::vector<std::string>& numbers) {
  return command.option("numbers", numbers, "Numbers of objects, such as 1,2,4-8", "N").commas();
}

void add_output_options(app::Command& command, StudyOptions& options) {
  app::add_out(command, options.out);
  add_threads(command, options.compute.threads);
  app::add_json(command, options.json);
}

void add_study_options(app::Command& command, StudyOptions& options) {
  using nets::Device;
  using nets::Precision;
  command.choice("preset", options.preset, {{"quick", Preset::quick}, {"paper", Preset::paper}},
                 "The main result in a few minutes, or the whole paper");
  add_output_options(command, options);
  add_seed(command, options.seed);
  command
      .option("seeds", options.seeds,
              "Repeat the study with this many seeds, to give each figure an interval")
      .range(1, 100);
  command.choice("device", options.compute.device, {{"cpu", Device::cpu}, {"cuda", Device::cuda}},
                 "Where the networks run");
  command.choice("precision", options.compute.precision,
                 {{"auto", Precision::automatic},
                  {"float32", Precision::float32},
                  {"bfloat16", Precision::bfloat16}},
                 "Of large products; auto is bfloat16 where the processor has it");
}

}  // namespace numerus::networks
