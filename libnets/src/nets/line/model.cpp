#include "nets/line/model.hpp"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "nets/alexnet/layers.hpp"
#include "nets/line/sparse_convolution.hpp"
#include "nets/operators.hpp"
#include "numerus/core/error.hpp"

namespace numerus::nets {
namespace {

constexpr std::int64_t action_count = 3;
constexpr std::int64_t classifier_units = 256;

void check_options(const LineOptions& options) {
  const auto require = [](bool holds, const std::string& cause) {
    if (!holds) throw InputError({.cause = cause});
  };
  // The three pools leave nothing of a smaller image.
  require(options.side >= 40 && options.side <= 512,
          fmt::format("the side of the images must be 40 to 512 pixels, not {}", options.side));
  require(options.width > 0 && options.width <= 2,
          fmt::format("the width must be above 0 and at most 2, not {}", options.width));
  require(options.dimensions >= 1 && options.dimensions <= 1024,
          fmt::format("an embedding has 1 to 1024 dimensions, not {}", options.dimensions));
}

// The side of the maps that the first dense layer reads.
std::int64_t last_side(std::size_t image_side) {
  const AlexNetLayer& first = alexnet_layers[0];
  const std::int64_t convolved =
      (static_cast<std::int64_t>(image_side) + 2 * first.padding - first.kernel) / first.stride + 1;
  return ((convolved - 3) / 2 + 1) / 2 / 2;
}

std::int64_t embeddings_seen(ClassifierInput input) {
  if (input == ClassifierInput::all) return 3;
  return input == ClassifierInput::no_difference ? 2 : 1;
}

/// Which inputs of conv2 and of conv3 can see a pixel that is not black, for a black image and then
/// each of `images`. Both are undefined where a whole convolution would be quicker.
std::pair<Tensor, Tensor> lit_inputs(const Tensor& images, std::int64_t side) {
  // The pixels under three outputs of conv1, which a pool of stride 2 joins.
  const AlexNetLayer& first = alexnet_layers[0];
  const std::int64_t field = first.kernel + 2 * first.stride;
  const std::int64_t pooled = (side + 2 * first.padding - field) / (2 * first.stride) + 1;
  const Tensor offsets =
      at::arange(side) + first.padding - 2 * first.stride * at::arange(pooled).unsqueeze(1);
  const Tensor sees = (offsets.ge(0) & offsets.lt(field)).to(at::kFloat);
  const Tensor across = linear(images.view({-1, side}).abs(), sees, at::zeros({pooled}));
  const Tensor lit2 = at::constant_pad_nd(sees.matmul(across.view({-1, 1, side, pooled})),
                                          {0, 0, 0, 0, 0, 0, 1, 0});
  const Tensor lit3 = at::max_pool2d(lit2, 5, 1, 2);
  if (lit3.count_nonzero().item<std::int64_t>() > lit3.numel() / 3) return {};
  return {lit2, lit3};
}

// Each shard repacks the weights and adds a set of gradients, so there are few: an even number,
// with about 16 scenes in each.
std::int64_t shard_images(const Episode& episode) {
  const arma::uword shards = 2 * ((episode.actions.n_elem + 31) / 32);
  return static_cast<std::int64_t>((episode.images.n_cols + shards - 1) / shards);
}

}  // namespace

LineModel::LineModel(const LineOptions& options, const Compute& compute)
    : options_(options), compute_(compute) {
  check_options(options);
  const auto scaled = [&](std::int64_t filters) {
    return std::max<std::int64_t>(1, std::llround(options.width * static_cast<double>(filters)));
  };
  const auto dimensions = static_cast<std::int64_t>(options.dimensions);
  const std::int64_t side = last_side(options.side);
  on_one_thread([&] {
    if (options.front) {
      add_front("conv1", 0);
      add_front("conv2", 1);
    } else {
      add_layer("conv1", {scaled(64), 11, 11, 3});
      add_layer("conv2", {scaled(192), 5, 5, scaled(64)});
    }
    add_layer("conv3", {scaled(256), 5, 5, parameters_.at("conv2.bias").numel()});
    add_layer("conv4", {scaled(128), 3, 3, scaled(256)});
    add_layer("dense1", {dimensions, scaled(128) * side * side});
    add_layer("dense2", {dimensions, dimensions});
    add_layer("classifier1", {classifier_units, embeddings_seen(options.input) * dimensions});
    add_layer("classifier2", {action_count, classifier_units});
    for (const char* slope : {"conv3.slope", "conv4.slope", "dense1.slope", "input.slope"}) {
      parameters_[slope] = at::full({1}, 0.25, device_of(compute)).requires_grad_();
    }
  });
}

// PyTorch's default start. Each layer has its own stream, so that networks which differ in one
// layer start alike in the others.
void LineModel::add_layer(const std::string& name, const std::vector<std::int64_t>& shape) {
  RandomStream random(options_.seed, "line " + name);
  const std::int64_t fan_in = c10::multiply_integers(shape.begin() + 1, shape.end());
  const double bound = 1 / std::sqrt(static_cast<double>(fan_in));
  const at::Device device = device_of(compute_);
  parameters_[name + ".weight"] = uniform_tensor(shape, bound, random).to(device).requires_grad_();
  parameters_[name + ".bias"] =
      uniform_tensor({shape[0]}, bound, random).to(device).requires_grad_();
}

void LineModel::add_front(const std::string& name, std::size_t index) {
  const AlexNetLayer& layer = alexnet_layers.at(index);
  const Tensor weight = view_of(options_.front->weights.at(index));
  const Tensor bias = view_of(options_.front->biases.at(index));
  if (weight.size(0) != layer.outputs || bias.numel() != layer.outputs ||
      weight.size(1) != layer.inputs * layer.kernel * layer.kernel) {
    throw InputError({.cause = fmt::format("the pretrained {} has not AlexNet's shape", name)});
  }
  parameters_[name + ".weight"] = weight.view({-1, layer.inputs, layer.kernel, layer.kernel})
                                      .permute({0, 2, 3, 1})
                                      .contiguous()
                                      .to(device_of(compute_));
  parameters_[name + ".bias"] = bias.flatten().clone().to(device_of(compute_));
}

NamedTensors LineModel::trainable() const {
  NamedTensors learning;
  for (const auto& entry : parameters_) {
    if (entry.second.requires_grad()) learning.insert(entry);
  }
  return learning;
}

Tensor LineModel::convolve(const std::string& name, const Tensor& maps, const Tensor& lit) const {
  const at::ScalarType type = product_type(compute_);
  if (lit.defined()) {
    return convolve_differences(maps, lit, parameters_.at(name + ".weight"),
                                parameters_.at(name + ".bias"), type);
  }
  const Tensor weight = parameters_.at(name + ".weight").permute({0, 3, 1, 2});
  const Tensor bias = parameters_.at(name + ".bias").to(type);
  if (name != "conv1") {
    return at::conv2d(maps.to(type), weight.to(type), bias, 1, weight.size(2) / 2);
  }
  // The three channels stay parameters of their own, so that Adam moves them as in the thesis.
  return at::conv2d(maps.to(type), for_gray_images(weight).to(type), bias, alexnet_layers[0].stride,
                    alexnet_layers[0].padding)
      .contiguous(at::MemoryFormat::ChannelsLast);
}

// A PReLU that never falls keeps the maximum, and has a quarter of the work after the pool.
Tensor LineModel::activate_and_pool(const std::string& name, const Tensor& maps) const {
  const Tensor& slope = parameters_.at(name + ".slope");
  const auto activate = [&](const Tensor& values) {
    return at::prelu(values.permute({0, 2, 3, 1}).to(at::kFloat), slope).permute({0, 3, 1, 2});
  };
  return slope.item<float>() > 0 ? activate(at::max_pool2d(maps, 2))
                                 : at::max_pool2d(activate(maps), 2);
}

Tensor LineModel::dense(const std::string& name, const Tensor& inputs) const {
  return nets::linear(inputs, parameters_.at(name + ".weight"), parameters_.at(name + ".bias"));
}

Tensor LineModel::encode(const Tensor& images, bool skip_background) const {
  const auto side = static_cast<std::int64_t>(options_.side);
  Tensor maps = images.to(device_of(compute_)).view({-1, side, side, 1}).permute({0, 3, 1, 2});
  const auto [lit2, lit3] =
      skip_background ? lit_inputs(images, side) : std::pair<Tensor, Tensor>();
  if (lit2.defined()) maps = at::constant_pad_nd(maps, {0, 0, 0, 0, 0, 0, 1, 0});
  maps = at::max_pool2d(convolve("conv1", maps), 3, 2).relu();
  maps = convolve("conv2", maps, lit2).relu();
  maps = activate_and_pool("conv3", convolve("conv3", maps, lit3));
  if (lit2.defined()) maps = maps.slice(0, 1);
  maps = activate_and_pool("conv4", convolve("conv4", maps));
  const Tensor hidden = dense("dense1", maps.flatten(1));
  return dense("dense2", at::prelu(hidden, parameters_.at("dense1.slope")));
}

Tensor LineModel::classify(const Tensor& before, const Tensor& after) const {
  std::vector<Tensor> seen;
  if (options_.input != ClassifierInput::difference_only) seen = {before, after};
  if (options_.input != ClassifierInput::no_difference) seen.push_back(before - after);
  const Tensor inputs = at::prelu(at::cat(seen, 1), parameters_.at("input.slope"));
  // The authors' network has no activation between these two.
  return dense("classifier2", dense("classifier1", inputs)).log_softmax(1);
}

Tensor LineModel::classify(const Tensor& embeddings, const Episode& episode) const {
  const Tensor scenes = embeddings.index_select(0, on_device(episode.scenes));
  return classify(scenes.slice(0, 0, -1), scenes.slice(0, 1));
}

Tensor LineModel::on_device(const arma::uvec& indexes) const {
  return at::tensor(arma::conv_to<std::vector<std::int64_t>>::from(indexes))
      .to(device_of(compute_));
}

Tensor LineModel::embed(const arma::fmat& images) const {
  check(images);
  const Tensor all = view_of(images);
  Tensor embeddings = at::empty({all.size(0), static_cast<std::int64_t>(options_.dimensions)});
  for_each_shard(split(all.size(0), 32, compute_), compute_, [&](const Shard& shard) {
    const at::NoGradGuard no_graph;
    shard.of(embeddings).copy_(encode(shard.of(all)));
  });
  return embeddings;
}

// A pair may span two shards, so the shards encode, the classifier gives each embedding its slope,
// and the shards carry those slopes back.
EpisodeGradients LineModel::gradients(const Episode& episode) const {
  check(episode);
  const NamedTensors learning = trainable();
  const Tensor images = view_of(episode.images);
  const std::vector<Shard> shards = split(images.size(0), shard_images(episode), compute_);
  std::vector<Tensor> parts(shards.size());
  for_each_shard(shards, compute_, [&](const Shard& shard) {
    parts[shard.index] = encode(shard.of(images), compute_.device == Device::cpu);
  });

  EpisodeGradients result{.shards = std::vector<Gradients>(shards.size() + 1)};
  Tensor slopes;
  on_one_thread([&] {
    const Tensor embeddings = at::cat(parts).detach().requires_grad_();
    const Tensor loss = at::nll_loss(classify(embeddings, episode), on_device(episode.actions));
    NamedTensors wanted = learning;
    wanted["z"] = embeddings;  // Sorts after every parameter.
    result.shards.back() = gradients_of(loss, wanted);
    slopes = result.shards.back().back();
    result.shards.back().pop_back();
    result.loss = loss.item<double>();
  });
  for_each_shard(shards, compute_, [&](const Shard& shard) {
    result.shards[shard.index] = gradients_of(parts[shard.index], learning, shard.of(slopes));
  });
  return result;
}

void LineModel::check(const arma::fmat& images) const {
  if (images.n_rows != options_.side * options_.side) {
    throw InputError(
        {.cause = fmt::format("an image has {0} pixels, but the network takes {1} x {1}",
                              images.n_rows, options_.side)});
  }
  if (!images.is_finite()) throw InputError({.cause = "an image has a pixel that is not finite"});
}

void LineModel::check(const Episode& episode) const {
  check(episode.images);
  if (episode.actions.empty() || episode.scenes.n_elem != episode.actions.n_elem + 1) {
    throw InputError(
        {.cause = fmt::format("an episode needs an action between each two scenes, but "
                              "has {} scenes and {} actions",
                              episode.scenes.n_elem, episode.actions.n_elem)});
  }
  if (episode.scenes.max() >= episode.images.n_cols) {
    throw InputError({.cause = "a scene names an image that its episode does not have"});
  }
  if (episode.actions.max() >= action_count) {
    throw InputError({.cause = "an action must be 0, 1 or 2"});
  }
}

}  // namespace numerus::nets
