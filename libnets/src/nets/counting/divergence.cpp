#include "nets/counting/divergence.hpp"

#include <numeric>

#include "nets/operators.hpp"

namespace numerus::nets {

namespace {

// Each product packs its right side again, so smaller shards would lose more than threads gain.
constexpr std::int64_t examples_in_shard = 64;
constexpr std::int64_t weights_in_shard = 100000;

Machine zeroed(const Machine& machine) {
  return {at::zeros_like(machine.weights), at::zeros_like(machine.hidden_bias),
          at::zeros_like(machine.visible_bias)};
}

}  // namespace

NamedTensors Machine::named(const std::string& prefix) const {
  return {{prefix + "weights", weights},
          {prefix + "hidden_bias", hidden_bias},
          {prefix + "visible_bias", visible_bias}};
}

Tensor probabilities_given(const Tensor& states, const Tensor& weights, const Tensor& bias) {
  Tensor sums = at::empty({states.size(0), weights.size(1)}, bias.options());
  multiply(sums, states, weights);
  apply_logistic(sums, bias);
  return sums;
}

Divergence::Divergence(Machine machine, const RbmOptions& options, const Compute& compute)
    : machine_(std::move(machine)),
      velocities_(zeroed(machine_)),
      options_(options),
      compute_(compute),
      rounded_weights_(machine_.weights.to(product_type(compute))),
      slopes_(zeroed(machine_)) {
  const auto batch = static_cast<std::int64_t>(options.batch);
  const std::int64_t hidden = machine_.weights.size(0);
  const std::int64_t visible = machine_.weights.size(1);
  visible_ = rounded_weights_.new_empty({2 * batch, visible});
  hidden_ = rounded_weights_.new_empty({2 * batch, hidden});
  states_ = rounded_weights_.new_empty({batch, hidden});
  visible_sums_ = machine_.weights.new_empty({batch, visible});
  hidden_sums_ = machine_.weights.new_empty({batch, hidden});
  ones_ = rounded_weights_.new_ones({1, 2 * batch});
  signs_ = ones_.clone();
  signs_.narrow(1, batch, batch).neg_();
}

void Divergence::reload() { rounded_weights_.copy_(machine_.weights); }

double Divergence::step(const Tensor& data, const Tensor& examples, const Tensor& draws,
                        double momentum) {
  const std::int64_t count = examples.size(0);
  const std::vector<Shard> shards = split(count, examples_in_shard, compute_);
  std::vector<double> errors(shards.size());
  for_each_shard(shards, compute_, [&](const Shard& shard) {
    Tensor rows = shard.of(visible_);
    at::index_select_out(rows, data, 0, shard.of(examples));
    errors[shard.index] = reconstruct(shard, draws);
  });
  update(count, momentum);
  return std::accumulate(errors.begin(), errors.end(), 0.0) / (count * data.size(1));
}

double Divergence::reconstruct(const Shard& shard, const Tensor& draws) {
  const Shard second = {.first = draws.size(0) + shard.first, .count = shard.count};
  const Tensor hidden_sums = shard.of(hidden_sums_);
  const Tensor visible_sums = shard.of(visible_sums_);
  const Tensor upward = rounded_weights_.t();

  multiply(hidden_sums, shard.of(visible_), upward);
  apply_logistic(hidden_sums, machine_.hidden_bias, shard.of(hidden_));
  sample(shard.of(states_), hidden_sums, shard.of(draws));

  multiply(visible_sums, shard.of(states_), rounded_weights_);
  apply_logistic(visible_sums, machine_.visible_bias, second.of(visible_));

  multiply(hidden_sums, second.of(visible_), upward);
  apply_logistic(hidden_sums, machine_.hidden_bias, second.of(hidden_), -1);
  return squared_distance(visible_sums, shard.of(visible_));
}

void Divergence::update(std::int64_t count, double momentum) {
  const Tensor visible = visible_.narrow(0, 0, 2 * count);
  const Tensor hidden = hidden_.narrow(0, 0, 2 * count);
  const vectors::Momentum of_bias = {.keep = static_cast<float>(momentum),
                                     .gain = static_cast<float>(options_.learning_rate / count)};
  vectors::Momentum of_weights = of_bias;
  of_weights.decay = static_cast<float>(options_.learning_rate * options_.weight_cost);
  const bool is_rounded = !rounded_weights_.is_same(machine_.weights);

  const std::vector<Shard> shards =
      split(hidden.size(1), 1 + weights_in_shard / visible.size(1), compute_);
  for_each_shard(shards, compute_, [&](const Shard& shard) {
    multiply(shard.of(slopes_.weights), shard.of(hidden.t()), visible);
    ascend(shard.of(machine_.weights), shard.of(velocities_.weights), shard.of(slopes_.weights),
           of_weights, is_rounded ? shard.of(rounded_weights_) : Tensor());
    if (shard.index == 0) {
      const Tensor signs = signs_.narrow(1, signs_.size(1) / 2 - count, 2 * count);
      multiply(slopes_.visible_bias.unsqueeze(0), signs, visible);
      ascend(machine_.visible_bias, velocities_.visible_bias, slopes_.visible_bias, of_bias);
    }
    if (shard.index + 1 == shards.size()) {
      multiply(slopes_.hidden_bias.unsqueeze(0), ones_.narrow(1, 0, 2 * count), hidden);
      ascend(machine_.hidden_bias, velocities_.hidden_bias, slopes_.hidden_bias, of_bias);
    }
  });
}

}  // namespace numerus::nets
