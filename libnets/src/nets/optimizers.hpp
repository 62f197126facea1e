#pragma once

#include <cstddef>
#include <vector>

#include "nets/tensors.hpp"

namespace numerus::nets {

/// One tensor for each parameter, in the order of their names.
using Gradients = std::vector<Tensor>;

/// The gradients of `outputs`, weighted by `slopes` unless they are one number. This leaves the
/// parameters' own grad() alone, so that shards can run side by side.
[[nodiscard]] Gradients gradients_of(const Tensor& outputs, const NamedTensors& parameters,
                                     const Tensor& slopes = {});

/// Updates 32-bit parameters in place. Each has at least one dimension.
class Optimizer {
 public:
  /// As in TensorFlow 1: the mean square starts at 1, and epsilon is under the root.
  [[nodiscard]] static Optimizer rmsprop(const NamedTensors& parameters, double learning_rate,
                                         double smoothing);
  /// With PyTorch's defaults.
  [[nodiscard]] static Optimizer adam(const NamedTensors& parameters, double learning_rate);

  /// Steps down the sum of the shards' gradients, which is taken in their order. A shard leaves a
  /// tensor undefined where it has no part in that parameter.
  void step(const std::vector<Gradients>& shards, const Compute& compute);

  /// The parameters, and all that the optimizer remembers.
  [[nodiscard]] NamedTensors state() const;

 private:
  enum class Rule { rmsprop, adam };
  Optimizer(Rule rule, const NamedTensors& parameters, double learning_rate, double smoothing);

  Rule rule_;
  double learning_rate_;
  double smoothing_;
  NamedTensors parameters_;
  std::vector<Tensor> means_;
  std::vector<Tensor> mean_squares_;
  Tensor steps_;
};

}  // namespace numerus::nets
