#pragma once

// Operators that the models are written in. Each is its LibTorch definition on a GPU, and on the
// CPU a faster kernel from kernels/. Call them inside for_each_shard() or on_one_thread().

#include "nets/kernels/vectors.hpp"
#include "nets/tensors.hpp"

namespace numerus::nets {

/// `left` times `right`, both float or both bfloat16, into floats. No gradient is recorded.
void multiply(const Tensor& product, const Tensor& left, const Tensor& right);

/// As at::linear, on floats of examples x features, with gradients.
[[nodiscard]] Tensor linear(const Tensor& inputs, const Tensor& weights, const Tensor& bias);

/// relu(max_pool2d(conv2d(inputs, weights, bias, padding "same"), 2)) on floats, with gradients.
/// It suits a few channels and many images. The kernel is odd, and the height and width are even.
[[nodiscard]] Tensor convolve_and_pool(const Tensor& inputs, const Tensor& weights,
                                       const Tensor& bias);

// The rest take contiguous tensors and record no gradient. A `copy` is optional, and like `states`
// and `second` may be bfloat16.

/// Turns `sums` plus `bias` into their sigmoid, and puts that times `sign` in `copy`.
void apply_logistic(const Tensor& sums, const Tensor& bias, const Tensor& copy = {},
                    float sign = 1);

/// Floats as `type`, which is float or bfloat16.
[[nodiscard]] Tensor rounded(const Tensor& values, at::ScalarType type);

/// Fills a CPU tensor with numbers uniform on [0, 1).
void fill_uniform(const Tensor& draws, RandomStream random);

/// states = draws < probabilities. The draws are on the CPU.
void sample(const Tensor& states, const Tensor& probabilities, const Tensor& draws);

[[nodiscard]] double squared_distance(const Tensor& first, const Tensor& second);

/// A step up `slopes` with momentum and weight decay; see vectors::ascend().
void ascend(const Tensor& weights, const Tensor& velocities, const Tensor& slopes,
            const vectors::Momentum& momentum, const Tensor& copy = {});

}  // namespace numerus::nets
