#include "numerus/nets/rbm.hpp"

#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "nets/counting/arrays.hpp"
#include "nets/counting/divergence.hpp"
#include "nets/loop.hpp"
#include "nets/operators.hpp"
#include "nets/tensor_file.hpp"
#include "numerus/core/error.hpp"

namespace numerus::nets {

namespace {

constexpr std::int64_t rbm_shard = 128;

Machine first_machine(std::int64_t visible, std::int64_t hidden, const RbmOptions& options,
                      const Compute& compute) {
  RandomStream random(options.seed, "rbm weights", visible);
  const Tensor weights =
      normal_tensor({hidden, visible}, options.weight_sd, random).to(device_of(compute));
  return {weights, weights.new_zeros({hidden}), weights.new_zeros({visible})};
}

class RbmLearner : public Learner {
 public:
  RbmLearner(const Machine& machine, const RbmOptions& options, const Compute& compute,
             const arma::fmat& training, const arma::fmat& validation)
      : machine_(machine),
        options_(options),
        compute_(compute),
        data_(rounded(view_of(training), product_type(compute)).to(device_of(compute))),
        validation_(rounded(view_of(validation), product_type(compute)).to(device_of(compute))),
        draws_(at::empty({static_cast<std::int64_t>(options.batch), machine.weights.size(0)},
                         at::kFloat)),
        divergence_(machine, options, compute) {}

  [[nodiscard]] std::string identity() const override {
    return fmt::format("rbm {} {} {} {} {} {} {} {} {} {}", options_.batch, options_.learning_rate,
                       options_.weight_cost, options_.first_momentum, options_.first_epochs,
                       options_.momentum, options_.weight_sd, options_.seed, fingerprint(data_),
                       fingerprint(validation_));
  }

  [[nodiscard]] std::size_t steps_per_epoch() const override {
    return (data_.size(0) + options_.batch - 1) / options_.batch;
  }

  [[nodiscard]] NamedTensors state() const override {
    NamedTensors state = machine_.named();
    state.merge(divergence_.velocities().named("velocity."));
    return state;
  }

  void begin_epoch(std::size_t epoch) override {
    order_ = epoch_order(data_.size(0), options_.seed, epoch).to(data_.device());
    divergence_.reload();
  }

  double step(std::size_t epoch, std::size_t step) override {
    const Tensor batch = batch_of(order_, options_.batch, step);
    const Tensor draws = draws_.narrow(0, 0, batch.size(0));
    fill_uniform(draws,
                 RandomStream(options_.seed, "rbm states", epoch * steps_per_epoch() + step));
    return divergence_.step(
        data_, batch, draws,
        epoch < options_.first_epochs ? options_.first_momentum : options_.momentum);
  }

  /// Reconstructs from probabilities, not samples, so this curve lies below the training one.
  Validation end_epoch() override {
    const Tensor weights = machine_.weights.to(product_type(compute_));
    const std::vector<Shard> shards = split(validation_.size(0), rbm_shard, compute_);
    std::vector<double> errors(shards.size());
    for_each_shard(shards, compute_, [&](const Shard& shard) {
      const Tensor visible = shard.of(validation_);
      const Tensor hidden = probabilities_given(visible, weights.t(), machine_.hidden_bias);
      errors[shard.index] =
          squared_distance(probabilities_given(rounded(hidden, weights.scalar_type()), weights,
                                               machine_.visible_bias),
                           visible);
    });
    return {.loss = std::accumulate(errors.begin(), errors.end(), 0.0) / validation_.numel(),
            .accuracy = std::numeric_limits<double>::quiet_NaN()};
  }

 private:
  Machine machine_;
  RbmOptions options_;
  Compute compute_;
  Tensor data_;
  Tensor validation_;
  Tensor draws_;
  Tensor order_;
  Divergence divergence_;
};

void check_probabilities(const arma::fmat& inputs, std::size_t units, std::string_view name) {
  check_inputs(inputs, units, name);
  if (inputs.is_empty()) throw InputError({.cause = fmt::format("there are no {}", name)});
  if (inputs.min() < 0 || inputs.max() > 1) {
    throw InputError(
        {.cause = fmt::format("the {} run from {} to {}", name, inputs.min(), inputs.max()),
         .remedy = "Scale them to lie from 0 to 1."});
  }
}

}  // namespace

struct Rbm::State {
  RbmOptions options;
  Compute compute;
  Machine machine;
};

Rbm::Rbm(std::size_t visible_units, std::size_t hidden_units, const RbmOptions& options,
         const Compute& compute)
    : state_(std::make_unique<State>(State{options, resolved(compute)})) {
  check_option(visible_units, 1, 65536, "the number of visible units");
  check_option(hidden_units, 1, 16384, "the number of hidden units");
  check_option(options.batch, 1, 4096, "the batch size");
  check_option(options.learning_rate, 0, 10, "the learning rate");
  check_option(options.weight_cost, 0, 1, "the weight cost");
  check_option(options.first_momentum, 0, 1, "the first momentum");
  check_option(options.momentum, 0, 1, "the momentum");
  check_option(options.weight_sd, 0, 10, "the first weights' SD");
  on_one_thread([&] {
    state_->machine = first_machine(visible_units, hidden_units, options, state_->compute);
  });
}

Rbm::Rbm(Rbm&&) noexcept = default;
Rbm& Rbm::operator=(Rbm&&) noexcept = default;
Rbm::~Rbm() = default;

History Rbm::train(const arma::fmat& training, const arma::fmat& validation,
                   const TrainOptions& options) {
  const std::int64_t hidden = state_->machine.weights.size(0);
  const std::int64_t visible = state_->machine.weights.size(1);
  check_probabilities(training, visible, "training inputs");
  check_probabilities(validation, visible, "validation inputs");
  History history;
  on_one_thread([&] {
    const Machine machine = first_machine(visible, hidden, state_->options, state_->compute);
    RbmLearner learner(machine, state_->options, state_->compute, training, validation);
    history = run_training(learner, options);
    state_->machine = machine;
  });
  return history;
}

/// Machines from the bottom up, ready to pass a shard through all of them while it is in cache.
struct Rbm::Stack {
  Stack(const Rbm* first, std::size_t depth) : compute(first->state_->compute) {
    on_one_thread([&] {
      for (const Rbm* layer = first; layer < first + depth; ++layer) {
        const Machine& machine = layer->state_->machine;
        if (layer != first && machine.weights.size(1) != rows()) {
          throw InputError({.cause = fmt::format("a layer of {} units lies under one that takes {}",
                                                 rows(), machine.weights.size(1))});
        }
        upward.push_back(
            rounded(machine.weights, product_type(compute)).to(device_of(compute)).t());
        biases.push_back(machine.hidden_bias.to(device_of(compute)));
      }
    });
  }

  [[nodiscard]] std::int64_t width() const { return upward.front().size(0); }
  [[nodiscard]] std::int64_t rows() const { return upward.back().size(1); }

  Tensor operator()(Tensor values) const {
    for (std::size_t layer = 0; layer < upward.size(); ++layer) {
      values =
          probabilities_given(rounded(values, product_type(compute)), upward[layer], biases[layer]);
    }
    return values;
  }

  [[nodiscard]] arma::fmat features(const arma::fmat& inputs) const {
    return map_columns(inputs, width(), rows(), rbm_shard, compute, *this);
  }

  Compute compute;
  std::vector<Tensor> upward;
  std::vector<Tensor> biases;
};

arma::fmat Rbm::features(const arma::fmat& inputs) const { return Stack(this, 1).features(inputs); }

void Rbm::save(const std::filesystem::path& file) const {
  save_state(file, state_->machine.named());
}

void Rbm::load(const std::filesystem::path& file) { load_state(file, state_->machine.named()); }

arma::fmat Dbn::features(const arma::fmat& inputs) const { return features(inputs, layers.size()); }

arma::fmat Dbn::features(const arma::fmat& inputs, std::size_t depth) const {
  check_option(depth, 1, layers.size(), "the depth");
  return Rbm::Stack(layers.data(), depth).features(inputs);
}

arma::uvec Dbn::classify(const Readout& readout, const arma::fmat& inputs) const {
  check_option(layers.size(), 1, 1000, "the depth");
  const Rbm::Stack stack(layers.data(), layers.size());
  return classify_columns(readout, inputs, stack.width(), rbm_shard, stack.compute, stack);
}

History Dbn::grow(Rbm top, const arma::fmat& training, const arma::fmat& validation,
                  const TrainOptions& options) {
  History history = layers.empty() ? top.train(training, validation, options)
                                   : top.train(features(training), features(validation), options);
  layers.push_back(std::move(top));
  return history;
}

}  // namespace numerus::nets
