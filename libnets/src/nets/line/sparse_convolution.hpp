#pragma once

#include "nets/tensors.hpp"

namespace numerus::nets {

/// A padded convolution of stride 1, with gradients, for maps that are mostly those of the first
/// image. A convolution is linear, so it takes the first image's and adds that of the differences.
///
/// `lit` is images x 1 x rows x columns, and 0 wherever a map is the same function of the weights
/// as the first image's. The slopes of those places go to the first image. `weight` is outputs x
/// rows x columns x inputs. Products take `type`, and the result is floats with the channels last.
[[nodiscard]] Tensor convolve_differences(const Tensor& maps, const Tensor& lit,
                                          const Tensor& weight, const Tensor& bias,
                                          at::ScalarType type);

}  // namespace numerus::nets
