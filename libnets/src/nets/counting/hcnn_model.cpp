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
  const auto pooled = static_cast<std::int64_t>(options.side / 4) - (options.authors_code ? 1 : 0);
  const auto units = static_cast<std::int64_t>(options.dense_units);
  add_layer("conv1", {8, 1, 5, 5});
  add_layer("conv2", {64, 8, 3, 3});
  add_layer("dense", {units, 64 * pooled * pooled});
  add_layer("softmax", {static_cast<std::int64_t>(options.classes), units});
  return weights;
}

Tensor hcnn_features(const NamedTensors& weights, const Tensor& images, const HcnnOptions& options,
                     const Tensor& kept) {
  const auto layer = [&](auto operation, const Tensor& inputs, const std::string& name) {
    return operation(inputs, weights.at(name + ".weight"), weights.at(name + ".bias"));
  };
  const auto dropped = [&](const Tensor& units) { return kept.defined() ? units * kept : units; };
  const auto side = static_cast<std::int64_t>(options.side);
  Tensor maps = images.view({-1, 1, side, side});
  if (!options.authors_code) {
    maps = layer(convolve_and_pool, layer(convolve_and_pool, maps, "conv1"), "conv2");
    return dropped(layer(linear, maps.flatten(1), "dense").sigmoid());
  }
  // A border shifts the pools by one, so that the inner ones are those of an unpadded convolution.
  maps = at::constant_pad_nd(layer(convolve_and_pool, 255 * maps, "conv1"), {1, 1, 1, 1});
  maps = layer(convolve_and_pool, maps, "conv2").slice(2, 1, -1).slice(3, 1, -1);
  return dropped(layer(linear, maps.flatten(1), "dense")).sigmoid();
}

Tensor hcnn_scores(const NamedTensors& weights, const Tensor& features) {
  return linear(features, weights.at("softmax.weight"), weights.at("softmax.bias"));
}

}  // namespace numerus::nets
