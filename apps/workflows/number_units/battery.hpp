#pragma once

// The tests that AlexNet and a file of responses both go through.

#include <functional>
#include <string>
#include <vector>

#include "common/json.hpp"
#include "numerus/probes/number_units.hpp"
#include "numerus/probes/unit_observer.hpp"

namespace numerus::units {

/// Which images a network sees.
struct Protocol {
  std::vector<std::string> layers;
  std::vector<std::string> sets;  ///< The control, if any, is last.
  probes::UnitDesign design;      ///< The images that units are selected on.
  probes::UnitDesign fresh;       ///< As many again.
  std::vector<std::string> cues;  ///< "area" first.
  arma::vec elongations;          ///< Empty if there are no ellipses.
  std::vector<arma::uvec> ellipses;
  double alpha = probes::default_alpha;

  [[nodiscard]] const arma::vec& numbers() const { return design.numbers; }
  [[nodiscard]] arma::uword repeats() const { return design.images.n_slices; }
};

/// A network under test.
struct Subject {
  probes::UnitSource source;
  /// Images x Protocol::cues.
  std::function<arma::mat(const arma::uvec& images)> cues;
};

/// What the fresh images show of one layer.
struct LayerRetest {
  arma::uword still_selective = 0;
  arma::uword same_preference = 0;
  arma::mat curves;
  arma::vec strongest_tuning;  ///< Of the selective units: number, then each cue.
  probes::UnitObserver selective;
  probes::UnitObserver any;
};

/// Each list has an entry for every layer, or none if its stage has not been run.
struct Measures {
  std::vector<probes::LayerUnits> units;
  std::vector<LayerRetest> retests;
  std::vector<arma::mat> ellipses;  ///< Preferred numbers x elongations.
};

[[nodiscard]] std::vector<LayerRetest> retest(const Protocol& protocol, const Subject& subject,
                                              const std::vector<probes::LayerUnits>& found,
                                              const probes::UnitOptions& options);

// The forms in which steps and summary.json keep them.
[[nodiscard]] app::Json units_json(const std::vector<probes::LayerUnits>& layers);
[[nodiscard]] app::Json retests_json(const std::vector<LayerRetest>& layers);
[[nodiscard]] app::Json ellipses_json(const std::vector<arma::mat>& layers);
[[nodiscard]] std::vector<probes::LayerUnits> units_from(const app::Json& json);
[[nodiscard]] std::vector<LayerRetest> retests_from(const app::Json& json);
[[nodiscard]] std::vector<arma::mat> ellipses_from(const app::Json& json);

}  // namespace numerus::units
