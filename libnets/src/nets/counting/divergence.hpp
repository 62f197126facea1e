#pragma once

// One-step contrastive divergence (Hinton 2002).

#include "nets/tensors.hpp"
#include "numerus/nets/rbm.hpp"

namespace numerus::nets {

/// The parameters of a restricted Boltzmann machine, or their velocities.
struct Machine {
  Tensor weights;  ///< Hidden x visible.
  Tensor hidden_bias;
  Tensor visible_bias;

  [[nodiscard]] NamedTensors named(const std::string& prefix = "") const;
};

/// The probabilities of one side of a machine, given `states` of the other (examples x units).
/// `weights` run from that side to this, and have the type of `states`.
[[nodiscard]] Tensor probabilities_given(const Tensor& states, const Tensor& weights,
                                         const Tensor& bias);

/// Updates a machine in place, with buffers that last from step to step.
class Divergence {
 public:
  Divergence(Machine machine, const RbmOptions& options, const Compute& compute);

  /// Call this after the machine's weights have been changed from outside.
  void reload();

  /// Takes a step on the `examples` rows of `data`, which has the type of the products, and returns
  /// the mean squared error of their reconstruction. A hidden unit is on where its entry of `draws`
  /// (examples x hidden, on the CPU) is below its probability.
  double step(const Tensor& data, const Tensor& examples, const Tensor& draws, double momentum);

  [[nodiscard]] const Machine& velocities() const { return velocities_; }

 private:
  double reconstruct(const Shard& shard, const Tensor& draws);
  void update(std::int64_t count, double momentum);

  Machine machine_;
  Machine velocities_;
  RbmOptions options_;
  Compute compute_;
  Tensor rounded_weights_;  ///< The weights in the type of the products.
  // The data's rows, and then the reconstructions'. The second half of `hidden_` is negated, so one
  // product gives the difference of the two correlations, with no rounding between them.
  Tensor visible_;
  Tensor hidden_;
  Tensor states_;
  Tensor visible_sums_;
  Tensor hidden_sums_;
  Tensor ones_;
  Tensor signs_;  ///< A batch of 1, and then one of -1.
  Machine slopes_;
};

}  // namespace numerus::nets
