#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <armadillo>

#include "numerus/core/progress.hpp"
#include "numerus/core/random.hpp"
#include "numerus/probes/selectivity.hpp"

// The search for number units in any network, and the tests that they then face. Responses are
// asked for in pieces and never held, so memory grows with neither the images nor the units.
// Results are the same however the pieces are cut, and for any number of threads.
namespace numerus::probes {

/// A network, or a file of its responses.
struct UnitSource {
  /// The units of each layer. `read` counts through the layers, one after another.
  std::vector<arma::uword> layers;
  /// Sets `responses` to units x images, for `count` units from the `first`.
  std::function<void(const arma::uvec& images, arma::uword first, arma::uword count,
                     arma::fmat& responses)>
      read;
  arma::uword images_at_once = 64;
  /// Rounded up to 1,024. Fewer are asked for if their moments would pass 800 MB.
  arma::uword units_at_once = 1 << 20;
};

/// Images of every number in every stimulus set.
struct UnitDesign {
  arma::vec numbers;   ///< Positive and rising.
  arma::ucube images;  ///< Numbers x sets x repeats: what the source calls each image.
  /// Whether the last set is a further control, such as the same total perimeter. The others are
  /// the main sets.
  bool has_control = false;

  [[nodiscard]] arma::uword main_sets() const { return images.n_cols - (has_control ? 1 : 0); }
};

struct UnitOptions {
  double alpha = default_alpha;
  std::uint64_t seed = default_seed;  ///< Of the shuffles, the sampled units and the trials.
  unsigned threads = 0;               ///< Zero uses every core.
  Progress progress;
};

/// Selective units of one layer.
struct UnitGroup {
  arma::uvec units;      ///< Counted from the layer's first, in rising order.
  arma::uvec preferred;  ///< The level of each one's preferred number.
  /// Preferred numbers x numbers: the mean tuning curve of the units that prefer each, or NaN.
  arma::mat curves;
};

struct LayerUnits {
  arma::uword units = 0;
  arma::uword constant = 0;
  arma::uword with_number_effect = 0;
  UnitGroup selective;   ///< On the main sets.
  UnitGroup controlled;  ///< With the control as a further set; empty if there is none.
  /// Images a cell: those of 2, 5, 10, 20, 50, 100, 200, 500... that the design exceeds, and all.
  arma::uvec sizes;
  arma::uvec selective_by_size;  ///< How many units are selective on the first so many images.
  arma::uvec controlled_by_size;
  /// How many are selective when the main sets' images are dealt to the cells at random. Runs of
  /// 1,024 units take turns among 32 deals, since under a single one they would err together.
  arma::uword shuffled = 0;
};

/// Throws InputError if the design has under two numbers, main sets or repeats.
[[nodiscard]] std::vector<LayerUnits> find_number_units(const UnitSource& source,
                                                        const UnitDesign& design,
                                                        const UnitOptions& options = {});

/// Responses kept for a readout, to the first `UnitSample::most_repeats` repeats of a design.
struct UnitSample {
  static constexpr arma::uword most_units = 256;
  static constexpr arma::uword most_repeats = 150;

  /// Units x images, in the order of UnitDesign::images.
  arma::fmat selective;
  arma::fmat any;  ///< Drawn from the whole layer.
};

struct Retest {
  arma::uword still_selective = 0;
  /// Those of them that also prefer the same number as before.
  arma::uword same_preference = 0;
  /// As UnitGroup::curves, with each unit under its first preference. Noise that made a unit's
  /// peak cannot make these.
  arma::mat curves;
  UnitSample sample;
};

/// Puts each layer's selective units to the same test on `fresh` images.
[[nodiscard]] std::vector<Retest> retest_units(const UnitSource& source, const UnitDesign& fresh,
                                               const std::vector<LayerUnits>& found,
                                               const UnitOptions& options = {});

/// For each layer, preferred numbers x levels: the mean response of the selective units to the
/// images of each level, such as the elongations of an ellipse. A row is on the scale of its own
/// tuning curve, whose trough is 0 and whose peak is 1.
///
/// Throws InputError if there is no level, or one has no images.
[[nodiscard]] std::vector<arma::mat> responses_by_preference(const UnitSource& source,
                                                             const std::vector<arma::uvec>& levels,
                                                             const std::vector<LayerUnits>& found,
                                                             const UnitOptions& options = {});

}  // namespace numerus::probes
