#include "nets/counting/arrays.hpp"

#include <numeric>

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include "nets/kernels/vectors.hpp"
#include "nets/operators.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/memory.hpp"
#include "numerus/tables/memory.hpp"

namespace numerus::nets {

void check_inputs(const arma::fmat& inputs, std::size_t rows, std::string_view name) {
  if (inputs.n_rows != rows) {
    throw InputError({.cause = fmt::format("the {} have {} values each, and the model takes {}",
                                           name, inputs.n_rows, rows),
                      .remedy = "Give each example a column."});
  }
  if (!vectors::all_finite(inputs.memptr(), inputs.n_elem)) {
    const arma::uword first = arma::find_nonfinite(inputs).eval()(0);
    throw InputError(
        {.place = fmt::format("example {}", first / rows + 1),
         .cause = fmt::format("the {} hold a value that is not a finite number", name)});
  }
}

void check_labels(const arma::uvec& labels, std::size_t examples, std::size_t classes) {
  if (labels.n_elem != examples || examples == 0) {
    throw InputError(
        {.cause = fmt::format("there are {} labels for {} examples", labels.n_elem, examples),
         .remedy = "Give at least one example, and a label for each."});
  }
  if (labels.max() >= classes) {
    throw InputError(
        {.cause = fmt::format("the label {} is past the last of {} classes", labels.max(), classes),
         .remedy = "Count labels from 0."});
  }
}

void check_option(double value, double least, double most, std::string_view name) {
  if (value >= least && value <= most) return;
  throw InputError(
      {.cause = fmt::format("{} is {}, and must be from {} to {}", name, value, least, most)});
}

Tensor label_tensor(const arma::uvec& labels) {
  return at::tensor(std::vector<std::int64_t>(labels.begin(), labels.end()), at::kLong);
}

Tensor epoch_order(std::int64_t count, std::uint64_t seed, std::size_t epoch) {
  std::vector<std::int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  RandomStream(seed, "epoch order", epoch).shuffle(order);
  return at::tensor(order, at::kLong);
}

Tensor batch_of(const Tensor& order, std::size_t batch, std::size_t step) {
  return order.slice(0, step * batch, (step + 1) * batch);
}

arma::fmat map_columns(const arma::fmat& inputs, std::size_t width, std::size_t rows,
                       std::int64_t most, const Compute& compute,
                       const std::function<Tensor(const Tensor&)>& model) {
  if (inputs.n_rows != width) check_inputs(inputs, width, "inputs");
  require_memory(sizeof(float) * rows * inputs.n_cols,
                 fmt::format("the responses of {} units to {} examples", rows, inputs.n_cols));
  arma::fmat outputs(rows, inputs.n_cols, arma::fill::none);
  tables::prefer_huge_pages(outputs.memptr(), outputs.n_elem * sizeof(float));
  const Tensor from = view_of(inputs);
  const Tensor to = view_of(outputs);
  for_each_shard(split(from.size(0), most, compute), compute, [&](const Shard& shard) {
    // Checked a shard at a time, the inputs come from memory only once.
    if (!vectors::all_finite(inputs.colptr(shard.first), shard.count * width)) {
      check_inputs(inputs, width, "inputs");
    }
    const at::NoGradGuard no_gradients;
    shard.of(to).copy_(model(shard.of(from).to(device_of(compute))));
  });
  return outputs;
}

arma::uvec classify_columns(const Readout& readout, const arma::fmat& inputs, std::size_t width,
                            std::int64_t most, const Compute& compute,
                            const std::function<Tensor(const Tensor&)>& model) {
  if (readout.weights.is_empty() || readout.bias.n_elem != readout.weights.n_rows) {
    throw InputError({.cause = "a readout needs weights, and a bias for each of their rows"});
  }
  const Tensor weights = view_of(readout.weights).to(device_of(compute)).t();
  const Tensor bias = view_of(readout.bias).to(device_of(compute)).squeeze(0);
  const arma::fmat scores =
      map_columns(inputs, width, bias.size(0), most, compute, [&](const Tensor& some) {
        const Tensor features = model(some);
        if (features.size(1) != weights.size(1)) {
          throw InputError(
              {.cause = fmt::format("the readout takes {} features, and the model gives {}",
                                    weights.size(1), features.size(1))});
        }
        return linear(features, weights, bias);
      });
  return arma::index_max(scores, 0).t();
}

}  // namespace numerus::nets
