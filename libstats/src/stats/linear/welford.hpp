#pragma once

#include <armadillo>

namespace numerus::stats {

/// Welford's update, which leaves exact zeros for a constant response. `share` is 1 / count.
template <class Value>
void welford_update(const Value* __restrict values, double share, arma::uword count,
                    double* __restrict means, double* __restrict squares) {
  for (arma::uword k = 0; k < count; ++k) {
    const double deviation = values[k] - means[k];
    means[k] += deviation * share;
    squares[k] += deviation * deviation * (1 - share);
  }
}

}  // namespace numerus::stats
