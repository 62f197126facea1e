#include "networks/stimuli/command.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cli/output.hpp"
#include "networks/stimuli/export.hpp"
#include "networks/study_options.hpp"
#include "numerus/store/fields.hpp"
#include "numerus/store/provenance.hpp"

namespace numerus::app {
namespace {

Json stimulus_set_json(const SetStatistics& statistics) {
  Json json = {{"set", stimuli::set_info(statistics.set).name},
               {"images", statistics.images()},
               {"numbers", arma::conv_to<std::vector<int>>::from(statistics.numbers())}};
  const arma::vec r = statistics.with_number.r();
  for (std::size_t cue = 0; cue < cue_columns.size(); ++cue) {
    json["cues"][cue_columns[cue].name] = {{"r", r(cue)},
                                           {"means", encoded(statistics.means(cue))}};
  }
  return json;
}

void run_stimuli(StimuliOptions options, const StimuliDefaults& defaults,
                 const Invocation& invocation) {
  for (std::size_t k = 0; k < defaults.letters.size(); ++k) {
    std::ranges::replace(options.sets, defaults.letters[k],
                         std::string(stimuli::set_info(defaults.sets.at(k)).name));
  }
  const ExportPlan plan = plan_export(options, defaults);
  std::vector<std::filesystem::path> names = {"cues.tsv", "summary.json", "report.html"};
  if (!options.no_npy) names.emplace_back("images.npy");
  Output output(invocation, {options.out, options.json}, names);
  output.record_inputs({});
  const std::vector<SetStatistics> statistics = export_images(plan, options, output.folder());

  Json summary = {{"images", plan.images}, {"side", plan.side}, {"png_files", plan.png_files}};
  for (const SetStatistics& set : statistics) summary["sets"].push_back(stimulus_set_json(set));
  Result result = {
      .prose = {cue_correlations(statistics).text(),
                fmt::format("{0} of {1} x {1} pixels, with {2}{3}.", counted(plan.images, "image"),
                            plan.side, counted(plan.png_files, "PNG file"),
                            plan.png_files < plan.images ? spelled(" ([[max_png]])") : "")}};
  result.summary.values(summary);
  output.publish_with(result, [&] { return stimuli_report(plan, options, statistics); });
}

void add_design_options(Command& command, const std::vector<stimuli::Set>& offered,
                        const StimuliDefaults& defaults, StimuliOptions& options) {
  std::vector<std::string> names;
  names.reserve(offered.size());
  for (const stimuli::Set set : offered) names.emplace_back(stimuli::set_info(set).name);
  options.sets.assign(names.begin(), names.begin() + std::ssize(defaults.sets));
  append(names, defaults.letters);
  options.repeats = defaults.repeats;

  command.heading("Images");
  command.option("sets", options.sets, fmt::format("Any of {}", fmt::join(names, ", ")))
      .commas()
      .one_of(names)
      .value_name("SET");
  networks::add_numbers(command, options.numbers)
      .default_text(fmt::format("{}-{}, as far as a set goes", defaults.fewest, defaults.most));
  command.option("images", options.repeats, "Images for each set and number").at_least(1);
  add_seed(command, options.image.seed);
  command.option("purpose", options.image.purpose,
                 "A name such as training or test; each name gives other images", "NAME");
}

void add_override_options(Command& command, StimuliOptions& options) {
  stimuli::Overrides& overrides = options.overrides;
  command
      .option("side", options.image.side, "Resize the images to this width, with soft edges",
              "PIXELS")
      .range(8, 1024)
      .default_text("the set's full size");
  command.heading("Departures from the sets, in pixels of the full size");
  command.option("radius", overrides.radius, "The radius of every object").above(0);
  command.option("total_area", overrides.total_area, "Scale the objects to this summed area")
      .above(0)
      .excludes("radius");
  command.option("object_intensity", overrides.intensity, "The intensity of every object")
      .range(0, 1)
      .above(0);
  command.flag("invert", overrides.inverted, "Dark objects on white");
}

void add_file_options(Command& command, StimuliOptions& options) {
  command.heading("Output");
  add_out(command, options.out);
  command.choice("dtype", options.type,
                 {{"float32", PixelType::float32}, {"uint8", PixelType::uint8}},
                 "Of images.npy: from 0 to 1, or from 0 to 255");
  command.flag("no_npy", options.no_npy, "Write no images.npy");
  command.option("max_png", options.most_png, "Write PNG files for this many images at most")
      .range(0, 250'000);
  add_threads(command, options.image.threads);
  add_json(command, options.json);
}

}  // namespace

void add_stimuli(Command& parent, const StimuliDefaults& defaults) {
  Command& command =
      parent.subcommand("stimuli", "Export the study's images as PNG and .npy, with their cues");
  auto& options = command.make<StimuliOptions>();
  std::vector<stimuli::Set> offered = defaults.sets;
  append(offered, defaults.further_sets);

  add_design_options(command, offered, defaults, options);
  if (!stimuli::set_info(offered.front()).is_binary) add_override_options(command, options);
  if (std::ranges::count(offered, stimuli::Set::morphing_ellipse) > 0) {
    command.option("elongations", options.elongations, "Of the morphing ellipse")
        .commas()
        .above(0)
        .default_text("0.2 to 5 in steps of 0.2");
  }
  add_file_options(command, options);
  command.example(defaults.program + " stimuli --numbers 1-5 --images 4 --out images");
  command.example(
      fmt::format("{} stimuli --sets {} --numbers 1-5 --images 20 --purpose test --out test",
                  defaults.program, options.sets.front()));
  command.on_run([&options, defaults](const Invocation& invocation) {
    run_stimuli(options, defaults, invocation);
  });
}

}  // namespace numerus::app
