#pragma once

#include <armadillo>

namespace numerus::stats {

/// Ranks from 1 to n. Tied values share their mean rank.
///
/// Throws InputError if a value is NaN.
[[nodiscard]] arma::vec mid_ranks(const arma::vec& values);

}  // namespace numerus::stats
