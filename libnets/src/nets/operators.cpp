#include "nets/operators.hpp"

#include <torch/csrc/autograd/custom_function.h>

#include "nets/kernels/convolution.hpp"
#include "nets/kernels/product.hpp"

namespace numerus::nets {

namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

float* floats(const Tensor& tensor) { return host_values<float>(tensor); }

vectors::Values values_of(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  return {host_values(tensor), tensor.scalar_type() == at::kBFloat16};
}

MatrixView matrix_of(const Tensor& tensor) {
  return {host_values(tensor), tensor.size(0),   tensor.size(1),
          tensor.stride(0),    tensor.stride(1), tensor.scalar_type() == at::kBFloat16};
}

/// The matrix itself, if it lies in rows or in columns.
Tensor in_rows_or_columns(const Tensor& matrix) {
  const auto lies_along = [&](int inner) {
    return matrix.size(inner) > 1 && matrix.stride(inner) == 1 && matrix.size(1 - inner) > 1 &&
           matrix.stride(1 - inner) >= matrix.size(inner);
  };
  if (lies_along(0) || lies_along(1)) return matrix;
  // The strides of a single row or column are arbitrary, and would mislead oneDNN.
  return at::empty(matrix.sizes(), matrix.options()).copy_(matrix);
}

struct Linear : torch::autograd::Function<Linear> {
  static Tensor forward(AutogradContext* context, const Tensor& inputs, const Tensor& weights,
                        const Tensor& bias) {
    context->save_for_backward({inputs, weights});
    // The outputs lie as the inputs do, so that neither they nor the weights are transposed.
    const Tensor outputs = inputs.stride(1) == 1
                               ? at::empty({inputs.size(0), weights.size(0)}, at::kFloat)
                               : at::empty({weights.size(0), inputs.size(0)}, at::kFloat).t();
    multiply(outputs, inputs, weights.t());
    return outputs + bias;
  }

  static variable_list backward(AutogradContext* context, const variable_list& slopes) {
    const variable_list saved = context->get_saved_variables();
    const Tensor of_inputs = at::empty_like(saved[0]);
    const Tensor of_weights = at::empty_like(saved[1]);
    multiply(of_inputs, slopes[0], saved[1]);
    multiply(of_weights, slopes[0].t(), saved[0]);
    return {of_inputs, of_weights, slopes[0].sum(0)};
  }
};

Tensor images_innermost(const Tensor& maps) { return maps.permute({1, 2, 3, 0}).contiguous(); }
Tensor images_first(const Tensor& maps) { return maps.permute({3, 0, 1, 2}); }

PooledConvolution convolution_of(const Tensor& maps, const Tensor& weights, const Tensor& corners) {
  return {.shape = {.channels = maps.size(0),
                    .height = maps.size(1),
                    .width = maps.size(2),
                    .images = maps.size(3),
                    .filters = weights.size(0),
                    .kernel = weights.size(2)},
          .inputs = floats(maps),
          .weights = floats(weights),
          .corners = host_values<std::uint8_t>(corners)};
}

/// Takes and gives maps with the images innermost.
struct ConvolveAndPool : torch::autograd::Function<ConvolveAndPool> {
  static Tensor forward(AutogradContext* context, const Tensor& maps, const Tensor& weights,
                        const Tensor& bias) {
    Tensor outputs =
        at::empty({weights.size(0), maps.size(1) / 2, maps.size(2) / 2, maps.size(3)}, at::kFloat);
    const Tensor corners = at::empty(outputs.sizes(), at::kByte);
    convolution_of(maps, weights, corners).forward(floats(bias), floats(outputs));
    context->save_for_backward({maps, weights, corners});
    return outputs;
  }

  static variable_list backward(AutogradContext* context, const variable_list& slopes) {
    const variable_list saved = context->get_saved_variables();
    const Tensor of_maps = saved[0].requires_grad() ? at::zeros_like(saved[0]) : Tensor();
    const Tensor of_weights = at::zeros_like(saved[1]);
    const Tensor of_bias = at::zeros({saved[1].size(0)}, at::kFloat);
    convolution_of(saved[0], saved[1], saved[2])
        .backward(floats(slopes[0].contiguous()), of_maps.defined() ? floats(of_maps) : nullptr,
                  floats(of_weights), floats(of_bias));
    return {of_maps, of_weights, of_bias};
  }
};

}  // namespace

void multiply(const Tensor& product, const Tensor& left, const Tensor& right) {
  if (!product.is_cpu()) {
    product.copy_(at::mm(left.detach(), right.detach()));
    return;
  }
  const Tensor first = in_rows_or_columns(left);
  const Tensor second = in_rows_or_columns(right);
  const Tensor result = in_rows_or_columns(product);
  multiply_views(matrix_of(result), matrix_of(first), matrix_of(second));
  if (!result.is_same(product)) product.copy_(result);
}

Tensor linear(const Tensor& inputs, const Tensor& weights, const Tensor& bias) {
  if (!inputs.is_cpu()) return at::linear(inputs, weights, bias);
  return Linear::apply(inputs, weights, bias);
}

Tensor convolve_and_pool(const Tensor& inputs, const Tensor& weights, const Tensor& bias) {
  if (!inputs.is_cpu()) {
    const std::vector<std::int64_t> padding(2, weights.size(2) / 2);
    return at::max_pool2d(at::conv2d(inputs, weights, bias, {1, 1}, padding), 2).relu();
  }
  return images_first(
      ConvolveAndPool::apply(images_innermost(inputs), weights.contiguous(), bias.contiguous()));
}

void apply_logistic(const Tensor& sums, const Tensor& bias, const Tensor& copy, float sign) {
  if (sums.is_cpu()) {
    vectors::logistic(floats(sums), floats(bias), sums.size(0), sums.size(1), values_of(copy),
                      sign);
    return;
  }
  sums.add_(bias).sigmoid_();
  if (copy.defined()) copy.copy_(sums * sign);
}

Tensor rounded(const Tensor& values, at::ScalarType type) {
  if (!values.is_cpu() || type == at::kFloat) return values.to(type);
  Tensor copy = at::empty(values.sizes(), type);
  vectors::convert(values_of(copy), floats(values), values.numel());
  return copy;
}

void fill_uniform(const Tensor& draws, RandomStream random) {
  vectors::fill_uniform(floats(draws), draws.numel(), random.bits());
}

void sample(const Tensor& states, const Tensor& probabilities, const Tensor& draws) {
  if (states.is_cpu()) {
    vectors::sample(values_of(states), floats(probabilities), floats(draws), draws.numel());
    return;
  }
  states.copy_(draws.to(states.device()) < probabilities);
}

double squared_distance(const Tensor& first, const Tensor& second) {
  if (!first.is_cpu()) return (first - second).square_().sum().item<double>();
  return vectors::squared_distance(floats(first), values_of(second), first.numel());
}

void ascend(const Tensor& weights, const Tensor& velocities, const Tensor& slopes,
            const vectors::Momentum& momentum, const Tensor& copy) {
  if (weights.is_cpu()) {
    vectors::ascend(floats(weights), floats(velocities), floats(slopes), weights.numel(), momentum,
                    values_of(copy));
    return;
  }
  velocities.mul_(momentum.keep).add_(slopes, momentum.gain).sub_(weights, momentum.decay);
  weights.add_(velocities);
  if (copy.defined()) copy.copy_(weights);
}

}  // namespace numerus::nets
