#pragma once

#include "numerus/stats/mixed.hpp"
#include "stats/mixed/random_design.hpp"

namespace numerus::stats {

/// The fits below work on fixed effects whose columns are orthogonal, with a mean square of 1. They
/// leave the estimates in those terms.
struct MixedData {
  const Outcomes& outcomes;
  arma::mat x;  ///< Columns x rows.
  const MixedOptions& options;
};

[[nodiscard]] MixedResult fit_linear_mixed(const MixedData& data, const RandomDesign& random);

/// Under separation, it has not converged, and its values are the direction that has no end.
[[nodiscard]] MixedResult fit_counts(const MixedData& data);

/// `is_corrected` says whether the counts are overdispersed.
[[nodiscard]] MixedResult fit_mixed_counts(const MixedData& data, const RandomDesign& random,
                                           const arma::vec& start);

}  // namespace numerus::stats
