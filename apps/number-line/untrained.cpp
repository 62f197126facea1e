// Figure 25: does the architecture make a line before any training?

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "number-line/parts.hpp"
#include "numerus/core/error.hpp"
#include "numerus/stats/descriptives.hpp"
#include "numerus/store/fields.hpp"
#include "numerus/store/words.hpp"

namespace numerus::number_line {
namespace {

using namespace networks;

constexpr std::size_t untrained_encoders = 30;
constexpr std::size_t encoders_drawn = 3;

Json survey_untrained(const Lab& lab, const Model& model, std::uint64_t seed, bool with_front,
                      const Progress& progress) {
  // Thirty encoders make up for fewer images.
  const std::size_t repeats = std::clamp<std::size_t>(lab.scale().images / 5, 2, 30);
  const arma::fmat images = lab.draw(Lab::test_images(model.set, repeats), seed, "test");
  RandomStream seeds(seed, "untrained encoders");
  arma::vec explained(untrained_encoders);
  arma::vec r(untrained_encoders);
  Json drawn = Json::array();
  for (std::size_t k = 0; k < untrained_encoders; ++k) {
    const probes::NumberLine line = probes::number_line(
        lab.untrained(model, seeds.bits(), with_front).embed(images), images.n_cols / repeats);
    explained(k) = line.explained;
    r(k) = probes::number_correlation(line.along);
    if (k < encoders_drawn) drawn.push_back({encoded(line.along), encoded(line.across)});
    if (!progress(k + 1, untrained_encoders)) throw Canceled();
  }
  return {{"explained", encoded(explained)},
          {"r", encoded(r)},
          {"median_explained", stats::finite_median(explained)},
          {"median_r", stats::finite_median(r)},
          {"drawn", drawn}};
}

void claim_untrained(const std::string& figure, const std::string& title, bool comparable,
                     const std::vector<Json>& found, Claims& claims) {
  claims.add({figure + "_pc1", title + ": median variance on a line", stats::undefined,
              at_least(least_of_a_line), comparable},
             each_seed(found, "median_explained"));
  claims.add(
      {figure + "_r", title + ": median r with number", stats::undefined, at_most(0.8), comparable},
      each_seed(found, "median_r"));
}

void draw_untrained(const std::string& figure, const std::string& title, const Json& found,
                    app::Plot& overview, const char* color, app::Report& report) {
  const arma::vec r = decoded<arma::vec>(found.at("r"));
  const arma::vec explained = decoded<arma::vec>(found.at("explained"));
  overview.points(arma::vec(100 * explained), r, {.label = title, .color = color});
  for (std::size_t k = 0; k < encoders_drawn; ++k) {
    const Json& planes = found.at("drawn").at(k);
    report.figure(
        fmt::format("thesis-{}-{}", figure, k + 1),
        embedding_plot({decoded<arma::mat>(planes.at(0)), decoded<arma::mat>(planes.at(1))},
                       third_of_a_row)
            .title(fmt::format("{}, encoder {}", title, k + 1))
            .svg(),
        fmt::format("Component 1 holds {}, and has r = {}.", percent(explained(k)),
                    fixed(r(k), 2)));
  }
}

void write_untrained(Lab& lab, const std::vector<Model>& models, Results& results) {
  const Model& model = models.front();
  const auto survey = [&](const char* what, bool with_front) {
    return lab.measure(what, model, [&](std::uint64_t seed, const Progress& progress) {
      return survey_untrained(lab, model, seed, with_front, progress);
    });
  };
  const std::vector<Json> random = survey("random-encoders", false);
  const bool pretrained = lab.is_pretrained();
  const std::vector<Json> fronted = pretrained ? survey("fronted-encoders", true) : random;
  claim_untrained("fig25a", pretrained ? "Pretrained front" : "Pretrained front, here random",
                  pretrained, fronted, results.claims);
  claim_untrained("fig25b", "Random encoders", true, random, results.claims);

  app::Report& report = results.report;
  report.section("Untrained")
      .paragraph(fmt::format(
          "{} encoders that never learned see the {} set, after the thesis's figure 25.{}",
          untrained_encoders, set_title(model.set),
          pretrained ? "" : " Its panel a has a pretrained front, and needs --weights."));
  app::Plot overview({.label = "Variance on component 1 (%)", .high = 100},
                     {.label = "r with number", .low = 0, .high = 1}, {960, 280});
  if (pretrained) {
    draw_untrained("25a", "Pretrained front", fronted.front(), overview, app::color::green, report);
  }
  draw_untrained("25b", "All random", random.front(), overview, app::color::blue, report);
  const Tested& trained = lab.tested(model).front();
  overview
      .points(arma::vec{100 * trained.explained}, arma::vec{r_of(trained)},
              {.label = "Trained", .color = app::color::red, .size = 1.5})
      .horizontal_mark(r_of(lab.intensity_control(model).front()),
                       {.label = "Summed intensity", .color = app::color::gray, .dashed = true});
  report.figure(
      "thesis-25", overview.svg(),
      "Each point is an encoder. Further right is more of a line; higher is more ordered.");
}

}  // namespace

Part untrained_part() {
  return {"untrained", {{stimuli::Set::size_shape_contrast}}, write_untrained};
}

}  // namespace numerus::number_line
