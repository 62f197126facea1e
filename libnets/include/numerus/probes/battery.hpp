// The number-unit battery: the tests that any network goes through.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <armadillo>

#include "numerus/probes/number_units.hpp"
#include "numerus/probes/unit_observer.hpp"

namespace numerus::probes {

/// Which images a network sees.
struct Protocol {
  std::vector<std::string> layers;
  std::vector<std::string> sets;  ///< The control, if any, is last.
  UnitDesign design;              ///< The images that units are selected on.
  UnitDesign fresh;               ///< As many again.
  std::vector<std::string> cues;  ///< "area" first.
  arma::vec elongations;          ///< Empty if there are no ellipses.
  std::vector<arma::uvec> ellipses;
  double alpha = default_alpha;

  [[nodiscard]] const arma::vec& numbers() const { return design.numbers; }
  [[nodiscard]] arma::uword repeats() const { return design.images.n_slices; }
};

/// A network under test.
struct Subject {
  UnitSource source;
  /// Images x Protocol::cues.
  std::function<arma::mat(const arma::uvec& images)> cues;
};

/// What the fresh images show of one layer.
struct LayerRetest {
  arma::uword still_selective = 0;
  arma::uword same_preference = 0;
  arma::mat curves;
  arma::vec strongest_tuning;  ///< Of the selective units: number, then each cue.
  UnitObserver selective;
  UnitObserver any;
};

/// Each list has an entry for every layer, or none if its stage has not been run.
struct Measures {
  std::vector<LayerUnits> units;
  std::vector<LayerRetest> retests;
  std::vector<arma::mat> ellipses;  ///< Preferred numbers x elongations.
};

[[nodiscard]] std::vector<LayerRetest> retest(const Protocol& protocol, const Subject& subject,
                                              const std::vector<LayerUnits>& found,
                                              const UnitOptions& options);

/// How many of the group's units prefer each number.
[[nodiscard]] arma::vec preference_counts(const UnitGroup& group);

/// Searches, retests and, if the protocol has ellipses, shows those. Its alpha holds, not that of
/// `options`.
[[nodiscard]] Measures run_battery(const Protocol& protocol, const Subject& subject,
                                   const UnitOptions& options = {});

}  // namespace numerus::probes
