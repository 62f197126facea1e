#include "number-units/results.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/store/fields.hpp"

namespace numerus::units {
namespace {

Section units_table(const Results& results) {
  Section table =
      Section::saved_as("units.tsv", {"layer", "unit", "preferred_number", "passes_control"});
  for (std::size_t k = 0; k < results.protocol.layers.size(); ++k) {
    const probes::LayerUnits& layer = results.shown().units[k];
    for (arma::uword row = 0; row < layer.selective.units.n_elem; ++row) {
      const arma::uword unit = layer.selective.units(row);
      const double passes = std::ranges::binary_search(layer.controlled.units, unit) ? 1 : 0;
      table.row(results.protocol.layers[k], unit,
                results.protocol.numbers()(layer.selective.preferred(row)),
                results.protocol.design.has_control ? passes : stats::undefined);
    }
  }
  return table;
}

/// With counts and widths in place of the lists of units.
Json group_summary(const probes::UnitGroup& group, const arma::vec& numbers) {
  return {{"units", group.units.n_elem},
          {"by_preferred_number", encoded(preference_counts(group))},
          {"curves", encoded(group.curves)},
          {"sd", encoded(probes::tuning_widths(group.curves, numbers).sd)},
          {"sd_octaves", encoded(probes::tuning_widths(group.curves, arma::log2(numbers)).sd)}};
}

Json unit_details(const Results& results) {
  const Protocol& protocol = results.protocol;
  const Measures& shown = results.shown();
  Json details = {{"numbers", encoded(protocol.numbers())},
                  {"sets", protocol.sets},
                  {"images_per_cell", protocol.repeats()},
                  {"alpha", protocol.alpha},
                  {"cues", protocol.cues},
                  {"elongations", encoded(protocol.elongations)},
                  {"notes", results.notes}};
  Json layers = encoded(shown.units);
  const Json retests = encoded(shown.retests);
  for (std::size_t k = 0; k < layers.size(); ++k) {
    Json& layer = layers[k];
    layer["selective"] = group_summary(shown.units[k].selective, protocol.numbers());
    layer["controlled"] = group_summary(shown.units[k].controlled, protocol.numbers());
    if (!protocol.design.has_control) layer["controlled"] = layer["controlled_by_size"] = nullptr;
    if (!retests.empty()) layer["fresh"] = retests[k];
    if (!shown.ellipses.empty()) layer["ellipse"] = encoded(shown.ellipses[k]);
    details["layers"][protocol.layers[k]] = layer;
  }
  // No network was run here.
  for (const char* key : {"preset", "framework", "device", "precision"}) {
    if (!results.is_alexnet()) details[key] = nullptr;
  }
  return details;
}

}  // namespace

networks::BySeed selective_shares(const Family& family, std::size_t layer, bool controlled) {
  return networks::by_seed(family.seeds, [&](const Measures& seed) {
    const probes::LayerUnits& found = seed.units[layer];
    return percent_of((controlled ? found.controlled : found.selective).units.n_elem, found.units);
  });
}

void publish(networks::Study& study, const Results& results) {
  for (const std::string& note : results.notes) app::warn(note);
  study.add_table(units_table(results));
  study.finish(unit_claims(results), unit_report(results), unit_details(results), results.inputs);
}

}  // namespace numerus::units
