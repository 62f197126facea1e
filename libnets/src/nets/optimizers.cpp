#include "nets/optimizers.hpp"

#include <algorithm>
#include <cmath>

#include <torch/csrc/autograd/autograd.h>

namespace numerus::nets {

namespace {

constexpr double adam_momentum = 0.9;
constexpr double adam_smoothing = 0.999;

/// Rows of one parameter, few enough to stay in cache through the passes of an update.
struct Slice {
  std::size_t parameter;
  Shard rows;
};

/// Of the shards that have a part in the slice.
Tensor summed(const std::vector<Gradients>& shards, const Slice& slice, const Tensor& weights) {
  Tensor sum = at::zeros_like(weights);
  for (const Gradients& gradients : shards) {
    const Tensor& gradient = gradients.at(slice.parameter);
    if (gradient.defined()) sum.add_(slice.rows.of(gradient));
  }
  return sum;
}

}  // namespace

Gradients gradients_of(const Tensor& outputs, const NamedTensors& parameters,
                       const Tensor& slopes) {
  std::vector<Tensor> inputs;
  for (const auto& [name, parameter] : parameters) inputs.push_back(parameter);
  return torch::autograd::grad({outputs}, inputs, {slopes}, /*retain_graph=*/false,
                               /*create_graph=*/false, /*allow_unused=*/true);
}

Optimizer::Optimizer(Rule rule, const NamedTensors& parameters, double learning_rate,
                     double smoothing)
    : rule_(rule),
      learning_rate_(learning_rate),
      smoothing_(smoothing),
      parameters_(parameters),
      steps_(at::zeros({}, at::kLong)) {
  on_one_thread([&] {
    for (const auto& [name, parameter] : parameters) {
      if (rule == Rule::adam) means_.push_back(at::zeros_like(parameter.detach()));
      mean_squares_.push_back(at::full_like(parameter.detach(), rule == Rule::rmsprop ? 1 : 0));
    }
  });
}

Optimizer Optimizer::rmsprop(const NamedTensors& parameters, double learning_rate,
                             double smoothing) {
  return {Rule::rmsprop, parameters, learning_rate, smoothing};
}

Optimizer Optimizer::adam(const NamedTensors& parameters, double learning_rate) {
  return {Rule::adam, parameters, learning_rate, adam_smoothing};
}

void Optimizer::step(const std::vector<Gradients>& shards, const Compute& compute) {
  constexpr std::int64_t slice_values = 40000;
  std::vector<Tensor> weights;
  std::vector<Slice> slices;
  std::vector<Shard> tasks;
  for (const auto& [name, parameter] : parameters_) {
    const std::int64_t rows = parameter.size(0);
    const std::int64_t most = std::max<std::int64_t>(1, slice_values * rows / parameter.numel());
    for (const Shard& shard : split(rows, most, compute)) {
      tasks.push_back({.index = slices.size()});
      slices.push_back({weights.size(), shard});
    }
    weights.push_back(parameter.detach());
  }
  const auto steps = static_cast<double>(++*host_values<std::int64_t>(steps_));

  for_each_shard(tasks, compute, [&](const Shard& task) {
    const Slice& slice = slices[task.index];
    const Tensor values = slice.rows.of(weights[slice.parameter]);
    const Tensor gradient = summed(shards, slice, values);
    const Tensor squares = slice.rows.of(mean_squares_[slice.parameter]);
    squares.mul_(smoothing_).addcmul_(gradient, gradient, 1 - smoothing_);
    if (rule_ == Rule::rmsprop) {
      values.addcmul_(gradient, (squares + 1e-10).rsqrt_(), -learning_rate_);
      return;
    }
    const Tensor mean = slice.rows.of(means_[slice.parameter]);
    mean.mul_(adam_momentum).add_(gradient, 1 - adam_momentum);
    const double root = std::sqrt(1 - std::pow(smoothing_, steps));
    values.addcdiv_(mean, squares.sqrt().add_(1e-8 * root),
                    -learning_rate_ * root / (1 - std::pow(adam_momentum, steps)));
  });
}

NamedTensors Optimizer::state() const {
  NamedTensors state = parameters_;
  std::size_t index = 0;
  for (const auto& [name, parameter] : parameters_) {
    if (rule_ == Rule::adam) state["optimizer.mean." + name] = means_[index];
    state["optimizer.mean_square." + name] = mean_squares_[index++];
  }
  state["optimizer.steps"] = steps_;
  return state;
}

}  // namespace numerus::nets
