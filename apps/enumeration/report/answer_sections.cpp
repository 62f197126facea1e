#include <cmath>

#include <fmt/format.h>

#include "enumeration/report/sections.hpp"
#include "networks/figures.hpp"
#include "numerus/store/words.hpp"

namespace numerus::enumeration {
namespace {

using app::Plot;

/// Draws shares by number in percent: their mean over seeds, with its interval if there are
/// several.
template <class Curve>
void add_by_number(Plot& plot, const Results& results, const app::Style& style,
                   const Curve& curve) {
  arma::vec mean(numbers_shown), low(numbers_shown), high(numbers_shown);
  for (arma::uword n = 0; n < numbers_shown; ++n) {
    const networks::Estimate estimate = networks::over_seeds(networks::by_seed(
        results.evaluations, [&](const Evaluation& seed) { return 100 * curve(seed)[n]; }));
    mean[n] = estimate.mean;
    low[n] = estimate.interval.low;
    high[n] = estimate.interval.high;
  }
  const arma::vec numbers = shown_numbers();
  plot.band(numbers, low, high, {.color = style.color}).line(numbers, mean, style);
  if (!style.dashed) plot.points(numbers, mean, {.color = style.color, .size = 0.8});
}

void add_observer(Plot& plot, const Results& results, std::size_t set, const Observer& observer,
                  bool dashed = false) {
  add_by_number(plot, results, {observer.label, observer.color, dashed},
                [&](auto& seed) { return (seed.sets[set].*observer.performance).by_number(); });
}

template <class Figure>
double seed_mean(const Results& results, const Figure& figure) {
  return networks::over_seeds(networks::by_seed(results.evaluations, figure)).mean;
}

std::string cue_figure(const Evaluation& evaluation, arma::uword cue, const char* label) {
  Plot plot(number_axis(), {.label = label, .low = 0}, {470, 280});
  for (std::size_t k = 0; k < evaluation.sets.size(); ++k) {
    const SetResult& set = evaluation.sets[k];
    const arma::vec mean = set.cues_by_number.mean.row(cue).t();
    const arma::vec sd = set.cues_by_number.sd.row(cue).t();
    const double r = cue == area_cue ? set.area_r : set.hull_r;
    const std::string color = app::color::series(k);
    const std::string name = set.test.set + (std::isnan(r) ? ", constant" : ", r = " + fixed(r, 2));
    plot.band(set.cues_by_number.levels, arma::vec(mean - sd), arma::vec(mean + sd),
              {.color = color})
        .line(set.cues_by_number.levels, mean, {name, color});
  }
  return plot.svg();
}

void add_images(const Evaluation& evaluation, app::Report& report) {
  std::string caption = "Test images.";
  for (const SetResult& set : evaluation.sets) {
    caption += fmt::format(" Set {}: {}.", set.test.set,
                           stimuli::set_info(set_lettered(set.test.set)).description);
  }
  report.section("Images")
      .figure("images", samples_svg(evaluation), caption)
      .figure("area_by_number", cue_figure(evaluation, area_cue, "Area (pixels)"),
              "White area: mean and SD (the paper's Figs. S1 to S4).")
      .figure("hull_by_number", cue_figure(evaluation, hull_cue, "Convex hull (pixels)"),
              "The same for the convex hull.");
}

void add_learning(const Evaluation& evaluation, app::Report& report) {
  auto hcnns = collect<networks::NamedHistory>(evaluation.sets, [&](const SetResult& set) {
    return networks::NamedHistory{"Set " + set.test.set, set.hcnn_history};
  });
  for (const Rival& rival : evaluation.rivals) {
    hcnns.push_back({fmt::format("A, {} units", rival.dense_units), rival.history});
  }
  const std::vector<nets::History>& layers = evaluation.sets[0].dbn_histories;
  report.section("Learning")
      .figure("hcnn_learning", networks::accuracy_curves(hcnns).title("HCNN").svg(),
              "Accuracy on the validation images jumps between epochs. The methods say which "
              "epoch's weights were kept.")
      .figure(
          "dbn_learning",
          networks::loss_curves({{"Layer 1", layers[0]}, {"Layer 2", layers[1]}},
                                "Squared reconstruction error")
              .title("DBN, set A")
              .svg(),
          "Solid lines are for validation images. Dashed ones are for training, where the hidden "
          "units are sampled and so reconstruct less well.");
}

void add_accuracy(const Results& results, app::Report& report) {
  Plot accuracy(number_axis(), accuracy_axis());
  for (std::size_t k = 0; k < 4; ++k) add_observer(accuracy, results, 0, observers[k]);
  Plot responses(number_axis("The DBN's answer"), {.label = "Answers (%)", .low = 0, .high = 100});
  for (arma::uword n = 0; n < numbers_shown; ++n) {
    add_by_number(responses, results,
                  {std::to_string(n + 1), networks::ordered_color(n, numbers_shown)},
                  [&](auto& seed) -> arma::vec { return seed.sets[0].dbn.responses.row(n).t(); });
  }
  report.section("Accuracy")
      .figure("accuracy", accuracy.horizontal_mark(100.0 / numbers_shown).svg(),
              "Set A (the paper's Fig. S5). The lower curves are softmax readouts of the DBN's "
              "layers and of the pixels. The dashed line is chance.")
      .figure("dbn_answers", responses.svg(),
              "A curve for each true number (Fig. 2). No answer lies above 10, which favors it.");

  TextTable table{.header = {"Set"}};
  for (const Observer& observer : observers) table.header.emplace_back(observer.label);
  table.header.emplace_back("Area baseline");
  for (std::size_t k = 0; k < results.plan.sets.size(); ++k) {
    std::vector<std::string>& row = table.rows.emplace_back(1, results.plan.sets[k]);
    for (const Observer& observer : observers) {
      row.push_back(percent(seed_mean(
          results, [&](auto& seed) { return (seed.sets[k].*observer.performance).accuracy; })));
    }
    row.push_back(percent(
        seed_mean(results, [&](auto& seed) { return arma::mean(seed.sets[k].area_baseline); })));
  }
  report.table(table, "Accuracy on the test images.");
}

void add_rivals(const Results& results, app::Report& report) {
  Plot plot(number_axis(), {.label = "Accuracy (%)", .high = 100});
  for (std::size_t k = 0; k < results.plan.dense_units.size(); ++k) {
    add_by_number(
        plot, results, {counted(results.plan.dense_units[k], "unit"), app::color::series(k)},
        [&](auto& seed) {
          return (k == 0 ? seed.sets[0].hcnn : seed.rivals[k - 1].performance).by_number();
        });
  }
  report.figure("hcnn_sizes", plot.title("HCNN").svg(),
                "Set A, by the size of the dense layer. The paper found 30 and 10 units less "
                "reliable than 90.");
}

void add_sweep(const Results& results, app::Report& report) {
  const std::vector<std::size_t>& units = results.plan.sweep_units;
  const arma::vec sizes = arma::conv_to<arma::vec>::from(units);
  Plot plot({.label = "Units in layer 1"}, {.label = "Accuracy (%)"});
  const auto add = [&](const app::Style& style, const auto& figure) {
    arma::vec accuracy(units.size());
    for (std::size_t i = 0; i < units.size(); ++i) {
      accuracy[i] = 100 * seed_mean(results, [&](auto& seed) { return figure(seed, i); });
    }
    plot.line(sizes, accuracy, style).points(sizes, accuracy, {.color = style.color, .size = 0.8});
  };
  for (std::size_t j = 0; j < units.size(); ++j) {
    add({std::to_string(units[j]), networks::ordered_color(j, units.size())},
        [&](auto& seed, std::size_t i) { return seed.sweep.test(i, j); });
  }
  add({"None", app::color::gray, true},
      [](auto& seed, std::size_t i) { return seed.sweep.first_test[i]; });
  const Sweep& first = results.evaluations[0].sweep;
  report.figure(
      "dbn_sizes", plot.title("DBN, by units in layer 2").svg(),
      fmt::format("Set A, {0} x {0} sizes at {1} a layer (Fig. S6){2}. The validation images chose "
                  "{3} and {4} units.",
                  units.size(), counted(results.plan.sweep_epochs, "epoch"),
                  has_full_sweep(results.plan) ? "" : ", which is less than the paper's sweep",
                  units[first.best_first], units[first.best_second]));
}

void add_area(const Results& results, app::Report& report) {
  report.section("Number or area?")
      .paragraph(
          "The paper's area baseline is an observer who knows only the white area, and guesses "
          "each number as often as it goes with that area. Always guessing the commonest number "
          "for the area (\"area alone\") does better, and a network must beat that to show that it "
          "uses more than area.");
  for (std::size_t k = 0; k < results.plan.sets.size(); ++k) {
    const std::string& set = results.plan.sets[k];
    Plot plot(number_axis(), accuracy_axis(), {470, 310});
    add_observer(plot, results, k, observers[0]);
    add_observer(plot, results, k, observers[1]);
    add_by_number(plot, results, {"Area baseline", app::color::gray, true},
                  [&](auto& seed) { return seed.sets[k].area_baseline; });
    // With one area for all, the best guess is one arbitrary number.
    if (set != "D") add_observer(plot, results, k, observers.back(), true);
    report.figure("against_area_" + set_key(set), plot.title("Set " + set).svg(),
                  fmt::format("Trained and tested on {} (Fig. 9{}).",
                              stimuli::set_info(set_lettered(set)).description, set));
  }
  if (!results.evaluations[0].transfer) return;
  Plot plot(number_axis(), accuracy_axis(), {470, 310});
  add_by_number(plot, results, {observers[0].label, observers[0].color},
                [](auto& seed) { return seed.transfer->hcnn.by_number(); });
  add_by_number(plot, results, {observers[1].label, observers[1].color},
                [](auto& seed) { return seed.transfer->dbn.by_number(); });
  report.figure("transfer", plot.horizontal_mark(100.0 / numbers_shown).title("From C to D").svg(),
                "Trained on set C and tested on set D (Fig. S11). The dashed line is chance.");
}

std::string weber_text(const stats::WeberFit& fit) {
  if (fit.flag == stats::FitFlag::perfect) return "no errors";
  if (fit.flag != stats::FitFlag::none) return std::string(stats::flag_name(fit.flag));
  return fmt::format("{:.3f} ({:.3f}–{:.3f})", fit.w, fit.low, fit.high);
}

void add_as_observers(const Evaluation& evaluation, app::Report& report) {
  TextTable weber{.header = {"Set"}};
  for (const Observer& observer : observers) weber.header.emplace_back(observer.label);
  TextTable cues{.header = {"Set", "Network", "Number", "Area", "Perimeter", "Hull", "Density"}};
  const auto effect_text = [](const probes::CueEffect& effect) {
    return fmt::format("{} / {}", fixed(effect.r2, 2), fixed(effect.partial_r, 2));
  };
  for (const SetResult& set : evaluation.sets) {
    weber.rows.push_back({set.test.set});
    for (const Observer& observer : observers) {
      weber.rows.back().push_back(weber_text((set.*observer.performance).weber));
    }
    for (const Observer& observer : {observers[0], observers[1]}) {
      const probes::CueEffects& effects = (set.*observer.performance).cues;
      cues.rows.push_back({set.test.set, observer.label, effect_text(effects.number)});
      for (const auto& effect : effects.cues) cues.rows.back().push_back(effect_text(effect));
    }
  }
  report.section("Weber fractions and cues")
      .paragraph(fmt::format(
          "These go beyond the paper. Test images were paired into up to {} trials of \"which has "
          "more?\", at ratios up to 2. A network picks the image to which it gave the higher "
          "number, and guesses on a tie. The fit is that of numerus weber, so the figures compare "
          "with people's: the smaller, the finer.",
          grouped(evaluation.sets[0].test.count / 2)))
      .table(weber, "Weber fractions, with 95% intervals.")
      .table(cues,
             "How far each cue explains the answers: r² alone / partial r. A cue's partial r holds "
             "the true number fixed, and so shows whether the cue sways the network. The number's "
             "holds all four cues fixed, which leave little of it. n/a marks a figure with nothing "
             "left to vary.");
}

}  // namespace

void add_answer_sections(const Results& results, app::Report& report) {
  add_images(results.evaluations[0], report);
  add_learning(results.evaluations[0], report);
  add_accuracy(results, report);
  if (results.plan.dense_units.size() > 1) add_rivals(results, report);
  if (!results.plan.sweep_units.empty()) add_sweep(results, report);
  add_area(results, report);
  add_as_observers(results.evaluations[0], report);
}

}  // namespace numerus::enumeration
