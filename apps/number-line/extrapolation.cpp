// Figures 23 and 24: does the line reach below the numbers that were trained on?

#include <fmt/format.h>

#include "number-line/parts.hpp"
#include "numerus/store/words.hpp"

namespace numerus::number_line {
namespace {

using namespace networks;

/// Neighbors count as separate where this share of their pairs of images is in order.
constexpr double separate_share = 0.95;

arma::vec neighbor_shares(const Tested& tested) {
  arma::vec shares(tested.along.n_rows - 1);
  for (arma::uword number = 0; number < shares.n_elem; ++number) {
    shares(number) =
        probes::share_more(tested.along.row(number + 1).t(), tested.along.row(number).t());
  }
  return shares;
}

double worst_separation_to_10(const Tested& tested) {
  return neighbor_shares(tested).head(10).min();
}

void claim_extrapolation(Lab& lab, const Model& wide_model, const Model& narrow_model,
                         Claims& claims) {
  const std::vector<Tested>& wide = lab.tested(wide_model);
  const std::vector<Tested>& narrow = lab.tested(narrow_model);
  claims.add({"fig23_pc1", "Trained on 11-30: variance on the line", 0.99994637, at_least(0.99),
              lab.has_learned(wide_model)},
             by_seed(wide, explained_of));
  claims.add({"fig23_ordered_0_10", "Trained on 11-30: rising steps from 0 to 10", stats::undefined,
              at_least(10)},
             by_seed(wide, [](const Tested& tested) {
               return probes::ordered_steps(tested.along.head_rows(11));
             }));
  claims.add({"fig23_separation_0_10", "Trained on 11-30: pairs in order, worst neighbors in 0-10",
              stats::undefined, at_least(separate_share)},
             by_seed(wide, worst_separation_to_10));
  claims.add({"fig23_intensity_separation_0_10",
              "Summed intensity: pairs in order, worst neighbors in 0-10"},
             by_seed(lab.intensity_control(wide_model), worst_separation_to_10));
  claims.add({"fig24_pc1", "Trained on 10-12: variance on the line", 0.99498508, at_least(0.99),
              lab.has_learned(narrow_model)},
             by_seed(narrow, explained_of));
  claims.add({"fig24_ordered", "Trained on 10-12: rising steps, of 30", stats::undefined,
              at_least(fewest_ordered)},
             by_seed(narrow, ordered_of));
  claims.add(
      {"fig24_separation", "Trained on 10-12: pairs in order, mean over neighbors",
       stats::undefined, at_most(separate_share), lab.has_learned(narrow_model)},
      by_seed(narrow, [](const Tested& tested) { return arma::mean(neighbor_shares(tested)); }));
}

std::string gaussians_svg(const Model& model, const arma::mat& along) {
  app::Plot plot({.label = "Component 1"}, {.label = "Relative density", .low = 0}, {960, 210});
  const arma::vec z = arma::linspace(-3.5, 3.5, 43);
  const arma::vec heights = arma::exp(-0.5 * arma::square(z));
  for (arma::uword number = 0; number < along.n_rows; ++number) {
    const bool trained_on = number >= model.fewest && number <= model.most;
    plot.line(arma::vec(arma::mean(along.row(number)) + arma::stddev(along.row(number)) * z),
              heights,
              {.label = trained_on ? "Trained on" : "Never seen",
               .color = trained_on ? app::color::red : app::color::blue,
               .size = 0.6});
  }
  return plot.svg();
}

std::string range_text(const Model& model) {
  return fmt::format("Trained on {}-{}", model.fewest, model.most);
}

void write_extrapolation(Lab& lab, const std::vector<Model>& models, Results& results) {
  claim_extrapolation(lab, models.at(0), models.at(1), results.claims);
  results.report.section("Extrapolation")
      .paragraph("Two networks learn only from larger numbers, and are then shown 0 to 30.");
  for (std::size_t k = 0; k < models.size(); ++k) {
    const Tested& tested = lab.tested(models[k]).front();
    results.report
        .figure(fmt::format("thesis-{}a", 23 + k),
                embedding_plot(tested, {960, 220})
                    .title(range_text(models[k]))
                    .note("component 1 holds " + percent(tested.explained, 3))
                    .svg(),
                fmt::format("The embedding, after the thesis's figure {}a.", 23 + k))
        .figure(
            fmt::format("thesis-{}b", 23 + k), gaussians_svg(models[k], tested.along),
            fmt::format("A Gaussian for each number from 0 to 30, after figure {}b. Empty images "
                        "are all alike, so theirs has no width.",
                        23 + k));
  }
  tabulate(lab, models, range_text, results);
}

}  // namespace

Part extrapolation_part() {
  return {"extrapolation",
          {{.fewest = 11, .most = 30}, {.fewest = 10, .most = 12}},
          write_extrapolation};
}

}  // namespace numerus::number_line
