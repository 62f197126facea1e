#pragma once

// The layers of LineNetwork, and the gradients of an episode.

#include <vector>

#include "nets/optimizers.hpp"
#include "nets/tensors.hpp"
#include "numerus/nets/line.hpp"

namespace numerus::nets {

struct EpisodeGradients {
  double loss = 0;
  std::vector<Gradients> shards;  ///< For LineModel::trainable().
};

class LineModel {
 public:
  /// `compute` is resolved.
  LineModel(const LineOptions& options, const Compute& compute);

  [[nodiscard]] const LineOptions& options() const { return options_; }
  [[nodiscard]] const Compute& compute() const { return compute_; }
  /// A convolution's weight is outputs x rows x columns x inputs, as its kernels read it.
  [[nodiscard]] const NamedTensors& parameters() const { return parameters_; }
  [[nodiscard]] NamedTensors trainable() const;

  // These three compute on the calling thread, so they belong inside a shard.
  /// Images x dimensions, from images x pixels. With `skip_background`, mostly black images are
  /// quicker, but their pixels get no gradients.
  [[nodiscard]] Tensor encode(const Tensor& images, bool skip_background = false) const;
  /// The log probabilities of the actions, pairs x 3.
  [[nodiscard]] Tensor classify(const Tensor& before, const Tensor& after) const;
  /// As classify(), for an episode's pairs, from the embeddings of its images.
  [[nodiscard]] Tensor classify(const Tensor& embeddings, const Episode& episode) const;

  /// Images x dimensions, on the CPU and without a graph.
  [[nodiscard]] Tensor embed(const arma::fmat& images) const;
  /// Of the mean negative log likelihood.
  [[nodiscard]] EpisodeGradients gradients(const Episode& episode) const;
  [[nodiscard]] Tensor on_device(const arma::uvec& indexes) const;

  /// Throws InputError unless its images, scenes and actions fit each other and the model.
  void check(const Episode& episode) const;

 private:
  void check(const arma::fmat& images) const;
  void add_layer(const std::string& name, const std::vector<std::int64_t>& shape);
  void add_front(const std::string& name, std::size_t index);
  [[nodiscard]] Tensor convolve(const std::string& name, const Tensor& maps,
                                const Tensor& lit = {}) const;
  [[nodiscard]] Tensor activate_and_pool(const std::string& name, const Tensor& maps) const;
  [[nodiscard]] Tensor dense(const std::string& name, const Tensor& inputs) const;

  LineOptions options_;
  Compute compute_;
  NamedTensors parameters_;
};

}  // namespace numerus::nets
