// `numerus number-line`, which the front door hands over to.

#include "cli/command.hpp"
#include "networks/stimuli/command.hpp"
#include "number-line/settings.hpp"

namespace numerus::app {
namespace {

void add_scale(Command& command, number_line::RunOptions& options) {
  command.heading("Size, in place of the preset's");
  command.flag("full_size", options.full_size,
               "Start from the thesis's size and schedule, which takes hours");
  command.option("side", options.side, "Pixels along the side of an image", "PIXELS")
      .range(40, 512);
  command.option("width", options.width, "The main model's filters, as a share of the thesis's")
      .range(0.05, 2);
  command.option("sweep_width", options.sweep_width, "The same for all other models")
      .range(0.05, 2);
  command.option("epochs", options.epochs, "Epochs of training").range(1, 10000);
  command.option("steps", options.steps, "Steps in an epoch").range(1, 100000);
  command.option("pairs", options.pairs, "Pairs of scenes in a step").range(1, 1000);
  command.option("rate", options.rate, "Adam's learning rate").above(0).below(1);
  command.option("images", options.images, "Images for each set and number, in the tests")
      .range(2, 1000);
}

void add_number_line_run(Command& parent) {
  Command& command = parent.subcommand("run", "Train the networks, probe them, and write a report");
  auto& options = command.make<number_line::RunOptions>();
  options.study.out = "number-line";
  networks::add_study_options(command, options.study);
  command
      .file("weights", options.weights,
            "Pretrained AlexNet, as safetensors or a dict from torch.save")
      .default_text("a random start");
  command.option("parts", options.parts, "Run the line and only these experiments")
      .commas()
      .one_of(number_line::part_names())
      .default_text("all");
  add_scale(command, options);
  command.example("numerus number-line run --out line  # takes minutes");
  command.example(
      "numerus number-line run --out line --parts extrapolation --seeds 5  # takes minutes");
  command.example(
      "numerus number-line run --out thesis --full-size --weights alexnet.safetensors  # takes "
      "hours");
  command.example(
      "numerus number-line run --parts line --side 40 --width 0.1 --epochs 2 --steps 2 --images 2 "
      "--out tiny");
  command.on_run(
      [&options](const Invocation& invocation) { number_line::run_study(options, invocation); });
}

}  // namespace
}  // namespace numerus::app

int main(int argc, char** argv) {
  using namespace numerus::app;
  Command root("numerus number-line", "Learn a number line from actions, after Rabiichuk (2022)");
  add_number_line_run(root);
  add_number_line_stimuli(root);
  return run_program(root, argc, argv);
}
