#pragma once

#include "nets/tensors.hpp"
#include "numerus/nets/hcnn.hpp"

namespace numerus::nets {

/// Glorot-uniform weights and zero biases, on the CPU: conv1, conv2, dense and softmax, each with
/// a ".weight" and a ".bias" in PyTorch's shapes.
[[nodiscard]] NamedTensors first_hcnn_weights(const HcnnOptions& options);

/// The dense layer's responses to images x pixels. Dropout multiplies by `kept`, if it is given.
[[nodiscard]] Tensor hcnn_features(const NamedTensors& weights, const Tensor& images,
                                   const HcnnOptions& options, const Tensor& kept = {});

[[nodiscard]] Tensor hcnn_scores(const NamedTensors& weights, const Tensor& features);

}  // namespace numerus::nets
