// `numerus number-units`, which the front door hands over to.

#include "networks/stimuli/command.hpp"
#include "number-units/run.hpp"

namespace numerus::units {
namespace {

app::Command& add_stage(app::Command& root, const std::string& name, const std::string& summary,
                        const Stages& stages) {
  using nets::Initialization;
  app::Command& command = root.subcommand(name, summary);
  auto& options = command.make<RunOptions>();
  networks::add_study_options(command, options.study);
  command.heading("Network");
  command.choice("init", options.initialization,
                 {{"pytorch", Initialization::pytorch}, {"he-normal", Initialization::he_normal}},
                 "How the untrained weights are drawn");
  command
      .file("weights", options.weights,
            "AlexNet's weights instead, as safetensors or a dict from torch.save")
      .excludes("init");
  command.heading("Design");
  networks::add_numbers(command, options.numbers).default_text("1,2,4,...,30; for the paper, all");
  command.option("images", options.images, "Images for each set and number")
      .range(2, 10'000)
      .default_text("50; for the paper, 150");
  add_alpha(command, options.alpha);
  command.example("numerus number-units " + name + " --out units  # takes minutes");
  command.example("numerus number-units " + name +
                  " --numbers 1,8,30 --images 3 --seeds 1 --out tiny");
  command.on_run(
      [&options, stages](const Invocation& invocation) { run_study(options, stages, invocation); });
  return command;
}

void add_commands(app::Command& root) {
  add_stage(root, "run", "Run every stage", {.retest = true, .ellipse = true, .sweep = true})
      .example("numerus number-units run --preset paper --out units  # takes minutes");
  add_stage(root, "select", "Find the units that are selective for number", {});
  add_stage(root, "retest", "Test them on fresh images, and as an observer", {.retest = true});
  add_stage(root, "ellipse", "Show them one ellipse, more and more stretched", {.ellipse = true});
  add_stage(root, "sweep", "Repeat the search with the other initialization", {.sweep = true});
  app::add_number_units_stimuli(root);
  add_analyze(root);
}

}  // namespace
}  // namespace numerus::units

int main(int argc, char** argv) {
  numerus::app::Command root("numerus number-units",
                             "Look for number units in untrained networks, after Rabiichuk (2022)");
  numerus::units::add_commands(root);
  return numerus::app::run_program(root, argc, argv);
}
