#include "networks/stimuli/export.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/axes.hpp"
#include "report/plot.hpp"

namespace numerus::app {
namespace {

/// Indexes of a few images of a set that span its numbers or elongations.
std::vector<std::size_t> sample_indexes(const ExportPlan& plan, stimuli::Set set,
                                        std::size_t most) {
  std::vector<std::size_t> kinds;
  for (std::size_t k = 0; k < plan.round.size(); ++k) {
    if (plan.round[k].set == set) kinds.push_back(k);
  }
  const std::size_t count = std::min(most, kinds.size() * (plan.images / plan.round.size()));
  std::vector<std::size_t> indexes(count);
  for (std::size_t k = 0; k < count; ++k) {
    indexes[k] = kinds.size() > count
                     ? kinds[k * (kinds.size() - 1) / (count - 1)]
                     : kinds[k % kinds.size()] + k / kinds.size() * plan.round.size();
  }
  return indexes;
}

std::string samples_svg(const ExportPlan& plan, const StimuliOptions& options, stimuli::Set set) {
  constexpr std::size_t places = 6;
  constexpr double step = 160;
  constexpr double width = 152;
  std::vector<float> pixels(plan.side * plan.side);
  std::string svg;
  double x = (step - width) / 2;
  for (const std::size_t index : sample_indexes(plan, set, places)) {
    const stimuli::Stimulus& stimulus = plan.stimulus(index);
    stimuli::render_image(stimulus, options.image, index, pixels.data());
    svg += fmt::format(
        "<image x='{0}' y='2' width='{1}' height='{1}' style='image-rendering:{2}' "
        "xlink:href='data:image/png;base64,{3}'/>\n"
        "<rect x='{0}' y='2' width='{1}' height='{1}' fill='none' stroke='#333'/>\n",
        x, width, plan.side < width ? "pixelated" : "auto",
        png_base64(gray_picture(pixels.data(), plan.side), {}));
    const std::optional<double>& elongation = stimulus.overrides.elongation;
    svg += svg_text(x + width / 2, width + 19,
                    elongation ? fmt::format("elongation {:g}", *elongation)
                               : counted(stimulus.number, "object"),
                    "text-anchor='middle'");
    x += step;
  }
  return svg_document({places * step, width + 26},
                      fmt::format("Samples of the set {}", stimuli::set_info(set).title), svg);
}

std::string cue_plot(const std::vector<SetStatistics>& statistics, std::size_t cue) {
  Plot plot({.label = "Number", .whole_numbers = true},
            {.label = cue_columns[cue].label, .low = 0});
  constexpr std::size_t distinct_colors = 7;
  for (std::size_t k = 0; k < statistics.size(); ++k) {
    const arma::vec numbers = statistics[k].numbers();
    const arma::vec means = statistics[k].means(cue);
    const std::string shade = color::series(k % distinct_colors);
    plot.line(numbers, means,
              {.label = std::string(stimuli::set_info(statistics[k].set).name),
               .color = shade,
               .dashed = k >= distinct_colors})
        .points(numbers, means, {.color = shade, .size = 0.6});
  }
  return plot.svg();
}

/// Empty if the sets are as published.
std::string departures(const StimuliOptions& options) {
  const stimuli::Overrides& overrides = options.overrides;
  std::vector<std::string> parts;
  const auto add = [&](const char* name, const std::optional<double>& value) {
    if (value) parts.push_back(fmt::format("{} of {:g}", name, *value));
  };
  add("a radius", overrides.radius);
  add("a total area", overrides.total_area);
  add("an intensity", overrides.intensity);
  if (overrides.inverted) parts.emplace_back("inverted values");
  if (!options.elongations.empty()) parts.emplace_back("chosen elongations");
  if (parts.empty()) return "";
  return fmt::format("These images depart from the published sets: they have {}.",
                     fmt::join(parts, ", "));
}

std::string stimuli_methods(const ExportPlan& plan, const StimuliOptions& options) {
  const bool is_binary = stimuli::set_info(plan.sets[0]).is_binary;
  const bool is_resized = std::ranges::any_of(
      plan.sets, [&](stimuli::Set set) { return stimuli::set_info(set).side != plan.side; });
  return fmt::format(
      "We drew {0} of {1} x {1} pixels, {2} for each condition, after {3}, with the seed {4} and "
      "the purpose \"{5}\". Objects lay at random places inside the image, and never touched. {6}"
      "Area is the count of object pixels, and hull the count of pixels in their filled convex "
      "hull. Perimeter is {7}. Density is number over hull, and intensity the sum of the image's "
      "values, from 0 to 1 a pixel. {8}",
      counted(plan.images, "image"), plan.side, grouped(options.repeats),
      is_binary ? "Creatore, Sabathiel and Solstad (2021)" : "Rabiichuk (2022)", options.image.seed,
      options.image.purpose,
      is_resized ? "Each image was drawn at its set's full size, where all cues but intensity were "
                   "measured, and resized by averaging over each new pixel. "
                 : "",
      is_binary ? "the count of pixel edges between object and background"
                : "Crofton's estimate from four directions",
      departures(options));
}

}  // namespace

TextTable cue_correlations(const std::vector<SetStatistics>& statistics) {
  TextTable table = {{"set", "images", "numbers"}};
  for (const CueColumn& column : cue_columns)
    table.header.push_back(fmt::format("r {}", column.name));
  for (const SetStatistics& set : statistics) {
    const arma::vec numbers = set.numbers();
    std::vector<std::string> row = {std::string(stimuli::set_info(set.set).name),
                                    grouped(set.images()), fixed(numbers.front(), 0)};
    if (numbers.n_elem > 1) row.back() += " to " + fixed(numbers.back(), 0);
    for (const double r : set.with_number.r()) row.push_back(fixed(r, 2));
    table.rows.push_back(std::move(row));
  }
  return table;
}

Report stimuli_report(const ExportPlan& plan, const StimuliOptions& options,
                      const std::vector<SetStatistics>& statistics) {
  Report report("Stimuli", "Images, and the cues in them that could stand in for number");
  report.key_figures(
      {{"Images", grouped(plan.images), fmt::format("{} a condition", grouped(options.repeats))},
       {"Size", fmt::format("{0} x {0}", plan.side), "pixels"},
       {"Sets", grouped(plan.sets.size()), fmt::format("seed {}", options.image.seed)},
       {"PNG files", grouped(plan.png_files),
        options.no_npy ? "and no array" : "images.npy holds every image"}});
  if (const std::string text = departures(options); !text.empty()) report.warning(text);

  report.section("Samples");
  for (const stimuli::Set set : plan.sets) {
    const stimuli::SetInfo& info = stimuli::set_info(set);
    report.figure(
        fmt::format("samples-{}", info.name), samples_svg(plan, options, set),
        spelled(fmt::format("{}, [[sets {}]]: {}.", info.title, info.name, info.description)));
  }
  report.section("Cues").table(
      cue_correlations(statistics),
      "Pearson's r of each cue with number; n/a where either is constant. A cue that a set holds "
      "fixed still varies by the rounding to whole pixels, so read r beside the figures.");
  for (std::size_t cue = 0; cue < cue_columns.size(); ++cue) {
    report.figure(cue_columns[cue].name, cue_plot(statistics, cue),
                  fmt::format("Mean {} at each number.", cue_columns[cue].name));
  }
  report.methods(stimuli_methods(plan, options));
  return report;
}

}  // namespace numerus::app
