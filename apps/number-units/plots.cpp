#include "number-units/results.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "networks/figures.hpp"

namespace numerus::units {
namespace {

namespace color = app::color;
using app::Plot;

struct BarSeries {
  std::string label;
  std::string color;
  std::function<networks::BySeed(std::size_t layer)> values;
};

/// For each layer, a bar of each series at its mean, and a point for each of several seeds.
Plot layer_bars(const Protocol& protocol, app::Axis y, const std::vector<BarSeries>& series) {
  Plot plot({.categories = protocol.layers}, std::move(y));
  const auto count = static_cast<double>(series.size());
  for (std::size_t s = 0; s < series.size(); ++s) {
    std::vector<double> places, means, seed_places, seeds;
    for (std::size_t layer = 0; layer < protocol.layers.size(); ++layer) {
      const networks::BySeed values = series[s].values(layer);
      places.push_back(layer + 0.8 * (s - (count - 1) / 2) / count);
      means.push_back(networks::over_seeds(values).mean);
      if (values.size() > 1) seeds.insert(seeds.end(), values.begin(), values.end());
      seed_places.resize(seeds.size(), places.back());
    }
    plot.bars(places, means,
              {.label = series[s].label, .color = series[s].color, .size = 1 / count});
    if (!seeds.empty()) plot.points(seed_places, seeds, {.color = color::black, .size = 0.7});
  }
  return plot;
}

/// A line for each row that is known, colored by its preferred number.
void add_preference_lines(Plot& plot, const arma::vec& x, const arma::mat& rows,
                          const arma::vec& numbers) {
  const arma::uword count = numbers.n_elem;
  for (arma::uword k = 0; k < count; ++k) {
    const arma::vec values = rows.row(k).t();
    const bool is_key = k == 0 || k == count / 2 || k + 1 == count;
    if (!values.is_finite()) continue;
    plot.line(x, values,
              {.label = is_key ? fmt::format("{:g}", numbers(k)) : "",
               .color = networks::ordered_color(k, count),
               .size = is_key ? 1.1 : 0.5});
  }
}

const app::Axis selective_axis = {.label = "Selective units (%)", .low = 0};

}  // namespace

std::string share_plot(const Results& results, bool controlled) {
  std::vector<BarSeries> series = {
      {results.is_alexnet() ? "This run" : "", color::sky,
       [&](std::size_t k) { return selective_shares(results.main, k, controlled); }}};
  if (results.is_alexnet()) {
    series.push_back({"Thesis", color::gray, [&](std::size_t k) {
                        const auto& counts = controlled ? thesis_controlled : thesis_selective;
                        return std::vector{
                            percent_of(counts.at(k), results.shown().units[k].units)};
                      }});
  }
  // Both figures share a scale, so that the fall between them shows.
  app::Axis axis = selective_axis;
  axis.high = results.is_alexnet() ? 8 : 1;
  for (std::size_t k = 0; k < results.protocol.layers.size(); ++k) {
    for (const bool with : {false, true}) {
      axis.high =
          std::max(*axis.high, 1.06 * arma::vec(selective_shares(results.main, k, with)).max());
    }
  }
  return layer_bars(results.protocol, axis, series)
      .title(controlled ? "With the perimeter set" : "Main sets")
      .svg();
}

std::string tuning_plot(const Protocol& protocol, const arma::mat& curves, const std::string& title,
                        bool log, app::Size size) {
  const arma::vec& numbers = protocol.numbers();
  Plot plot({.label = log ? "Number, log axis" : "Number",
             .low = numbers.front(),
             .high = numbers.back(),
             .log = log},
            {.label = "Scaled response", .low = -0.02, .high = 1.02}, size);
  add_preference_lines(plot, numbers, probes::scaled_curves(curves), numbers);
  return plot.title(title).svg();
}

std::string preference_plot(const Protocol& protocol, const probes::UnitGroup& group,
                            const std::string& title, app::Size size) {
  const arma::vec shares = 100 * preference_counts(group) / group.units.n_elem;
  return Plot({.label = "Preferred number", .whole_numbers = true}, {.label = "Units (%)"}, size)
      .bars(protocol.numbers(), shares)
      .title(title)
      .note(counted(group.units.n_elem, "unit"))
      .svg();
}

std::string width_plot(const Results& results, bool log) {
  const arma::vec& numbers = results.protocol.numbers();
  Plot plot({.label = "Preferred number", .whole_numbers = true},
            {.label = log ? "SD (octaves)" : "SD (objects)", .low = 0});
  for (std::size_t k = 0; k < results.protocol.layers.size(); ++k) {
    const arma::vec widths = probes::tuning_widths(results.shown().units[k].selective.curves,
                                                   log ? arma::vec(arma::log2(numbers)) : numbers)
                                 .sd;
    plot.line(numbers, widths,
              {.label = results.protocol.layers[k], .color = color::series(k), .size = 0.7})
        .points(numbers, widths, {.color = color::series(k), .size = 0.6});
  }
  return plot.title(log ? "Fitted on a log axis" : "Fitted on a linear axis").svg();
}

std::string ellipse_plot(const Results& results, std::size_t layer) {
  const Protocol& protocol = results.protocol;
  Plot plot({.label = "Elongation (1 is a circle)"}, {.label = "Scaled response"}, {470, 300});
  add_preference_lines(plot, protocol.elongations, results.shown().ellipses[layer],
                       protocol.numbers());
  return plot.vertical_mark(1).title(protocol.layers[layer]).svg();
}

std::string sample_size_plot(const Results& results, bool controlled) {
  Plot plot({.label = "Images for each number and set", .log = true}, selective_axis);
  for (std::size_t k = 0; k < results.protocol.layers.size(); ++k) {
    const auto sizes = arma::conv_to<arma::vec>::from(results.shown().units[k].sizes);
    arma::mat shares;
    for (const Measures& seed : results.main.seeds) {
      const probes::LayerUnits& layer = seed.units[k];
      const auto counts = arma::conv_to<arma::vec>::from(controlled ? layer.controlled_by_size
                                                                    : layer.selective_by_size);
      shares = arma::join_rows(shares, 100 * counts / layer.units);
    }
    const arma::vec low = arma::min(shares, 1);
    const arma::vec high = arma::max(shares, 1);
    const arma::vec mean = arma::mean(shares, 1);
    plot.band(sizes, low, high, {.color = color::series(k)})
        .line(sizes, mean, {.label = results.protocol.layers[k], .color = color::series(k)})
        .points(sizes, mean, {.color = color::series(k), .size = 0.7});
  }
  return plot.title(controlled ? "With the perimeter set" : "Main sets").svg();
}

std::string family_plot(const Results& results) {
  std::vector<BarSeries> series;
  const auto add = [&](const Family& family, const char* shade) {
    series.push_back(
        {family.label, shade, [&family](std::size_t k) { return selective_shares(family, k); }});
  };
  add(results.main, color::sky);
  for (const Family& family : results.others) {
    add(family, series.size() == 1 ? color::orange : color::purple);
  }
  return layer_bars(results.protocol, selective_axis, series).title("By weights and seed").svg();
}

std::string shuffle_plot(const Results& results) {
  const auto shuffled = [&](std::size_t k) {
    return networks::by_seed(results.main.seeds, [&](const Measures& seed) {
      return percent_of(seed.units[k].shuffled, seed.units[k].units);
    });
  };
  const auto real = [&](std::size_t k) { return selective_shares(results.main, k); };
  return layer_bars(results.protocol, selective_axis,
                    {{"True labels", color::sky, real}, {"Shuffled", color::gray, shuffled}})
      .title("Against chance")
      .svg();
}

std::string estimate_plot(const Results& results, std::size_t layer) {
  const Protocol& protocol = results.protocol;
  const LayerRetest& retest = results.shown().retests[layer];
  const bool has_selective = !retest.selective.estimates.is_empty();
  const arma::mat& estimates = (has_selective ? retest.selective : retest.any).estimates;
  Plot plot({.label = "Number", .log = true}, {.label = "Answer", .log = true}, {470, 320});
  plot.line(protocol.numbers(), protocol.numbers(),
            {.color = color::gray, .dashed = true, .size = 0.6});
  for (arma::uword set = 0; set < estimates.n_cols; ++set) {
    const arma::vec answers = estimates.col(set);
    plot.line(protocol.numbers(), answers,
              {.label = protocol.sets[set], .color = color::series(set)});
  }
  return plot.title(protocol.layers[layer] + (has_selective ? "" : ", any units")).svg();
}

std::string congruence_plot(const Results& results, probes::UnitObserver LayerRetest::* readout) {
  using Observer = probes::UnitObserver;
  const auto bars = [&](const char* label, const char* shade, double (*share)(const Observer&)) {
    return BarSeries{label, shade, [&results, readout, share](std::size_t k) {
                       return networks::by_seed(results.main.seeds, [&](const Measures& seed) {
                         return 100 * share(seed.retests[k].*readout);
                       });
                     }};
  };
  std::vector series = {
      bars("Area agrees", color::green, [](const Observer& o) { return o.accuracy.area_agrees; }),
      bars("Equal", color::sky, [](const Observer& o) { return o.accuracy.area_equal; }),
      bars("Opposes", color::orange, [](const Observer& o) { return o.accuracy.area_opposes; })};
  if (results.protocol.design.has_control) {
    series.push_back(
        bars("Perimeter set", color::purple, [](const Observer& o) { return o.control_accuracy; }));
  }
  return layer_bars(results.protocol, {.label = "Right answers (%)", .low = 0, .high = 100}, series)
      .horizontal_mark(50, {.color = color::black, .dashed = true, .size = 0.6})
      .title(readout == &LayerRetest::selective ? "Selective units" : "Any units")
      .svg();
}

}  // namespace numerus::units
