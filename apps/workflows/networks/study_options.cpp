#include "workflows/networks/study_options.hpp"

namespace numerus::networks {

const char* preset_name(Preset preset) { return preset == Preset::quick ? "quick" : "paper"; }

void add_output_options(app::Command& command, StudyOptions& options) {
  app::add_out(command, options.out);
  app::add_threads(command, options.compute.threads);
  app::add_json(command, options.json);
}

void add_study_options(app::Command& command, StudyOptions& options) {
  using nets::Device;
  using nets::Precision;
  command.choice("--preset", options.preset, {{"quick", Preset::quick}, {"paper", Preset::paper}},
                 "The main result in a few minutes, or the whole paper");
  add_output_options(command, options);
  app::add_seed(command, options.seed);
  command
      .option("--seeds", options.seeds,
              "Repeat the study with this many seeds, to give each figure an interval")
      .range(1, 100);
  command.choice("--device", options.compute.device, {{"cpu", Device::cpu}, {"cuda", Device::cuda}},
                 "Where the networks run");
  command.choice("--precision", options.compute.precision,
                 {{"auto", Precision::automatic},
                  {"float32", Precision::float32},
                  {"bfloat16", Precision::bfloat16}},
                 "Of large products; auto is bfloat16 where the processor has it");
}

}  // namespace numerus::networks
