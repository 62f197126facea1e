// `numerus number-units`, which the front door hands over to.

#include "networks/stimuli/command.hpp"
#include "number-units/run.hpp"

namespace numerus::units {
namespace {

void add_alpha(app::Command& command, double& alpha) {
  command.option("alpha", alpha, "The level of each of the ANOVA's three tests").above(0).below(1);
}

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
            "AlexNet's weights instead, from torch.save(dict(model.state_dict()), FILE)")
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

void add_analyze(app::Command& root) {
  app::Command& command =
      root.subcommand("analyze", "Run the same tests on any network's saved responses");
  auto& options = command.make<AnalyzeOptions>();
  command
      .file("activations", options.activations,
            "A .npy file for each layer, with the images along its first axis")
      .required();
  command.file("cues", options.cues, "The cues.tsv that came with the images").required();
  options.study.out = "number-units-analysis";
  networks::add_output_options(command, options.study);
  add_seed(command, options.study.seed);
  add_alpha(command, options.alpha);
  command.example(
      "numerus number-units stimuli --numbers 1,4,16 --images 8 --side 32 --out pixels");
  command.example(
      "numerus number-units analyze --activations pixels/images.npy --cues pixels/cues.tsv");
  command.on_run([&options](const Invocation& invocation) { analyze(options, invocation); });
}

void add_commands(app::Command& root) {
  add_stage(root, "run", "Run every stage", {.retest = true, .ellipse = true, .sweep = true})
      .example("numerus number-units run --preset paper --out units  # takes minutes");
  add_stage(root, "select", "Find the units that are selective for number", {});
  add_stage(root, "retest", "Test them on fresh images, and as an observer", {.retest = true});
  add_stage(root, "ellipse", "Show them one ellipse, more and more stretched", {.ellipse = true});
  add_stage(root, "sweep", "Repeat the search with the other initialization", {.sweep = true});
  app::StimuliDefaults exported = {
      .program = "numerus number-units",
      .sets = study_sets,
      .further_sets = {stimuli::Set::size_contrast, stimuli::Set::size_shape_contrast,
                       stimuli::Set::uniform_dots, stimuli::Set::dots_size,
                       stimuli::Set::dots_size_contrast},
      .repeats = 40};
  exported.sets.push_back(stimuli::Set::morphing_ellipse);
  app::add_stimuli(root, exported);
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
