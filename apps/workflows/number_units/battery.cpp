#include "workflows/number_units/battery.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "numerus/core/threads.hpp"
#include "workflows/networks/arrays.hpp"

namespace numerus::units {
namespace {

using app::Json;
using networks::matrix_from;
using networks::matrix_json;
using networks::number_from;
using networks::vector_from;
using networks::vector_json;

Json counts_json(const arma::uvec& counts) {
  return std::vector<arma::uword>(counts.begin(), counts.end());
}
arma::uvec counts_from(const Json& json) { return json.get<std::vector<arma::uword>>(); }

Json group_json(const probes::UnitGroup& group) {
  return {{"units", counts_json(group.units)},
          {"preferred", counts_json(group.preferred)},
          {"curves", matrix_json(group.curves)}};
}

probes::UnitGroup group_from(const Json& json) {
  return {counts_from(json.at("units")), counts_from(json.at("preferred")),
          matrix_from(json.at("curves"))};
}

Json observer_json(const probes::UnitObserver& observer) {
  const stats::WeberFit& weber = observer.weber;
  return {{"w", weber.w},
          {"low", weber.low},
          {"high", weber.high},
          {"trials", weber.trials},
          {"correct", weber.correct},
          {"area_agrees", observer.accuracy.area_agrees},
          {"area_equal", observer.accuracy.area_equal},
          {"area_opposes", observer.accuracy.area_opposes},
          {"accuracy", observer.accuracy.overall},
          {"control_accuracy", observer.control_accuracy},
          {"number_given_area", observer.number_given_area},
          {"cues_given_number", vector_json(observer.cues_given_number)},
          {"estimates", matrix_json(observer.estimates)}};
}

probes::UnitObserver observer_from(const Json& json) {
  const auto number = [&](const char* key) { return number_from(json.at(key)); };
  return {
      .estimates = matrix_from(json.at("estimates")),
      .weber = {number("w"), number("low"), number("high"), json.at("trials"), json.at("correct")},
      .accuracy = {number("area_agrees"), number("area_equal"), number("area_opposes"),
                   number("accuracy")},
      .control_accuracy = number("control_accuracy"),
      .number_given_area = number("number_given_area"),
      .cues_given_number = vector_from(json.at("cues_given_number"))};
}

}  // namespace

std::vector<LayerRetest> retest(const Protocol& protocol, const Subject& subject,
                                const std::vector<probes::LayerUnits>& found,
                                const probes::UnitOptions& options) {
  const probes::UnitDesign& fresh = protocol.fresh;
  const std::vector<probes::Retest> again =
      probes::retest_units(subject.source, fresh, found, options);
  const arma::mat cues =
      subject.cues(arma::uvec(fresh.images.memptr(), again.front().sample.any.n_cols));
  std::vector<LayerRetest> layers(again.size());
  // A readout takes about 100 MB.
  const unsigned threads = std::min(thread_count(options.threads), 4U);
  parallel_for(layers.size(), threads, [&](std::size_t k, unsigned) {
    const probes::UnitSample& sample = again[k].sample;
    layers[k] = {again[k].still_selective,
                 again[k].same_preference,
                 again[k].curves,
                 probes::strongest_tuning(sample.selective, fresh, cues),
                 probes::observe_with_units(sample.selective, fresh, cues, options.seed),
                 probes::observe_with_units(sample.any, fresh, cues, options.seed)};
  });
  return layers;
}

Json units_json(const std::vector<probes::LayerUnits>& layers) {
  Json json = Json::array();
  for (const probes::LayerUnits& layer : layers) {
    json.push_back({{"units", layer.units},
                    {"constant", layer.constant},
                    {"with_number_effect", layer.with_number_effect},
                    {"shuffled", layer.shuffled},
                    {"sizes", counts_json(layer.sizes)},
                    {"selective_by_size", counts_json(layer.selective_by_size)},
                    {"controlled_by_size", counts_json(layer.controlled_by_size)},
                    {"selective", group_json(layer.selective)},
                    {"controlled", group_json(layer.controlled)}});
  }
  return json;
}

std::vector<probes::LayerUnits> units_from(const Json& json) {
  std::vector<probes::LayerUnits> layers;
  for (const Json& layer : json) {
    layers.push_back({.units = layer.at("units"),
                      .constant = layer.at("constant"),
                      .with_number_effect = layer.at("with_number_effect"),
                      .selective = group_from(layer.at("selective")),
                      .controlled = group_from(layer.at("controlled")),
                      .sizes = counts_from(layer.at("sizes")),
                      .selective_by_size = counts_from(layer.at("selective_by_size")),
                      .controlled_by_size = counts_from(layer.at("controlled_by_size")),
                      .shuffled = layer.at("shuffled")});
  }
  return layers;
}

Json retests_json(const std::vector<LayerRetest>& layers) {
  Json json = Json::array();
  for (const LayerRetest& layer : layers) {
    json.push_back({{"still_selective", layer.still_selective},
                    {"same_preference", layer.same_preference},
                    {"curves", matrix_json(layer.curves)},
                    {"strongest_tuning", vector_json(layer.strongest_tuning)},
                    {"selective_readout", observer_json(layer.selective)},
                    {"any_readout", observer_json(layer.any)}});
  }
  return json;
}

std::vector<LayerRetest> retests_from(const Json& json) {
  std::vector<LayerRetest> layers;
  for (const Json& layer : json) {
    layers.push_back({layer.at("still_selective"), layer.at("same_preference"),
                      matrix_from(layer.at("curves")), vector_from(layer.at("strongest_tuning")),
                      observer_from(layer.at("selective_readout")),
                      observer_from(layer.at("any_readout"))});
  }
  return layers;
}

Json ellipses_json(const std::vector<arma::mat>& layers) {
  Json json = Json::array();
  for (const arma::mat& layer : layers) json.push_back(matrix_json(layer));
  return json;
}

std::vector<arma::mat> ellipses_from(const Json& json) {
  std::vector<arma::mat> layers;
  for (const Json& layer : json) layers.push_back(matrix_from(layer));
  return layers;
}

}  // namespace numerus::units
