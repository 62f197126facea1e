// Figures 18 to 20: do smaller, dimmer or inverted dots keep their number?

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "number-line/parts.hpp"
#include "numerus/stimuli/walks.hpp"
#include "numerus/store/fields.hpp"
#include "numerus/store/words.hpp"

namespace numerus::number_line {
namespace {

using namespace networks;

/// Dots of this radius have half the area, so that two hold the light of one.
constexpr double smaller_radius = 0.7;
constexpr double dim_intensity = 0.3;
const std::vector<double> dot_radii = {0.4, 0.5, 0.6, smaller_radius, 0.8, 0.9, 1, 1.1};
const std::vector<double> dot_intensities = {0.1, 0.2, dim_intensity, 0.4, 0.5,
                                             0.6, 0.7, 0.8,           0.9, 1};
/// One dot cannot be mistaken for fewer dots, only for none.
const std::vector<std::size_t> dot_numbers = {2, 3};

/// Embeds altered scenes of each of dot_numbers in turn.
class DotProbe {
 public:
  DotProbe(const Lab& lab, const Model& model, std::uint64_t seed)
      : lab_(lab), set_(model.set), seed_(seed), network_(lab.trained(model, seed)) {
    const arma::mat plain =
        lab.embed(encoder_of(network_), Lab::test_images(set_, lab.scale().images), seed, "test");
    centers_ = probes::number_line(plain, stimuli::set_info(set_).most_objects + 1).centers;
  }

  /// `radius` is a multiple of the set's own at that number.
  [[nodiscard]] arma::mat embed(stimuli::Overrides overrides, std::optional<double> radius = {},
                                const std::string& purpose = "altered") const {
    std::vector<stimuli::Stimulus> images;
    for (const std::size_t number : dot_numbers) {
      if (radius) overrides.total_area = *radius * *radius * lab_.mean_area(set_, number, seed_);
      images.insert(images.end(), lab_.scale().images, {set_, number, overrides});
    }
    return lab_.embed(encoder_of(network_), images, seed_, purpose);
  }

  /// The number read from each embedding, less the number shown.
  [[nodiscard]] arma::vec misreading(const arma::mat& embeddings) const {
    const arma::vec shown = arma::conv_to<arma::vec>::from(dot_numbers);
    return arma::conv_to<arma::vec>::from(probes::read_numbers(embeddings, centers_)) -
           arma::repelem(shown, lab_.scale().images, 1);
  }

  [[nodiscard]] double share_read_rightly(const arma::mat& embeddings) const {
    return share_of(misreading(embeddings) == 0);
  }

  [[nodiscard]] double share_named(stimuli::Action action, const arma::mat& before,
                                   const arma::mat& after) const {
    return share_of(network_.name_actions(before, after) == static_cast<arma::uword>(action));
  }

  /// The distance from the empty image, for the scenes of two dots.
  [[nodiscard]] Json perceived(const arma::mat& embeddings) const {
    return encoded(
        probes::distances_from(embeddings.head_rows(lab_.scale().images), centers_.row(0)));
  }

 private:
  static double share_of(const arma::uvec& holds) {
    return static_cast<double>(arma::accu(holds)) / static_cast<double>(holds.n_elem);
  }

  const Lab& lab_;
  stimuli::Set set_;
  std::uint64_t seed_;
  nets::LineNetwork network_;
  arma::mat centers_;
};

Json probe_dots(const DotProbe& probe) {
  const arma::mat plain = probe.embed({});
  // Its own layouts, as after a shake.
  const arma::mat smaller = probe.embed({}, smaller_radius, "shaken");
  const arma::mat dim = probe.embed({.intensity = dim_intensity});
  const arma::mat inverted = probe.embed({.inverted = true});
  auto by_radius = collect<double>(dot_radii, [&](const double radius) {
    return probe.share_read_rightly(probe.embed({}, radius));
  });
  std::vector<double> by_intensity;
  std::vector<double> shakes;
  for (const double intensity : dot_intensities) {
    const arma::mat dimmed = probe.embed({.intensity = intensity});
    by_intensity.push_back(probe.share_read_rightly(dimmed));
    shakes.push_back(probe.share_named(stimuli::Action::shake, dimmed, smaller));
  }
  return {{"by_radius", by_radius},
          {"by_intensity", by_intensity},
          {"shakes", shakes},
          {"smaller_shift", arma::mean(probe.misreading(smaller))},
          {"smaller_take", probe.share_named(stimuli::Action::take, plain, smaller)},
          {"dimmed_shake", std::ranges::max(shakes)},
          {"smaller_right", probe.share_read_rightly(smaller)},
          {"dim_right", probe.share_read_rightly(dim)},
          {"inverted_right", probe.share_read_rightly(inverted)},
          {"perceived",
           {probe.perceived(plain), probe.perceived(smaller), probe.perceived(dim),
            probe.perceived(inverted)}}};
}

using DotResults = std::vector<std::vector<Json>>;  ///< By model, then by seed.

void claim_robustness(Lab& lab, const std::vector<Model>& models, const DotResults& found,
                      Claims& claims) {
  const auto add = [&](const char* name, const char* meaning, Agreement agrees, std::size_t model,
                       const char* key) {
    claims.add({name, meaning, stats::undefined, agrees, lab.has_learned(models.at(model))},
               each_seed(found.at(model), key));
  };
  const Agreement robust = at_least(0.8);
  const Agreement fooled = at_most(0.5);
  add("fig18a_smaller_shift", "Uniform dots: change in the number read from smaller dots",
      at_most(-0.5), 0, "smaller_shift");
  add("fig18b_smaller_take", "Uniform dots: shakes to smaller dots named take", at_least(0.5), 0,
      "smaller_take");
  add("fig18c_dimmed_shake", "Uniform dots: named shake again, at the best dimming", at_least(0.5),
      0, "dimmed_shake");
  add("fig19a_smaller_right", "Varied size: smaller dots read rightly", robust, 1, "smaller_right");
  add("fig19a_smaller_shift", "Varied size: change in the number read from smaller dots", {}, 1,
      "smaller_shift");
  add("fig19b_dim_right", "Varied size: dim dots read rightly", fooled, 1, "dim_right");
  add("fig20a_smaller_right", "Varied size and contrast: smaller dots read rightly", robust, 2,
      "smaller_right");
  add("fig20a_smaller_shift", "Varied size and contrast: change in the number read from them", {},
      2, "smaller_shift");
  add("fig20b_dim_right", "Varied size and contrast: dim dots read rightly", robust, 2,
      "dim_right");
  add("fig20_inverted_right", "Varied size and contrast: inverted dots read rightly", fooled, 2,
      "inverted_right");
}

const std::vector<std::string> alterations = {"Plain", "Smaller", "Dim", "Inverted"};
const std::vector<std::string> dot_titles = {"Uniform", "Varied size", "Varied size, contrast"};

std::string alterations_svg(const Json& found, const Tested& tested, std::size_t model) {
  app::Plot plot({.categories = alterations}, {.label = "Distance from the empty image"},
                 {310, 300});
  const arma::vec means = arma::mean(tested.perceived, 1);
  for (arma::uword number = 1; number <= 3; ++number) {
    plot.horizontal_mark(
        means(number),
        {.label = std::to_string(number), .color = app::color::series(number + 1), .dashed = true});
  }
  for (std::size_t k = 0; k < alterations.size(); ++k) {
    plot.strip(static_cast<double>(k), decoded<arma::vec>(found.at("perceived").at(k)),
               {.size = 0.7});
  }
  return plot.title(dot_titles.at(model)).svg();
}

std::string dot_curves_svg(const DotResults& found, const char* key, const std::vector<double>& x,
                           const char* x_label, const char* y_label) {
  app::Plot plot({.label = x_label}, {.label = y_label, .low = 0, .high = 100}, {310, 300});
  for (std::size_t model = 0; model < found.size(); ++model) {
    plot.line(x, arma::vec(100 * decoded<arma::vec>(found[model].front().at(key))),
              {.label = dot_titles.at(model), .color = app::color::series(model)});
  }
  return plot.svg();
}

std::string altered_dots_svg(const Lab& lab, const std::vector<Model>& models) {
  auto images = collect<stimuli::Stimulus>(
      models, [&](const Model& model) { return stimuli::Stimulus{model.set, 2}; });
  images.back().overrides.intensity = 0.6;  // At random it may be too faint to see.
  const stimuli::Set set = models.front().set;
  const double area = lab.mean_area(set, 2, lab.seeds().front());
  images.push_back({set, 2, {.total_area = smaller_radius * smaller_radius * area}});
  images.push_back({set, 2, {.intensity = dim_intensity}});
  images.push_back({set, 2, {.inverted = true}});
  std::vector<std::string> labels = dot_titles;
  labels.insert(labels.end(), alterations.begin() + 1, alterations.end());
  return image_row_svg(lab.draw(images, lab.seeds().front(), "example"), labels, 960);
}

void write_robustness(Lab& lab, const std::vector<Model>& models, Results& results) {
  DotResults found;
  for (const Model& model : models) {
    found.push_back(lab.measure("dots", model, [&](std::uint64_t seed, const Progress&) {
      return probe_dots(DotProbe(lab, model, seed));
    }));
  }
  claim_robustness(lab, models, found, results.claims);

  app::Report& report = results.report;
  report.section("Robustness")
      .paragraph(fmt::format(
          "Three networks learn from dots that vary more and more. Each then sees 2 or 3 dots that "
          "are smaller ({} of its set's radius), dim (intensity {}) or inverted. An image is read "
          "as the number whose center is nearest in the embedding. In the two varied sets the "
          "total area is the same for every number, so smaller dots are themselves a cue for more.",
          percent(smaller_radius, 0), percent(dim_intensity, 0)))
      .figure("dots", altered_dots_svg(lab, models), "The three sets, and the three changes.");
  for (std::size_t k = 0; k < models.size(); ++k) {
    report.figure(fmt::format("thesis-{}", 18 + k),
                  alterations_svg(found[k].front(), lab.tested(models[k]).front(), k),
                  fmt::format("Where two dots land. Dashes mark 1, 2 and 3 plain dots. After the "
                              "thesis's figure {}.",
                              18 + k));
  }
  report
      .figure("dots-radius",
              dot_curves_svg(found, "by_radius", dot_radii, "Radius, of the set's own",
                             "Read rightly (%)"),
              "Reading against the size of the dots.")
      .figure(
          "dots-intensity",
          dot_curves_svg(found, "by_intensity", dot_intensities, "Intensity", "Read rightly (%)"),
          "Reading against their intensity.")
      .figure("dots-shake",
              dot_curves_svg(found, "shakes", dot_intensities, "Intensity of the larger dots",
                             "Named shake (%)"),
              "A shake to smaller dots, as the first scene is dimmed. After figures 18b and 18c.");
  tabulate(lab, models, [](const Model&) { return "Trained"; }, results);
}

}  // namespace

Part robustness_part() {
  using stimuli::Set;
  return {"robustness",
          {{Set::uniform_dots}, {Set::dots_size}, {Set::dots_size_contrast}},
          write_robustness};
}

}  // namespace numerus::number_line
