#include "nets/line/sparse_convolution.hpp"

#include <algorithm>

#include <torch/csrc/autograd/custom_function.h>

#include "nets/operators.hpp"

namespace numerus::nets {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// For each tap of the kernel, the output that it feeds from each of `places`. Both count through
/// images x side x side, and an output beyond the edge is the one `past` them all.
Tensor tap_targets(const Tensor& places, std::int64_t side, std::int64_t kernel,
                   std::int64_t past) {
  Tensor targets = at::empty({kernel * kernel, places.size(0)}, at::kLong);
  auto* target = host_values<std::int64_t>(targets);
  const at::IntArrayRef from(host_values<std::int64_t>(places), places.size(0));
  for (std::int64_t down = kernel / 2; down >= -(kernel / 2); --down) {
    for (std::int64_t right = kernel / 2; right >= -(kernel / 2); --right) {
      for (const std::int64_t place : from) {
        const auto [least, most] = std::minmax({place / side % side + down, place % side + right});
        *target++ = least >= 0 && most < side ? place + down * side + right : past;
      }
    }
  }
  return targets;
}

/// Each image's copy of `background` (places x outputs), plus each tap's product with the
/// `differences` (lit places x inputs). `taps` is taps x inputs x outputs.
struct AddDifferences : torch::autograd::Function<AddDifferences> {
  static Tensor forward(AutogradContext* context, const Tensor& background, std::int64_t images,
                        const Tensor& differences, const Tensor& taps, const Tensor& targets) {
    context->save_for_backward({differences, taps, targets});
    context->saved_data["images"] = images;
    Tensor sums = at::empty({images * background.size(0) + 1, background.size(1)}, at::kFloat);
    sums[-1].zero_();
    sums.slice(0, 0, -1).view({images, -1}).copy_(background.flatten());
    const Tensor product = at::empty({differences.size(0), taps.size(2)}, at::kFloat);
    for (std::int64_t tap = 0; tap < taps.size(0); ++tap) {
      multiply(product, differences, taps[tap]);
      sums.index_add_(0, targets[tap], product);
    }
    return sums.resize_({sums.size(0) - 1, sums.size(1)});
  }

  static variable_list backward(AutogradContext* context, const variable_list& slopes) {
    const variable_list saved = context->get_saved_variables();
    const Tensor &differences = saved[0], &taps = saved[1], &targets = saved[2];
    const Tensor padded = at::empty({slopes[0].size(0) + 1, taps.size(2)}, taps.options());
    padded.slice(0, 0, -1).copy_(slopes[0]);
    padded[-1].zero_();
    const Tensor of_taps = at::empty(taps.sizes(), at::kFloat);
    const Tensor of_differences = at::zeros(differences.sizes(), at::kFloat);
    const Tensor product = at::empty_like(of_differences);
    const Tensor turned = differences.t().contiguous();
    for (std::int64_t tap = 0; tap < taps.size(0); ++tap) {
      const Tensor reached = padded.index_select(0, targets[tap]);
      multiply(of_taps[tap], turned, reached);
      multiply(product, reached, taps[tap].t());
      of_differences.add_(product);
    }
    const std::int64_t images = context->saved_data["images"].toInt();
    return {slopes[0].reshape({images, -1, taps.size(2)}).sum(0), {}, of_differences, of_taps, {}};
  }
};

}  // namespace

Tensor convolve_differences(const Tensor& maps, const Tensor& lit, const Tensor& weight,
                            const Tensor& bias, at::ScalarType type) {
  const std::int64_t images = maps.size(0);
  const std::int64_t side = maps.size(2);
  const std::int64_t kernel = weight.size(1);
  const auto by_place = [](const Tensor& some) { return some.permute({0, 2, 3, 1}).flatten(0, 2); };

  // oneDNN writes code for each size of product, so sizes are rounded up. Place 0 adds nothing.
  Tensor places = lit.flatten().nonzero().flatten();
  places = at::constant_pad_nd(places, {0, 64 - places.size(0) % 64});
  const Tensor first = at::arange(side * side, at::kLong);
  const std::vector<Tensor> rows = by_place(maps)
                                       .index_select(0, at::cat({first, places}))
                                       .to(at::kFloat)
                                       .split_with_sizes({first.size(0), places.size(0)});
  const Tensor differences = rows[1] - rows[0].index_select(0, places % first.size(0));

  const Tensor rounded = weight.to(type);
  const Tensor background =
      at::conv2d(rows[0].to(type).view({1, side, side, -1}).permute({0, 3, 1, 2}),
                 rounded.permute({0, 3, 1, 2}), bias.to(type), 1, kernel / 2);
  const Tensor sums =
      AddDifferences::apply(by_place(background).to(at::kFloat), images, differences.to(type),
                            rounded.flatten(1, 2).permute({1, 2, 0}).contiguous(),
                            tap_targets(places, side, kernel, images * side * side));
  return sums.view({images, side, side, -1}).permute({0, 3, 1, 2});
}

}  // namespace numerus::nets
