#pragma once

#include <armadillo>
#include <cstddef>

#include "numerus/nets/compute.hpp"

namespace numerus::nets {

/// A softmax layer: the class of features x is the largest entry of weights * x + bias.
struct Readout {
  arma::fmat weights;  ///< Classes x features.
  arma::fvec bias;
};

struct ReadoutOptions {
  /// Of L-BFGS. Short runs of Adam stop far below the accuracy that the features allow.
  std::size_t iterations = 60;
  /// Added to each eigenvalue of the features' covariance before they are whitened.
  double ridge = 1e-4;
};

/// Fits by cross-entropy on `features` (features x examples), with `labels` counted from 0. The
/// classes are 0 to the largest label.
///
/// Throws InputError if the counts differ or are zero, or a feature is not finite.
[[nodiscard]] Readout fit_readout(const arma::fmat& features, const arma::uvec& labels,
                                  const ReadoutOptions& options = {}, const Compute& compute = {});

/// The class of each column of `features`.
[[nodiscard]] arma::uvec classify(const Readout& readout, const arma::fmat& features,
                                  const Compute& compute = {});

}  // namespace numerus::nets
