#include "numerus/nets/alexnet.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "nets/alexnet/layers.hpp"
#include "numerus/core/error.hpp"

namespace numerus::nets {
namespace {

constexpr std::int64_t input_side = AlexNet::image_side;
// Small enough that a layer's output stays in the cache for the next.
constexpr std::int64_t shard_images = 4;

/// Whether tensors are kept in the blocked layouts of oneDNN, where weights are packed only once.
bool is_blocked(const Compute& compute) { return compute.device == Device::cpu && at::hasMKLDNN(); }

Tensor in_working_form(const Tensor& tensor, const Compute& compute) {
  const Tensor moved = tensor.to(device_of(compute), product_type(compute));
  return is_blocked(compute) ? moved.to_mkldnn() : moved.contiguous(at::MemoryFormat::ChannelsLast);
}

AlexNetWeights packed(const AlexNetWeights& plain, const AlexNetLayer& layer,
                      const Compute& compute) {
  Tensor weight = in_working_form(plain.weight, compute);
  Tensor bias = plain.bias.to(device_of(compute), product_type(compute));
  if (is_blocked(compute)) {
    weight = at::mkldnn_reorder_conv2d_weight(weight, {layer.padding, layer.padding},
                                              {layer.stride, layer.stride}, {1, 1});
    bias = bias.to_mkldnn();
  }
  return {weight, bias};
}

/// Fills `responses` (images x units), which may have fewer images than `signal`.
void run_layers(const std::vector<AlexNetWeights>& weights, Tensor signal,
                const Tensor& responses) {
  std::int64_t first_unit = 0;
  for (std::size_t index = 0; index < weights.size(); ++index) {
    const AlexNetLayer& layer = alexnet_layers[index];
    signal = at::conv2d(signal, weights[index].weight, weights[index].bias,
                        {layer.stride, layer.stride}, {layer.padding, layer.padding}, {1, 1});
    if (index > 0) {
      signal.relu_();
      const Tensor dense = signal.is_mkldnn() ? signal.to_dense(at::kFloat) : signal;
      const Tensor rows = dense.narrow(0, 0, responses.size(0)).flatten(1);
      responses.narrow(1, first_unit, rows.size(1)).copy_(rows);
      first_unit += rows.size(1);
    }
    if (layer.pooled) signal = at::max_pool2d(signal, {3, 3}, {2, 2}, {0, 0}, {1, 1});
    // The first layer is not recorded, so its ReLU can wait for the smaller, pooled map.
    if (index == 0) signal.relu_();
  }
}

}  // namespace

struct AlexNet::State {
  Compute compute;
  std::vector<AlexNetWeights> weights;
};

AlexNet::AlexNet(const AlexNetOptions& options, const Compute& compute)
    : state_(std::make_unique<State>()) {
  state_->compute = resolved(compute);
  on_one_thread([&] {
    std::vector<AlexNetWeights> plain =
        options.weights.empty() ? random_alexnet_weights(options.initialization, options.seed)
                                : read_alexnet_weights(options.weights, alexnet_layers.size());
    plain[0].weight = for_gray_images(plain[0].weight);
    for (std::size_t index = 0; index < plain.size(); ++index) {
      state_->weights.push_back(packed(plain[index], alexnet_layers[index], state_->compute));
    }
  });
}

AlexNet::AlexNet(AlexNet&&) noexcept = default;
AlexNet& AlexNet::operator=(AlexNet&&) noexcept = default;
AlexNet::~AlexNet() = default;

std::vector<RecordedLayer> AlexNet::layers() {
  std::vector<RecordedLayer> recorded;
  std::int64_t side = input_side;
  for (std::size_t index = 0; index < alexnet_layers.size(); ++index) {
    const AlexNetLayer& layer = alexnet_layers[index];
    side = (side + 2 * layer.padding - layer.kernel) / layer.stride + 1;
    if (index > 0) {
      recorded.push_back({fmt::format("conv{}", index + 1), static_cast<std::size_t>(layer.outputs),
                          static_cast<std::size_t>(side)});
    }
    if (layer.pooled) side = (side - 3) / 2 + 1;
  }
  return recorded;
}

std::size_t AlexNet::units() {
  std::size_t count = 0;
  for (const RecordedLayer& layer : layers()) count += layer.units();
  return count;
}

void AlexNet::respond(const arma::fmat& images, arma::fmat& responses) const {
  if (images.n_rows != image_side * image_side) {
    throw InputError({.cause = fmt::format("AlexNet takes images of {0} x {0} pixels, not of {1}",
                                           image_side, images.n_rows)});
  }
  responses.set_size(units(), images.n_cols);
  const Compute& compute = state_->compute;
  const auto count = static_cast<std::int64_t>(images.n_cols);
  // Every shard has one size, since another could pick a kernel that rounds differently. A unit
  // that sees only background would then seem to respond to an image's place in the batch.
  const std::int64_t padded_count = (count + shard_images - 1) / shard_images * shard_images;
  for_each_shard(split(padded_count, shard_images, compute), compute, [&](const Shard& padded) {
    const Shard real = {padded.index, padded.first, std::min(padded.count, count - padded.first)};
    Tensor input = real.of(view_of(images));
    if (real.count < padded.count) {
      input = at::constant_pad_nd(input, {0, 0, 0, padded.count - real.count});
    }
    run_layers(state_->weights,
               in_working_form(input.view({-1, 1, input_side, input_side}), compute),
               real.of(view_of(responses)));
  });
}

}  // namespace numerus::nets
