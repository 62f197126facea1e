#include "nets/counting/hcnn_model.hpp"

#include <cmath>

#include "nets/operators.hpp"

namespace numerus::nets {

NamedTensors first_hcnn_weights(const HcnnOptions& options) {
  NamedTensors weights;
  const auto add_layer = [&](const std::string& name, const std::vector<std::int64_t>& shape) {
    const std::int64_t taps = shape.size() == 4 ? shape[2] * shape[3] : 1;
    RandomStream random(options.seed, "hcnn " + name);
    weights[name + ".weight"] =
        uniform_tensor(shape, std::sqrt(6.0 / ((shape[0] + shape[1]) * taps)), random);
    weights[name + ".bias"] = at::zeros({shape[0]}, at::kFloat);
  };
  const auto pooled = static_cast<std::int64_t>(options.side / 4);
  const auto units = static_cast<std::int64_t>(options.dense_units);
  add_layer("conv1", {8, 1, 5, 5});
  add_layer("conv2", {64, 8, 3, 3});
  add_layer("dense", {units, 64 * pooled * pooled});
  add_layer("softmax", {static_cast<std::int64_t>(options.classes), units});
  return weights;
}

Tensor hcnn_features(const NamedTensors& weights, const Tensor& images, std::int64_t side) {
  Tensor maps = images.view({-1, 1, side, side});
  maps = convolve_and_pool(maps, weights.at("conv1.weight"), weights.at("conv1.bias"));
  maps = convolve_and_pool(maps, weights.at("conv2.weight"), weights.at("conv2.bias"));
  return linear(maps.flatten(1), weights.at("dense.weight"), weights.at("dense.bias")).sigmoid();
}

Tensor hcnn_scores(const NamedTensors& weights, const Tensor& features) {
  return linear(features, weights.at("softmax.weight"), weights.at("softmax.bias"));
}

}  // namespace numerus::nets
