#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "number-units/results.hpp"
#include "numerus/store/words.hpp"

namespace numerus::units {
namespace {

constexpr app::Size third = {310, 260};

std::string weber_text(const stats::WeberFit& fit) {
  if (fit.trials == 0) return "n/a";
  if (std::isnan(fit.w)) return fit.correct == fit.trials ? "no errors" : "no better than chance";
  return fmt::format("{} ({} to {})", fixed(fit.w, 2), fixed(fit.low, 2),
                     std::isfinite(fit.high) ? fixed(fit.high, 2) : "∞");
}

class UnitReport {
 public:
  explicit UnitReport(const Results& results)
      : results_(results),
        protocol_(results.protocol),
        shown_(results.shown()),
        report_(results.is_alexnet() ? "Number units in AlexNet" : "Number units in a network",
                fmt::format("{} numbers in {} stimulus sets, with {} images of each{}",
                            protocol_.numbers().n_elem, protocol_.sets.size(),
                            grouped(protocol_.repeats()),
                            results.is_alexnet() ? ", after Rabiichuk (2022)" : "")) {}

  app::Report write() && {
    add_headline();
    add_shares();
    add_tuning();
    if (!shown_.ellipses.empty()) add_ellipse();
    add_robustness();
    if (!shown_.retests.empty()) {
      add_fresh();
      add_observer();
    }
    report_.methods(methods());
    return std::move(report_);
  }

 private:
  [[nodiscard]] std::size_t layer_count() const { return protocol_.layers.size(); }
  [[nodiscard]] bool has_control() const { return protocol_.design.has_control; }

  /// File names take a layer's position, since a user's file may be called anything.
  [[nodiscard]] std::string named(const std::string& figure, std::size_t k) const {
    return figure + "-" + (results_.is_alexnet() ? protocol_.layers[k] : std::to_string(k + 1));
  }
  [[nodiscard]] std::string in_thesis(int figure) const {
    return results_.is_alexnet() ? fmt::format(" Figure {} of the thesis.", figure) : "";
  }
  /// `text` if there are several seeds.
  [[nodiscard]] std::string with_seeds(const std::string& text) const {
    return results_.main.seeds.size() > 1 ? text : "";
  }
  [[nodiscard]] double mean_of(const std::function<double(const Measures&)>& figure) const {
    return networks::over_seeds(networks::by_seed(results_.main.seeds, figure)).mean;
  }

  void add_headline() {
    const std::size_t k = layer_count() - 1;
    const auto share = [&](bool controlled) {
      return percent(networks::over_seeds(selective_shares(results_.main, k, controlled)).mean /
                     100);
    };
    const double shuffled =
        mean_of([&](auto& seed) { return 1.0 * seed.units[k].shuffled / seed.units[k].units; });
    std::vector<KeyFigure> keys = {
        {"Selective in " + protocol_.layers[k], share(false), percent(shuffled) + " if shuffled"}};
    if (has_control())
      keys.push_back({"With the perimeter set", share(true), "as a further control"});
    if (!shown_.retests.empty()) add_fresh_keys(k, keys);
    report_.key_figures(keys);
    if (results_.likeness == Likeness::other_design) {
      report_.warning(
          "The thesis has 30 numbers and 150 images of each, at a level of 0.01. The share of "
          "selective units follows the design, so these shares are not comparable with its own. "
          "--preset paper runs its design.");
    } else if (results_.likeness == Likeness::other_weights) {
      report_.warning("The thesis has PyTorch's default weights, so this run is not comparable.");
    }
    for (const std::string& note : results_.notes) report_.warning(note);
  }

  void add_fresh_keys(std::size_t k, std::vector<KeyFigure>& keys) const {
    const bool has_units = !shown_.retests[k].selective.estimates.is_empty();
    const auto readout = has_units ? &LayerRetest::selective : &LayerRetest::any;
    const std::string source = has_units ? "selective units" : "any units";
    const double again = mean_of([&](auto& seed) {
      return 1.0 * seed.retests[k].still_selective / seed.units[k].selective.units.n_elem;
    });
    const double w = mean_of([&](auto& seed) { return (seed.retests[k].*readout).weber.w; });
    const double opposed =
        mean_of([&](auto& seed) { return (seed.retests[k].*readout).accuracy.area_opposes; });
    keys.push_back({"Selective again", percent(again, 0), "on fresh images"});
    keys.push_back({"Weber fraction", fixed(w, 2), "of " + source});
    keys.push_back({"Right against area", percent(opposed, 0), "area alone gives 0%"});
  }

  void add_shares() {
    report_.section("Selective units")
        .paragraph(fmt::format(
            "A unit is selective if number has an effect on it (p < {:g}), and neither the "
            "stimulus "
            "set nor the interaction has.{}",
            protocol_.alpha,
            has_control() ? " The perimeter set keeps the total contour the same for every number, "
                            "and a unit that answers to contour fails once it is added."
                          : ""));
    const std::string points = with_seeds(" Each point is a seed.");
    report_.figure("shares", share_plot(results_, false),
                   "The share of each layer's units that is selective." + points + in_thesis(26));
    if (has_control()) {
      report_.figure("shares-perimeter", share_plot(results_, true),
                     "The same with the perimeter set in the ANOVA." + in_thesis(27));
    }
    TextTable table = {{"Layer", "Units", "Constant", "Effect of number", "Selective"}};
    if (has_control()) table.header.insert(table.header.end(), {"With the perimeter set", "Both"});
    for (std::size_t k = 0; k < layer_count(); ++k) {
      const probes::LayerUnits& layer = shown_.units[k];
      table.rows.push_back({protocol_.layers[k], grouped(layer.units), grouped(layer.constant),
                            grouped(layer.with_number_effect),
                            grouped(layer.selective.units.n_elem)});
      if (!has_control()) continue;
      const arma::uvec both = arma::intersect(layer.selective.units, layer.controlled.units);
      table.rows.back().insert(table.rows.back().end(),
                               {grouped(layer.controlled.units.n_elem), grouped(both.n_elem)});
    }
    report_.table(table, "Counts of units" + with_seeds(", for the first seed") +
                             ". Constant units stay in the denominator.");
  }

  void add_group(const probes::UnitGroup& group, std::size_t k, const std::string& suffix,
                 int thesis_figure) {
    const std::string& layer = protocol_.layers[k];
    if (group.units.is_empty()) {
      report_.paragraph("No unit of " + layer + " is selective.");
      return;
    }
    report_
        .figure(named("tuning" + suffix, k),
                tuning_plot(protocol_, group.curves, layer, false, third),
                "Tuning curves, by preferred number." + in_thesis(thesis_figure))
        .figure(named("tuning-log" + suffix, k),
                tuning_plot(protocol_, group.curves, layer, true, third), "The same on a log axis.")
        .figure(named("preferred" + suffix, k), preference_plot(protocol_, group, layer, third),
                "Preferred numbers.");
  }

  void add_tuning() {
    report_.section("Tuning").paragraph(
        "A unit prefers the number that it responds to most. Each line is the mean curve of the "
        "units that prefer one number, scaled from 0 to 1, and colors run from the smallest "
        "preferred number to the largest." +
        with_seeds(" Curves and histograms show the first seed."));
    for (std::size_t k = 0; k < layer_count(); ++k) add_group(shown_.units[k].selective, k, "", 26);
    report_
        .figure("widths", width_plot(results_, false),
                "The SD of a Gaussian fitted to each curve. Under Weber's law it grows in "
                "proportion to the preferred number.")
        .figure("widths-log", width_plot(results_, true),
                "The same fit on a log axis, where Weber's law gives a flat line.");
    if (!has_control()) return;
    report_.section("With the perimeter set");
    for (std::size_t k = 0; k < layer_count(); ++k) {
      add_group(shown_.units[k].controlled, k, "-perimeter", 27);
    }
  }

  void add_ellipse() {
    report_.section("One ellipse")
        .paragraph(
            "Every image here holds one object, which is stretched further and further. A unit "
            "that "
            "counted would give a flat line. Responses are on the scale of the units' own tuning "
            "curve, with 0 at its trough and 1 at its peak.");
    for (std::size_t k = 0; k < layer_count(); ++k) {
      if (shown_.units[k].selective.units.is_empty()) continue;
      report_.figure(named("ellipse", k), ellipse_plot(results_, k),
                     "Selective units, by preferred number." + in_thesis(28));
    }
  }

  void add_robustness() {
    report_.section("What the share depends on")
        .paragraph(
            "Two of the three tests pass when they find nothing. With few images they miss what "
            "the stimulus set does to a unit, and with more they find it, so a share means little "
            "without its sample size.");
    report_.figure("sample-size", sample_size_plot(results_, false),
                   "The share on the first so many images." +
                       with_seeds(" Bands run from the lowest seed to the highest."));
    if (has_control()) {
      report_.figure("sample-size-perimeter", sample_size_plot(results_, true),
                     "The same with the perimeter set.");
    }
    const double alpha = protocol_.alpha;
    report_.figure("shuffled", shuffle_plot(results_),
                   fmt::format("With the images dealt to numbers and sets at random. Normal noise "
                               "would give {}, less for constant units.",
                               percent(alpha * (1 - alpha) * (1 - alpha), 2)));
    if (results_.others.empty()) return;
    report_.figure("weights", family_plot(results_),
                   "The same images shown to networks with other weights." +
                       with_seeds(" Each point is a seed."));
  }

  void add_fresh() {
    report_.section("Fresh images")
        .paragraph(
            "The images that chose a unit and its preferred number also put a peak in its curve, "
            "since "
            "noise is chosen too. Here the same units see as many new images.");
    TextTable table = {{"Layer", "Selective", "Selective again", "And the same preference",
                        "Tuned most to number"}};
    for (const std::string& cue : protocol_.cues) table.header.push_back("to " + cue);
    for (std::size_t k = 0; k < layer_count(); ++k) {
      const LayerRetest& retest = shown_.retests[k];
      const arma::uword count = shown_.units[k].selective.units.n_elem;
      table.rows.push_back({protocol_.layers[k], grouped(count),
                            percent(1.0 * retest.still_selective / count),
                            percent(1.0 * retest.same_preference / count)});
      for (const double share : retest.strongest_tuning)
        table.rows.back().push_back(percent(share, 0));
      if (count == 0) continue;
      report_.figure(named("tuning-fresh", k),
                     tuning_plot(protocol_, retest.curves, protocol_.layers[k], false, {470, 280}),
                     "Curves on fresh images, by the number that the units preferred before.");
    }
    report_.table(table, "Shares of the selective units" + with_seeds(", for the first seed") +
                             ". A unit is tuned most to the variable that explains most of its "
                             "variance over all sets.");
  }

  void add_observer() {
    report_.section("Number or area")
        .paragraph(
            "A linear readout learns number from the units on the main sets, and then says which "
            "of "
            "two unseen images has more. An observer of area alone is always wrong where area "
            "opposes "
            "number, and an observer of number still beats guessing there. A second readout "
            "takes "
            "any units of the layer, which shows whether the selective ones are special.");
    report_
        .figure("congruence", congruence_plot(results_, &LayerRetest::selective),
                "Accuracy by whether the image with more objects also has more area. Guessing "
                "gives 50%." +
                    with_seeds(" Each point is a seed."))
        .figure("congruence-any", congruence_plot(results_, &LayerRetest::any),
                "The same for units drawn from the whole layer.");
    TextTable table = {{"Layer", "Units", "Weber fraction", "Trials", "r with number"}};
    for (const std::string& cue : protocol_.cues) table.header.push_back("r with " + cue);
    for (std::size_t k = 0; k < layer_count(); ++k) {
      table.rows.push_back(observer_row(k, "selective", shown_.retests[k].selective));
      table.rows.push_back(observer_row(k, "any", shown_.retests[k].any));
      report_.figure(named("answers", k), estimate_plot(results_, k),
                     "The readout's mean answer in each set. The dashed line is the truth.");
    }
    report_.table(table,
                  "Weber fractions with 95% intervals, and partial rank correlations of the "
                  "answers: with number given area, and with each cue given number" +
                      with_seeds(", for the first seed") + ".");
  }

  [[nodiscard]] std::vector<std::string> observer_row(std::size_t k, const char* units,
                                                      const probes::UnitObserver& observer) const {
    std::vector<std::string> row = {protocol_.layers[k], units, weber_text(observer.weber),
                                    grouped(observer.weber.trials),
                                    fixed(observer.number_given_area, 2)};
    for (const double r : observer.cues_given_number) row.push_back(fixed(r, 2));
    return row;
  }

  [[nodiscard]] std::string methods() const {
    const auto main_end = protocol_.sets.begin() + protocol_.design.main_sets();
    std::string text = fmt::format(
        "{} The numbers were {:g}, with {} images of each in the sets {}{}. Each unit had a "
        "two-way "
        "ANOVA of number by set, and was selective if number had p < {:g} and neither set nor "
        "interaction had. Its preferred number gave its largest mean response. Widths are "
        "least-squares fits of a Gaussian of height 1 at the preferred number. For shuffled "
        "labels, "
        "the main sets' images were dealt to the cells at random, with up to 32 deals over the "
        "units.",
        results_.network, fmt::join(protocol_.numbers(), ", "), grouped(protocol_.repeats()),
        fmt::join(protocol_.sets.begin(), main_end, ", "),
        has_control() ? ", to which a second analysis added " + protocol_.sets.back() : "",
        protocol_.alpha);
    if (!shown_.ellipses.empty()) {
      std::size_t images = 0;
      for (const arma::uvec& level : protocol_.ellipses) images += level.n_elem;
      text += fmt::format(" Ellipses had {} elongations, with {} images in all.",
                          protocol_.elongations.n_elem, grouped(images));
    }
    if (shown_.retests.empty()) return text;
    return text + fmt::format(
                      " The selective units were tested again on as many fresh images. Up to {} of "
                      "them, and as "
                      "many of all units, drawn at random, fed a ridge regression of log number, "
                      "whose penalty "
                      "was their count. Responses were kept within their range in training. Of {} "
                      "fresh images of each number and set, it learned from "
                      "the first "
                      "half of the main sets' and answered for the second half of all. Weber "
                      "fractions are "
                      "maximum likelihood fits of the model of Pica et al. (2004) to pairs from "
                      "the main sets "
                      "with ratios up to 2, in which no image appeared twice.",
                      probes::UnitSample::most_units,
                      std::min(protocol_.repeats(), probes::UnitSample::most_repeats));
  }

  const Results& results_;
  const Protocol& protocol_;
  const Measures& shown_;
  app::Report report_;
};

}  // namespace

app::Report unit_report(const Results& results) { return UnitReport(results).write(); }

}  // namespace numerus::units
