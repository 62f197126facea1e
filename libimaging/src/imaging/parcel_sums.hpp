#pragma once

#include <armadillo>

#include "numerus/imaging/parcels.hpp"

namespace numerus::imaging {

/// Sums over the usable voxels or grayordinates of a run.
struct ParcelSums {
  arma::mat nodes;   ///< Frames x nodes.
  arma::vec counts;  ///< Of the usable members of each node.
  arma::vec all;     ///< Of every usable voxel, in a node or not.
  arma::vec squared_changes;
  double usable = 0;
  arma::mat tissue_means;
};

/// Turns sums into scaled means. `sizes` are the nodes' full sizes.
[[nodiscard]] ParcelSignals signals_from_sums(const ParcelSums& sums, const arma::vec& sizes,
                                              double min_coverage);

}  // namespace numerus::imaging
