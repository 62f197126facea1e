#include <algorithm>

#include <fmt/format.h>

#include "enumeration/report/sections.hpp"
#include "networks/figures.hpp"
#include "numerus/store/words.hpp"

namespace numerus::enumeration {
namespace {

std::string similarity_map(const probes::Similarity& similarity, const char* network) {
  const app::Axis images{.label = "Image, in the order of its number"};
  return app::heat_map_svg({.rows = similarity.images.n_rows,
                            .columns = similarity.images.n_cols,
                            .values = similarity.images,
                            .x = images,
                            .y = images,
                            .scale = {.label = "Pearson's r", .low = -1, .high = 1},
                            .title = network});
}

void add_mean_and_sd(app::Plot& plot, const probes::TuningCurves& curves, arma::uword unit,
                     const app::Style& style, double shift = 0) {
  const arma::vec x = curves.levels + shift;
  const arma::vec mean = curves.mean.row(unit).t();
  const arma::vec sd = curves.sd.row(unit).t();
  plot.error_bars(x, arma::vec(mean - sd), arma::vec(mean + sd),
                  {.color = style.color, .size = 0.6})
      .line(x, mean, style);
}

/// Every unit as a column, in `order`.
std::string tuning_map(const probes::TuningCurves& curves, const arma::uvec& order,
                       const char* sorted_by, app::Size size) {
  const arma::mat means = curves.mean.rows(order).t();
  return app::heat_map_svg({.rows = means.n_rows,
                            .columns = means.n_cols,
                            .values = means,
                            .x = {.label = fmt::format("Unit, by {}", sorted_by)},
                            .y = {.label = "Number"},
                            .scale = {.label = "Mean activity", .low = 0, .high = 1},
                            .size = size});
}

void add_populations(const Analysis& analysis, app::Report& report) {
  const auto means = [](const TopLayer& layer) {
    return fmt::format("The mean r is {} within a number and {} between neighbors.",
                       fixed(layer.similarity.by_distance[0], 2),
                       fixed(layer.similarity.by_distance[1], 2));
  };
  report.section("Similarity")
      .figure("hcnn_similarity", similarity_map(analysis.hcnn.similarity, "HCNN"),
              "The last hidden layer's response to each test image against each other (the paper's "
              "Fig. 3A). " +
                  means(analysis.hcnn))
      .figure("dbn_similarity", similarity_map(analysis.dbn.similarity, "DBN"),
              "The same for the DBN (Fig. 3B). " + means(analysis.dbn));
}

void add_dbn_units(const TopLayer& layer, app::Report& report) {
  app::Plot total(number_axis(), {.label = "Summed activity"}, {470, 300});
  add_mean_and_sd(total, layer.total, 0, {.color = app::color::red});

  const arma::mat& means = layer.number.mean;
  const arma::uvec by_rise = arma::stable_sort_index(means.col(means.n_cols - 1) - means.col(0));
  constexpr std::size_t shown = 5;
  app::Plot units(number_axis(), {.label = "Activity", .low = 0, .high = 1}, {470, 300});
  for (std::size_t k = 0; k < shown; ++k) {
    const arma::uword unit = by_rise[(2 * k + 1) * by_rise.n_elem / (2 * shown)];
    add_mean_and_sd(units, layer.number, unit,
                    {fmt::format("Unit {}", unit + 1), app::color::series(k)}, 0.08 * k - 0.16);
  }
  report.section("The DBN's units")
      .figure("dbn_total_activity", total.svg(),
              "The sum over the top layer: mean and SD (the paper's Fig. 4).")
      .figure("dbn_tuning", units.svg(),
              "Five units, evenly spaced from the least rising to the most: mean and SD (Fig. 5).")
      .figure("dbn_all_units",
              tuning_map(layer.number, by_rise, "its rise from 1 to 10", {960, 240}),
              "Every unit of the top layer (Fig. S7).");
}

/// The step units of these kinds, colored by the number that they code.
app::Plot step_curves(const Analysis& analysis, const probes::TuningCurves& curves, app::Axis x,
                      std::initializer_list<probes::UnitKind> kinds) {
  app::Plot plot(std::move(x), {.label = "Mean activity", .low = 0, .high = 1}, {470, 290});
  for (arma::uword level = 0; level < numbers_shown; ++level) {
    for (const arma::uword unit : probes::units_coding(analysis.labels, level)) {
      if (std::ranges::count(kinds, analysis.labels[unit].kind) == 0) continue;
      plot.line(curves.levels, arma::vec(curves.mean.row(unit).t()),
                {.label = kinds.size() == 1 ? code_text(analysis.labels[unit]) : "",
                 .color = networks::ordered_color(level, numbers_shown),
                 .size = 0.6});
    }
  }
  return plot;
}

void add_hcnn_units(const Analysis& analysis, app::Report& report) {
  using enum probes::UnitKind;
  const TopLayer& layer = analysis.hcnn;
  const auto count = [&](probes::UnitKind kind) {
    return probes::units_of_kind(analysis.labels, kind).n_elem;
  };
  report.section("The HCNN's units")
      .paragraph(fmt::format(
          "A unit is active where its mean response is over 0.5. Of {} units, {} are active up to "
          "some number, {} from some number on, {} switch more than once, and {} never switch.",
          analysis.labels.size(), count(at_most), count(at_least), count(irregular),
          count(unselective)))
      .figure("hcnn_falling", step_curves(analysis, layer.number, number_axis(), {at_most}).svg(),
              "Every unit that is active up to some number (the paper's Fig. 6A).")
      .figure("hcnn_rising", step_curves(analysis, layer.number, number_axis(), {at_least}).svg(),
              "Every unit that is active from some number on (Fig. 6B).")
      .figure(
          "hcnn_area",
          step_curves(analysis, layer.area, {.label = "Area (pixels)"}, {at_most, at_least}).svg(),
          "The same units and colors against area, in ten bins of equal counts (Fig. S9).")
      .figure(
          "hcnn_hull",
          step_curves(analysis, layer.hull, {.label = "Convex hull (pixels)"}, {at_most, at_least})
              .svg(),
          "Against the convex hull (Fig. S10).")
      .figure("hcnn_all_units",
              tuning_map(layer.number, analysis.hinton.order, "its code", {960, 240}),
              "Every unit (Fig. S8).")
      .figure("hinton", hinton_svg(analysis),
              "The weights from each unit, in the same order, to each answer (Fig. 7). White "
              "excites, black inhibits, and a square's area is the weight's size.");
}

void add_lesions(const Lesions& lesions, const networks::Claims& claims, app::Report& report) {
  const arma::mat accuracy =
      100 * arma::join_cols(lesions.accuracy, lesions.without_all_rising.t());
  app::Axis silenced{.label = "Silenced number (units)"};
  for (arma::uword n = 0; n < numbers_shown; ++n) {
    silenced.categories.push_back(fmt::format("{} ({})", n + 1, lesions.units[n]));
  }
  silenced.categories.emplace_back("All ≥ n");
  const arma::vec numbers = shown_numbers();
  const arma::vec own = accuracy.diag();
  const arma::vec others =
      (arma::sum(accuracy.head_rows(numbers_shown), 1) - own) / (numbers_shown - 1);
  app::Plot plot(number_axis("Silenced number"), accuracy_axis(), {470, 380});
  plot.bars(arma::vec(numbers - 0.2), own, {"At that number", app::color::red, false, 0.5})
      .bars(arma::vec(numbers + 0.2), others, {"At the others", app::color::blue, false, 0.5});
  report.section("Silencing")
      .paragraph(fmt::format(
          "With the units that code one of the numbers 1 to 9 set to 0, the HCNN's accuracy is {} "
          "at that number and {} at the others. The paper found 0%, with the others intact.",
          percent(claims["lesion_own_accuracy"].measured),
          percent(claims["lesion_other_accuracy"].measured)))
      .figure("lesions", plot.svg(),
              "The units of n are those active up to n or from n on (the paper's Fig. 8).")
      .figure("lesions_by_number",
              app::heat_map_svg({.rows = accuracy.n_rows,
                                 .columns = accuracy.n_cols,
                                 .values = accuracy,
                                 .x = {.label = "Tested number"},
                                 .y = silenced,
                                 .scale = accuracy_axis(),
                                 .size = {470, 380}}),
              "Each lesion at each number. The last row silences every unit that is active from "
              "some number on.");
}

}  // namespace

void add_unit_sections(const Results& results, const networks::Claims& claims,
                       app::Report& report) {
  const Analysis& analysis = results.analyses[0];
  add_populations(analysis, report);
  add_dbn_units(analysis.dbn, report);
  add_hcnn_units(analysis, report);
  add_lesions(analysis.lesions, claims, report);
}

}  // namespace numerus::enumeration
