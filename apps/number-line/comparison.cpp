// Figures 30 and 31: which of two images has more, and does area sway the answer?

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "number-line/parts.hpp"
#include "numerus/core/error.hpp"
#include "numerus/store/fields.hpp"

namespace numerus::number_line {
namespace {

using namespace networks;

constexpr std::array<int, 4> reference_numbers = {3, 9, 16, 24};
constexpr std::array<int, 4> compared_offsets = {-1, 0, 1, 2};
/// The total area of a test image, over the mean of the reference number's.
const std::vector<double> area_ratios = {0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.4, 1.6};

/// For each number, the share of its images that seem more than an image of `reference`.
arma::vec psychometric_curve(const Tested& tested, int reference) {
  arma::vec shares(tested.perceived.n_rows);
  for (arma::uword number = 0; number < shares.n_elem; ++number) {
    shares(number) =
        probes::share_more(tested.perceived.row(number).t(), tested.perceived.row(reference).t());
  }
  return shares;
}

double comparison_accuracy(const Tested& tested) {
  double total = 0;
  for (const int reference : reference_numbers) {
    arma::vec right = psychometric_curve(tested, reference);
    right.head(reference) = 1 - right.head(reference);
    right.shed_row(reference);
    total += arma::mean(right);
  }
  return total / reference_numbers.size();
}

void write_psychometric_curves(Lab& lab, Results& results) {
  results.claims.add({"fig30_accuracy", "Accuracy of comparing 0-30 with 3, 9, 16 and 24",
                      stats::undefined, at_least(0.9)},
                     by_seed(lab.tested(main_model), comparison_accuracy));
  const auto panel = [&](const char* name, const char* title, const Tested& tested,
                         const char* caption) {
    app::Plot plot({.label = "Objects", .whole_numbers = true},
                   {.label = "Judged more (%)", .low = 0, .high = 100}, third_of_a_row);
    for (std::size_t k = 0; k < reference_numbers.size(); ++k) {
      plot.line(row_numbers(tested.perceived),
                arma::vec(100 * psychometric_curve(tested, reference_numbers.at(k))),
                {.label = std::to_string(reference_numbers.at(k)), .color = app::color::series(k)});
    }
    plot.title(title).note("w = " + fixed(tested.weber, 3));
    results.report.figure(name, plot.svg(), caption);
  };
  panel("thesis-30", "Trained", lab.tested(main_model).front(),
        "Against probes of 3, 9, 16 and 24 objects, after the thesis's figure 30.");
  panel("thesis-30-untrained", "Untrained", lab.untrained_control(main_model).front(),
        "Control: the same encoder before training.");
  panel("thesis-30-intensity", "Summed intensity", lab.intensity_control(main_model).front(),
        "Control: the light in the image.");
}

/// Area ratios x offsets: the share of test images that seem more than the reference's.
arma::mat shares_by_area(const Lab& lab, const Encoder& encoder, stimuli::Set set, int reference,
                         std::uint64_t seed) {
  const arma::mat empty = lab.embed(encoder, {{set, 0}}, seed, "probe");
  const auto perceived = [&](const std::vector<stimuli::Stimulus>& images, const char* purpose) {
    return probes::distances_from(lab.embed(encoder, images, seed, purpose), empty);
  };
  const auto number = static_cast<std::size_t>(reference);
  const arma::vec references =
      perceived(stimuli::balanced_design({set}, {number}, lab.scale().images), "probe");
  const double area = lab.mean_area(set, number, seed);
  const std::size_t repeats = std::max<std::size_t>(2, lab.scale().images / 3);
  std::vector<stimuli::Stimulus> images;
  for (const int offset : compared_offsets) {
    for (const double ratio : area_ratios) {
      images.insert(images.end(), repeats, {set, number + offset, {.total_area = ratio * area}});
    }
  }
  const arma::vec tests = perceived(images, "compared");
  arma::mat shares(area_ratios.size(), compared_offsets.size());
  for (arma::uword k = 0; k < shares.n_elem; ++k) {
    shares(k) = probes::share_more(tests.subvec(k * repeats, (k + 1) * repeats - 1), references);
  }
  return shares;
}

/// The mean accuracy where the image with more objects has the larger area, or else the smaller.
double accuracy_by_area(const Json& found, bool area_agrees) {
  std::vector<double> accuracies;
  for (const Json& reference : found) {
    const arma::mat shares = decoded<arma::mat>(reference);
    for (arma::uword column = 0; column < shares.n_cols; ++column) {
      for (arma::uword row = 0; row < shares.n_rows; ++row) {
        const int offset = compared_offsets.at(column);
        const double agreement = offset * (area_ratios.at(row) - 1);
        if (agreement == 0 || (agreement > 0) != area_agrees) continue;
        accuracies.push_back(offset > 0 ? shares(row, column) : 1 - shares(row, column));
      }
    }
  }
  return arma::mean(arma::vec(accuracies));
}

void draw_area_curves(const Model& model, const Json& found, app::Report& report) {
  for (std::size_t k = 0; k < reference_numbers.size(); ++k) {
    const arma::mat shares = decoded<arma::mat>(found.at(k));
    const int reference = reference_numbers.at(k);
    app::Plot plot({.label = "Area, over the probe's"},
                   {.label = "Accuracy (%)", .low = 0, .high = 100}, {228, 260});
    for (arma::uword column = 0; column < shares.n_cols; ++column) {
      const int offset = compared_offsets.at(column);
      const arma::vec more = 100 * shares.col(column);
      plot.line(area_ratios, offset < 0 ? arma::vec(100 - more) : more,
                {.label = std::to_string(reference + offset),
                 .color = offset == 0 ? app::color::gray : app::color::series(column),
                 .dashed = offset == 0});
    }
    report.figure(fmt::format("thesis-31-{}-{}", stimuli::set_info(model.set).name, reference),
                  plot.title(fmt::format("Against {}", reference)).svg(),
                  set_title(model.set) + ".");
  }
}

/// Returns the accuracy that each seed loses when area turns from agreeing to opposing.
arma::vec write_area_effect(Lab& lab, const Model& model, const std::string& name,
                            Results& results) {
  const auto found = lab.measure("area", model, [&](std::uint64_t seed, const Progress& progress) {
    const nets::LineNetwork network = lab.trained(model, seed);
    Json shares = Json::array();
    for (const int reference : reference_numbers) {
      shares.push_back(
          encoded(shares_by_area(lab, encoder_of(network), model.set, reference, seed)));
      if (!progress(shares.size(), reference_numbers.size())) throw Canceled();
    }
    return shares;
  });
  draw_area_curves(model, found.front(), results.report);
  const BySeed drop = by_seed(found, [](const Json& shares) {
    return accuracy_by_area(shares, true) - accuracy_by_area(shares, false);
  });
  results.claims.add({name, set_title(model.set) + ": accuracy lost when area opposes number",
                      stats::undefined, at_least(0.1), lab.has_learned(model)},
                     drop);
  return drop;
}

void write_comparison(Lab& lab, const std::vector<Model>& models, Results& results) {
  results.report.section("Comparison")
      .paragraph(
          "Of two images, the one further from the empty image in the embedding is judged to have "
          "more. Each share is taken over every probe image.");
  write_psychometric_curves(lab, results);
  results.report.paragraph(
      "Next the test images are scaled to a set total area, after the thesis's figure 31. An "
      "observer of number alone would draw flat lines. Equal numbers have no right answer, so "
      "their "
      "dashed line is the share judged more.");
  const arma::vec standard = write_area_effect(lab, models.at(0), "fig31_standard_drop", results);
  const arma::vec varied = write_area_effect(lab, models.at(1), "fig31_varied_drop", results);
  results.claims.add({"fig31_drop_difference", "How much more is lost after training on Standard",
                      stats::undefined, at_least(0.05),
                      lab.has_learned(models.at(0)) && lab.has_learned(models.at(1))},
                     arma::conv_to<BySeed>::from(standard - varied));
  tabulate(lab, models, [](const Model&) { return "Trained"; }, results);
}

}  // namespace

Part comparison_part() {
  return {
      "comparison", {{stimuli::Set::standard}, {stimuli::Set::size_contrast}}, write_comparison};
}

}  // namespace numerus::number_line
