#pragma once

#include <vector>

#include <armadillo>

// The "thermometer" code of Zorzi and Butterworth (1999), as Creatore, Sabathiel and Solstad (2021)
// look for it. Levels and classes count from 0, so level 2 is the number 3 where numbers start
// at 1.
namespace numerus::probes {

enum class UnitKind {
  at_most,      ///< Active at its level and all below, and at no other.
  at_least,     ///< Active at its level and all above, and at no other.
  irregular,    ///< Switches more than once.
  unselective,  ///< Active at every level, or at none.
};

struct UnitLabel {
  UnitKind kind = UnitKind::unselective;
  arma::uword level = 0;  ///< Only for at_most and at_least.

  [[nodiscard]] bool is_step() const {
    return kind == UnitKind::at_most || kind == UnitKind::at_least;
  }
};

/// A label for each row of `curves` (units x levels). A unit is active above `threshold`.
///
/// Throws InputError if a value is not finite.
[[nodiscard]] std::vector<UnitLabel> label_units(const arma::mat& curves, double threshold = 0.5);

[[nodiscard]] arma::uvec units_of_kind(const std::vector<UnitLabel>& labels, UnitKind kind);
/// The units of both kinds that code this level.
[[nodiscard]] arma::uvec units_coding(const std::vector<UnitLabel>& labels, arma::uword level);

/// What a Hinton diagram shows.
struct HintonDiagram {
  arma::uvec order;   ///< The units by kind, then by level.
  arma::mat weights;  ///< Classes x units, in that order.
  /// Of the weights from step units, the shares that have the sign of a thermometer code: positive
  /// to the classes at which the unit is active, and negative to the others. NaN with no such unit.
  double at_most_excites = 0;
  double at_most_inhibits = 0;
  double at_least_excites = 0;
  double at_least_inhibits = 0;
};

/// `weights` is classes x units, with a class for each level. Throws InputError if it does not fit.
[[nodiscard]] HintonDiagram hinton_diagram(const arma::fmat& weights,
                                           const std::vector<UnitLabel>& labels);

/// The accuracy of a linear readout, lesions x classes, with each lesion's units set to 0.
/// `responses` is units x images, `weights` classes x units, and `truth` each image's class. The
/// network is not run again: a lesion only takes its units' share off the scores.
///
/// Throws InputError if the shapes do not fit, or a unit or class is past the last.
[[nodiscard]] arma::mat silence(const arma::fmat& responses, const arma::uvec& truth,
                                const arma::fmat& weights, const arma::fvec& bias,
                                const std::vector<arma::uvec>& lesions);

}  // namespace numerus::probes
