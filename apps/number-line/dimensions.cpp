// Figure 21: does the line persist in embeddings of more dimensions?

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "number-line/parts.hpp"
#include "numerus/stats/embeddings.hpp"
#include "numerus/store/fields.hpp"
#include "numerus/store/words.hpp"

namespace numerus::number_line {
namespace {

using namespace networks;

Json map_embedding(const Lab& lab, const Model& model, std::uint64_t seed,
                   const Progress& progress) {
  const nets::LineNetwork network = lab.trained(model, seed);
  const std::size_t repeats = std::min(lab.scale().images, thesis_scale.images);
  const arma::mat embeddings =
      lab.embed(encoder_of(network), Lab::test_images(model.set, repeats), seed, "test");
  // From the principal components the map would start as the line that it is meant to test.
  const stats::TsneMap map = stats::tsne(embeddings, {.start = stats::TsneStart::random,
                                                      .seed = seed,
                                                      .threads = lab.compute().threads,
                                                      .progress = progress});
  const arma::uword numbers = embeddings.n_rows / repeats;
  // Two numbers' worth of images. Fewer would see only the inside of a thick curve.
  const arma::uword neighbors = std::max<arma::uword>(30, 2 * repeats);
  return {{"x", encoded(arma::reshape(map.points.col(0), numbers, repeats))},
          {"y", encoded(arma::reshape(map.points.col(1), numbers, repeats))},
          {"linearity", stats::local_linearity(map.points, neighbors, lab.compute().threads)}};
}

double bend_of(const Tested& tested) { return probes::bend_degrees(tested.centers, 3); }

std::string dimensions_text(const Model& model) { return counted(model.dimensions, "dimension"); }

void draw_dimensions(const Model& model, const Tested& tested, const Json& map,
                     app::Report& report) {
  const arma::mat x = decoded<arma::mat>(map.at("x"));
  const arma::mat y = decoded<arma::mat>(map.at("y"));
  app::Plot tsne = even_axes(x, y, "t-SNE", {470, 300});
  add_by_number(tsne, x, y);
  report
      .figure(fmt::format("thesis-21-pca-{}", model.dimensions),
              embedding_plot(tested, {470, 300})
                  .title(dimensions_text(model) + ", PCA")
                  .note(fmt::format("bends {}° at 3", fixed(bend_of(tested), 0)))
                  .svg(),
              fmt::format("The first component holds {} of the variance.",
                          percent(tested.explained, 2)))
      .figure(fmt::format("thesis-21-tsne-{}", model.dimensions),
              tsne.title(dimensions_text(model) + ", t-SNE").svg(),
              fmt::format("The same images. Local linearity is {}.",
                          fixed(decoded<double>(map.at("linearity")), 2)));
}

void write_dimensions(Lab& lab, const std::vector<Model>& models, Results& results) {
  results.report.section("Dimensions")
      .paragraph(
          "Embeddings of 1 to 256 dimensions, learned from objects that vary in size, shape and "
          "contrast, after the thesis's figure 21. Local linearity says how much a t-SNE map looks "
          "like a curve, two numbers' worth of images at a time: it is 1 on a thin line and "
          "under 0.7 in a cloud.");
  arma::mat bends(lab.seeds().size(), 0);
  bool all_learned = true;
  for (const Model& model : models) {
    const std::vector<Tested>& tested = lab.tested(model);
    const std::vector<Json> maps =
        lab.measure("tsne", model, [&](std::uint64_t seed, const Progress& progress) {
          return map_embedding(lab, model, seed, progress);
        });
    results.claims.add({fmt::format("fig21_d{}_ordered", model.dimensions),
                        dimensions_text(model) + ": rising steps, of 30", stats::undefined,
                        at_least(fewest_ordered)},
                       by_seed(tested, ordered_of));
    results.claims.add({fmt::format("fig21_d{}_tsne_linearity", model.dimensions),
                        dimensions_text(model) + ": local linearity of t-SNE", stats::undefined,
                        at_least(least_of_a_line), lab.has_learned(model)},
                       each_seed(maps, "linearity"));
    all_learned = all_learned && lab.has_learned(model);
    if (model.dimensions > 1) bends = arma::join_rows(bends, arma::vec(by_seed(tested, bend_of)));
    draw_dimensions(model, tested.front(), maps.front(), results.report);
  }
  // A collapsed embedding has no angle.
  const arma::vec median_bend =
      bends.is_finite() ? arma::vec(arma::median(bends, 1)) : arma::vec{stats::undefined};
  results.claims.add({"fig21_bend_degrees", "Median bend of the line at 3 objects, in degrees",
                      stats::undefined, at_least(5), all_learned},
                     arma::conv_to<BySeed>::from(median_bend));
  tabulate(lab, models, dimensions_text, results);
}

}  // namespace

Part dimensions_part() {
  Part part{"dimensions", {}, write_dimensions};
  for (const std::size_t dimensions : {1, 2, 8, 16, 64, 256}) {
    part.models.push_back({.set = stimuli::Set::size_shape_contrast, .dimensions = dimensions});
  }
  return part;
}

}  // namespace numerus::number_line
