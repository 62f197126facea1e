#include "workflows/number_units/results.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "numerus/tables/tsv.hpp"
#include "workflows/networks/arrays.hpp"

namespace numerus::units {
namespace {

std::string units_tsv(const Results& results) {
  tables::TsvWriter tsv({"layer", "unit", "preferred_number", "passes_control"});
  for (std::size_t k = 0; k < results.protocol.layers.size(); ++k) {
    const probes::LayerUnits& layer = results.shown().units[k];
    for (arma::uword row = 0; row < layer.selective.units.n_elem; ++row) {
      const arma::uword unit = layer.selective.units(row);
      const double passes = std::ranges::binary_search(layer.controlled.units, unit) ? 1 : 0;
      tsv.row(results.protocol.layers[k], unit,
              results.protocol.numbers()(layer.selective.preferred(row)),
              results.protocol.design.has_control ? passes : stats::undefined);
    }
  }
  return tsv.text();
}

/// With counts and widths in place of the lists of units.
app::Json group_summary(const probes::UnitGroup& group, const arma::vec& numbers) {
  return {{"units", group.units.n_elem},
          {"by_preferred_number", networks::vector_json(preference_counts(group))},
          {"curves", networks::matrix_json(group.curves)},
          {"sd", networks::vector_json(probes::tuning_widths(group.curves, numbers).sd)},
          {"sd_octaves",
           networks::vector_json(probes::tuning_widths(group.curves, arma::log2(numbers)).sd)}};
}

app::Json unit_details(const Results& results) {
  const Protocol& protocol = results.protocol;
  const Measures& shown = results.shown();
  app::Json details = {{"numbers", networks::vector_json(protocol.numbers())},
                       {"sets", protocol.sets},
                       {"images_per_cell", protocol.repeats()},
                       {"alpha", protocol.alpha},
                       {"cues", protocol.cues},
                       {"elongations", networks::vector_json(protocol.elongations)},
                       {"notes", results.notes}};
  app::Json layers = units_json(shown.units);
  const app::Json retests = retests_json(shown.retests);
  for (std::size_t k = 0; k < layers.size(); ++k) {
    app::Json& layer = layers[k];
    layer["selective"] = group_summary(shown.units[k].selective, protocol.numbers());
    layer["controlled"] = group_summary(shown.units[k].controlled, protocol.numbers());
    if (!protocol.design.has_control) layer["controlled"] = layer["controlled_by_size"] = nullptr;
    if (!retests.empty()) layer["fresh"] = retests[k];
    if (!shown.ellipses.empty()) layer["ellipse"] = networks::matrix_json(shown.ellipses[k]);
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

arma::vec preference_counts(const probes::UnitGroup& group) {
  arma::vec counts(group.curves.n_rows);
  for (const arma::uword level : group.preferred) ++counts(level);
  return counts;
}

void publish(networks::Study& study, const Results& results) {
  for (const std::string& note : results.notes) fmt::print(stderr, "{}\n", note);
  study.out().write("units.tsv", units_tsv(results));
  study.finish(unit_claims(results), unit_report(results), unit_details(results), results.inputs);
}

}  // namespace numerus::units
