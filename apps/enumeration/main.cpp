// `numerus enumeration`, which the front door hands over to.

#include "cli/command.hpp"
#include "enumeration/run.hpp"
#include "networks/stimuli/command.hpp"

namespace {

using namespace numerus;
using app::Command;

constexpr const char* default_folder = "enumeration";
constexpr const char* tiny_study =
    "--training-images 500 --validation-images 100 --test-images 200 --tuning-images 200 "
    "--dbn-units 24,16 --out tiny";

Command& add_training(Command& root, const char* name, const char* summary,
                      decltype(enumeration::run_study)* action) {
  Command& command = root.subcommand(name, summary);
  auto& options = command.make<networks::StudyOptions>();
  auto& plan = command.make<enumeration::PlanOptions>();
  options.out = default_folder;
  networks::add_study_options(command, options);
  enumeration::add_plan_options(command, plan);
  command.on_run([&options, &plan, action](const Invocation& invocation) {
    action(options, enumeration::chosen_plan(options.preset, plan, invocation), invocation);
  });
  return command;
}

Command& add_reporting(Command& root, const char* name, const char* summary,
                       enumeration::Depth depth) {
  Command& command = root.subcommand(name, summary);
  auto& options = command.make<networks::StudyOptions>();
  options.out = default_folder;
  networks::add_output_options(command, options);
  command.on_run([&options, depth](const Invocation& invocation) {
    enumeration::report_study(options, depth, invocation);
  });
  return command;
}

}  // namespace

int main(int argc, char** argv) {
  using enumeration::Depth;
  Command root("numerus enumeration",
               "Train and probe the counting networks of Creatore et al. (2021)");
  Command& run =
      add_training(root, "run", "Train, test and analyze both networks", enumeration::run_study);
  run.example("numerus enumeration run --out counting  # takes minutes");
  run.example("numerus enumeration run --preset paper --seeds 5 --out counting  # takes hours");
  run.example(std::string("numerus enumeration run ") + tiny_study);
  Command& train = add_training(root, "train", "Only train the networks", enumeration::train_study);
  train.example(
      "numerus enumeration train --sets A,D --hcnn-epochs 30 --out counting  # takes minutes");
  train.example(std::string("numerus enumeration train ") + tiny_study);
  add_reporting(root, "evaluate", "Test the trained networks against the baselines", Depth::answers)
      .example("numerus enumeration evaluate --out tiny");
  add_reporting(root, "analyze", "Test them, and find what their units code", Depth::units)
      .example("numerus enumeration analyze --out tiny");
  app::add_enumeration_stimuli(root);
  return app::run_program(root, argc, argv);
}
