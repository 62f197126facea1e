#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <cmath>

#include "nets/alexnet/layers.hpp"
#include "nets/line/model.hpp"
#include "nets/loop.hpp"
#include "nets/tensor_file.hpp"
#include "numerus/core/error.hpp"
#include "numerus/nets/line.hpp"

namespace numerus::nets {
namespace {

class LineLearner : public Learner {
 public:
  LineLearner(const LineModel& model, const Lessons& lessons)
      : model_(model),
        lessons_(lessons),
        optimizer_(Optimizer::adam(model.trainable(), lessons.learning_rate)) {
    on_one_thread([&] {
      for (const auto& [name, parameter] : model.trainable()) {
        means_["epoch_mean." + name] = parameter.detach().clone();
      }
    });
  }

  [[nodiscard]] std::string identity() const override {
    const LineOptions& options = model_.options();
    std::string text = fmt::format(
        "line {} {} {} {} {} {} {} {} {} {} {}", options.side, options.width, options.dimensions,
        static_cast<int>(options.input), options.seed, static_cast<int>(model_.compute().device),
        static_cast<int>(model_.compute().precision), lessons_.steps_per_epoch,
        lessons_.learning_rate, fingerprint(view_of(lessons_.validation.images)),
        lessons_.identity);
    for (const auto& [name, parameter] : model_.parameters()) {
      if (!parameter.requires_grad()) text += fingerprint(parameter);
    }
    return text;
  }

  [[nodiscard]] std::size_t steps_per_epoch() const override { return lessons_.steps_per_epoch; }
  [[nodiscard]] NamedTensors state() const override {
    NamedTensors state = optimizer_.state();
    state.insert(means_.begin(), means_.end());
    return state;
  }

  double step(std::size_t epoch, std::size_t step) override {
    const EpisodeGradients found =
        model_.gradients(lessons_.episode(epoch * lessons_.steps_per_epoch + step));
    optimizer_.step(found.shards, model_.compute());
    const std::size_t spacing = (lessons_.steps_per_epoch + 19) / 20;
    if ((lessons_.steps_per_epoch - 1 - step) % spacing == 0) add_to_means(step / spacing);
    return found.loss;
  }

  Validation end_epoch() override {
    const Episode& episode = lessons_.validation;
    const Tensor embeddings = model_.embed(episode.images);
    const at::NoGradGuard no_graph;
    const Tensor answers = model_.classify(embeddings.to(device_of(model_.compute())), episode);
    const Tensor actions = model_.on_device(episode.actions);
    return {at::nll_loss(answers, actions).item<double>(),
            answers.argmax(1).eq(actions).to(at::kDouble).mean().item<double>()};
  }

  void adopt_means() const {
    on_one_thread([&] {
      for (const auto& [name, parameter] : model_.trainable()) {
        parameter.detach().copy_(means_.at("epoch_mean." + name));
      }
    });
  }

 private:
  // With no earlier sample this forgets the last epoch's mean.
  void add_to_means(std::size_t earlier_samples) const {
    const double share = 1 / static_cast<double>(earlier_samples + 1);
    for (const auto& [name, parameter] : model_.trainable()) {
      means_.at("epoch_mean." + name).mul_(1 - share).add_(parameter.detach(), share);
    }
  }

  const LineModel& model_;
  const Lessons& lessons_;
  Optimizer optimizer_;
  NamedTensors means_;
};

// Multiplying a square image by this on both sides blurs it.
Tensor blurring_matrix(std::int64_t side, double sd) {
  const Tensor places = at::arange(side, at::kFloat);
  return (-0.5 * ((places.unsqueeze(1) - places) / sd).square()).softmax(1);
}

Tensor ascend(const LineModel& model, const Tensor& direction, const AscentOptions& options) {
  const auto side = static_cast<std::int64_t>(model.options().side);
  RandomStream random(model.options().seed, "line ascent");
  // Faint noise: on pure black every pool is a tie.
  Tensor image = 0.05 + uniform_tensor({side, side}, 0.05, random);
  const Tensor blur = options.blur_sd > 0 ? blurring_matrix(side, options.blur_sd) : Tensor();
  for (std::size_t step = 0; step < options.steps; ++step) {
    const Tensor pixels = image.detach().requires_grad_();
    const Tensor slope =
        gradients_of(model.encode(pixels), {{"pixels", pixels}}, direction).front();
    const Tensor size = slope.square().mean().sqrt().clamp_min(1e-20);
    image = (1 - options.decay) * image + options.rate * slope / size;
    if (blur.defined() && step % 4 == 3) image = blur.mm(image).mm(blur.t());
    image = image.clamp(0, 1);
  }
  return image;
}

}  // namespace

PretrainedFront read_pretrained_front(const std::filesystem::path& file) {
  PretrainedFront front;
  on_one_thread([&] {
    const std::vector<AlexNetWeights> layers = read_alexnet_weights(file, front.weights.size());
    for (std::size_t index = 0; index < layers.size(); ++index) {
      front.weights.at(index) = to_matrix(layers[index].weight.flatten(1));
      front.biases.at(index) = to_matrix(layers[index].bias.unsqueeze(1));
    }
  });
  return front;
}

struct LineNetwork::State {
  LineModel model;

  // A row of the tensor for each row of `embeddings`.
  [[nodiscard]] Tensor on_device(const arma::mat& embeddings) const {
    if (embeddings.n_cols != model.options().dimensions) {
      throw InputError({.cause = fmt::format("the network's embedding has {} dimensions, not {}",
                                             model.options().dimensions, embeddings.n_cols)});
    }
    const auto columns = arma::conv_to<arma::fmat>::from(embeddings.t());
    return view_of(columns).clone().to(device_of(model.compute()));
  }
};

LineNetwork::LineNetwork(const LineOptions& options, const Compute& compute)
    : state_(std::make_unique<State>(State{LineModel(options, resolved(compute))})) {}
LineNetwork::LineNetwork(LineNetwork&&) noexcept = default;
LineNetwork& LineNetwork::operator=(LineNetwork&&) noexcept = default;
LineNetwork::~LineNetwork() = default;

History LineNetwork::train(const Lessons& lessons, const TrainOptions& options) {
  if (!lessons.episode || lessons.steps_per_epoch == 0 || !(lessons.learning_rate > 0)) {
    throw InputError({.cause = "lessons need episodes, steps and a positive learning rate"});
  }
  LineModel model(state_->model.options(), state_->model.compute());
  model.check(lessons.validation);
  LineLearner learner(model, lessons);
  History history = run_training(learner, options);
  if (lessons.average_last_epoch) learner.adopt_means();
  state_->model = model;
  return history;
}

arma::mat LineNetwork::embed(const arma::fmat& images) const {
  return arma::conv_to<arma::mat>::from(to_matrix(state_->model.embed(images))).t();
}

arma::uvec LineNetwork::name_actions(const arma::mat& before, const arma::mat& after) const {
  if (before.n_rows != after.n_rows) {
    throw InputError({.cause = fmt::format("there are {} scenes before an action, but {} after",
                                           before.n_rows, after.n_rows)});
  }
  arma::fmat answers;
  on_one_thread([&] {
    const at::NoGradGuard no_graph;
    answers =
        to_matrix(state_->model.classify(state_->on_device(before), state_->on_device(after)));
  });
  return arma::index_max(answers, 0).t();
}

arma::fvec LineNetwork::maximize(const arma::vec& direction, const AscentOptions& options) const {
  arma::fmat image;
  on_one_thread(
      [&] { image = to_matrix(ascend(state_->model, state_->on_device(direction.t()), options)); });
  return arma::vectorise(image);
}

void LineNetwork::save(const std::filesystem::path& file) const {
  save_state(file, state_->model.parameters());
}

void LineNetwork::load(const std::filesystem::path& file) {
  load_state(file, state_->model.parameters());
}

}  // namespace numerus::nets
