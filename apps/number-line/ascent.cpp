// Figure 29: what image does an embedding unit respond to most?

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "number-line/parts.hpp"
#include "numerus/store/fields.hpp"

namespace numerus::number_line {
namespace {

using namespace networks;

double share_lit(const arma::fvec& image) {
  return static_cast<double>(arma::accu(image > 0.1F)) / static_cast<double>(image.n_elem);
}

Json maximize_unit(const Lab& lab, const Model& model, std::uint64_t seed) {
  const nets::LineNetwork network = lab.trained(model, seed);
  const arma::fmat ends = lab.draw({{model.set, 0}, {model.set, 30}}, seed, "example");
  const arma::rowvec rise = arma::diff(network.embed(ends));
  // The unit that changes most with number, pushed toward more.
  const arma::uword unit = arma::abs(rise).index_max();
  arma::vec direction(rise.n_elem);
  direction(unit) = rise(unit) < 0 ? -1 : 1;
  const arma::fmat images =
      arma::join_rows(ends.col(1), network.maximize(direction),
                      network.maximize(direction, {.decay = 0.01, .blur_sd = 0.5}));
  const arma::vec responses = network.embed(images).col(unit) - network.embed(ends)(0, unit);
  return {{"images", encoded(arma::conv_to<arma::mat>::from(images.t()))},
          {"responses", encoded(responses / rise(unit))},
          {"lit", share_lit(images.col(2)) / share_lit(images.col(0))}};
}

void write_ascent(Lab& lab, const std::vector<Model>& models, Results& results) {
  const Model& model = models.front();
  const std::vector<Json> found = lab.measure(
      "ascent", model,
      [&](std::uint64_t seed, const Progress&) { return maximize_unit(lab, model, seed); });
  results.claims.add({"fig29_lit_ratio", "Lit pixels after gradient ascent, over those of 30 discs",
                      stats::undefined, at_least(2), lab.has_learned(model)},
                     each_seed(found, "lit"));
  const arma::vec responses = decoded<arma::vec>(found.front().at("responses"));
  const auto images =
      arma::conv_to<arma::fmat>::from(decoded<arma::mat>(found.front().at("images")).t());
  const auto label = [&](const char* name, arma::uword k) {
    return fmt::format("{}: response {}", name, fixed(responses(k), 1));
  };
  results.report.section("Ascent").figure(
      "thesis-29",
      image_row_svg(
          images, {label("30 discs", 0), label("Plain ascent", 1), label("With decay and blur", 2)},
          960),
      "Images made to drive the main network's embedding unit that changes most with "
      "number. Responses are relative to that of the 30 discs. After the thesis's figure "
      "29, which is noise and no scene of objects.");
}

}  // namespace

Part ascent_part() { return {"ascent", {main_model}, write_ascent}; }

}  // namespace numerus::number_line
