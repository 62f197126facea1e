#include "numerus/nets/hcnn.hpp"

#include <numeric>

#include <fmt/format.h>

#include "nets/counting/arrays.hpp"
#include "nets/counting/hcnn_model.hpp"
#include "nets/loop.hpp"
#include "nets/operators.hpp"
#include "nets/optimizers.hpp"
#include "nets/tensor_file.hpp"
#include "numerus/core/error.hpp"

namespace numerus::nets {

namespace {

/// Two full vectors of images, whose maps fit a core's cache.
constexpr std::int64_t hcnn_shard = 32;

NamedTensors copy_on(const NamedTensors& weights, const Compute& compute) {
  NamedTensors copies;
  for (const auto& [name, tensor] : weights) {
    copies[name] = tensor.detach().to(device_of(compute), at::kFloat, false, /*copy=*/true);
  }
  return copies;
}

Tensor summed_cross_entropy(const Tensor& scores, const Tensor& labels) {
  return at::nll_loss(at::log_softmax(scores, 1), labels, {}, at::Reduction::Sum);
}

class HcnnLearner : public Learner {
 public:
  HcnnLearner(const HcnnOptions& options, const Compute& compute, const Examples& training,
              const Examples& validation)
      : options_(options),
        compute_(compute),
        validation_(validation),
        images_(view_of(training.inputs).to(device_of(compute))),
        labels_(label_tensor(training.labels).to(device_of(compute))),
        weights_(copy_on(first_hcnn_weights(options), compute)),
        best_weights_(copy_on(weights_, compute)),
        optimizer_(Optimizer::rmsprop(weights_, options.learning_rate, options.smoothing)) {
    for (const auto& [name, tensor] : weights_) tensor.requires_grad_();
  }

  [[nodiscard]] std::string identity() const override {
    return fmt::format("hcnn{} {} {} {} {} {} {} {} {} {}", options_.authors_code ? " code" : "",
                       options_.dropout, options_.batch, options_.learning_rate, options_.smoothing,
                       options_.seed, fingerprint(images_), fingerprint(labels_),
                       fingerprint(view_of(validation_.inputs)),
                       fingerprint(label_tensor(validation_.labels)));
  }

  [[nodiscard]] std::size_t steps_per_epoch() const override {
    return (images_.size(0) + options_.batch - 1) / options_.batch;
  }

  [[nodiscard]] NamedTensors state() const override {
    NamedTensors state = optimizer_.state();
    for (const auto& [name, tensor] : best_weights_) state["best." + name] = tensor;
    state["best.accuracy"] = best_accuracy_;
    return state;
  }

  void begin_epoch(std::size_t epoch) override {
    order_ = epoch_order(images_.size(0), options_.seed, options_.authors_code ? 0 : epoch)
                 .to(images_.device());
  }

  double step(std::size_t epoch, std::size_t step) override {
    const Tensor batch = batch_of(order_, options_.batch, step);
    const Tensor kept = dropout_factors(batch.size(0), epoch * steps_per_epoch() + step);
    const std::vector<Shard> shards = split(batch.size(0), hcnn_shard, compute_);
    std::vector<Gradients> gradients(shards.size());
    std::vector<double> losses(shards.size());
    for_each_shard(shards, compute_, [&](const Shard& shard) {
      const Tensor examples = shard.of(batch);
      const Tensor scores = hcnn_scores(
          weights_,
          hcnn_features(weights_, images_.index_select(0, examples), options_, shard.of(kept)));
      const Tensor loss = summed_cross_entropy(options_.authors_code ? scores.softmax(1) : scores,
                                               labels_.index_select(0, examples)) /
                          batch.size(0);
      losses[shard.index] = loss.item<double>();
      gradients[shard.index] = gradients_of(loss, weights_);
    });
    optimizer_.step(gradients, compute_);
    return std::accumulate(losses.begin(), losses.end(), 0.0);
  }

  Validation end_epoch() override {
    const arma::fmat scores =
        map_columns(validation_.inputs, images_.size(1), options_.classes, hcnn_shard, compute_,
                    [&](const Tensor& images) {
                      return hcnn_scores(weights_, hcnn_features(weights_, images, options_));
                    });
    const Tensor labels = label_tensor(validation_.labels);
    const Validation result = {
        .loss = summed_cross_entropy(view_of(scores), labels).item<double>() / scores.n_cols,
        .accuracy = view_of(scores).argmax(1).eq(labels).sum().item<double>() / scores.n_cols};
    if (options_.authors_code || result.accuracy > best_accuracy_.item<double>()) {
      best_accuracy_.fill_(result.accuracy);
      for (const auto& [name, tensor] : weights_) best_weights_[name].copy_(tensor.detach());
    }
    return result;
  }

  [[nodiscard]] const NamedTensors& best_weights() const { return best_weights_; }

 private:
  /// 0 for a dropped unit; the others make up for it.
  [[nodiscard]] Tensor dropout_factors(std::int64_t examples, std::size_t step) const {
    const Tensor draws =
        at::empty({examples, static_cast<std::int64_t>(options_.dense_units)}, at::kFloat);
    fill_uniform(draws, RandomStream(options_.seed, "dropout", step));
    return draws.ge_(options_.dropout).div_(1 - options_.dropout).to(images_.device());
  }

  HcnnOptions options_;
  Compute compute_;
  const Examples& validation_;
  Tensor images_;
  Tensor labels_;
  Tensor order_;
  NamedTensors weights_;
  NamedTensors best_weights_;
  Tensor best_accuracy_ = at::scalar_tensor(-1, at::kDouble);
  Optimizer optimizer_;
};

void check_hcnn_options(const HcnnOptions& options) {
  check_option(options.side, options.authors_code ? 8 : 4, 256, "the images' side");
  if (options.side % 4 != 0) {
    throw InputError({.cause = fmt::format("the images' side is {}, and must be a multiple of 4",
                                           options.side)});
  }
  check_option(options.dense_units, 1, 4096, "the number of dense units");
  check_option(options.classes, 2, 4096, "the number of classes");
  check_option(options.dropout, 0, 0.99, "dropout");
  check_option(options.batch, 1, 4096, "the batch size");
  check_option(options.learning_rate, 0, 10, "the learning rate");
  check_option(options.smoothing, 0, 1, "RMSProp's smoothing");
}

}  // namespace

struct Hcnn::State {
  HcnnOptions options;
  Compute compute;
  NamedTensors weights;
};

Hcnn::Hcnn(const HcnnOptions& options, const Compute& compute)
    : state_(std::make_unique<State>(State{options, resolved(compute)})) {
  check_hcnn_options(options);
  on_one_thread([&] { state_->weights = copy_on(first_hcnn_weights(options), state_->compute); });
}

Hcnn::Hcnn(Hcnn&&) noexcept = default;
Hcnn& Hcnn::operator=(Hcnn&&) noexcept = default;
Hcnn::~Hcnn() = default;

History Hcnn::train(const Examples& training, const Examples& validation,
                    const TrainOptions& options) {
  const HcnnOptions& model = state_->options;
  check_inputs(training.inputs, model.side * model.side, "training images");
  check_labels(training.labels, training.inputs.n_cols, model.classes);
  check_inputs(validation.inputs, model.side * model.side, "validation images");
  check_labels(validation.labels, validation.inputs.n_cols, model.classes);
  History history;
  on_one_thread([&] {
    HcnnLearner learner(model, state_->compute, training, validation);
    history = run_training(learner, options);
    state_->weights = learner.best_weights();
  });
  return history;
}

arma::fmat Hcnn::features(const arma::fmat& images) const {
  const HcnnOptions& model = state_->options;
  return map_columns(
      images, model.side * model.side, model.dense_units, hcnn_shard, state_->compute,
      [&](const Tensor& some) { return hcnn_features(state_->weights, some, model); });
}

Readout Hcnn::readout() const {
  return {to_matrix(state_->weights.at("softmax.weight").t()),
          to_matrix(state_->weights.at("softmax.bias")).t()};
}

void Hcnn::save(const std::filesystem::path& file) const { save_state(file, state_->weights); }
void Hcnn::load(const std::filesystem::path& file) { load_state(file, state_->weights); }

}  // namespace numerus::nets
