#include "nets/loop.hpp"

#include <chrono>
#include <cmath>

#include <fmt/format.h>

#include "nets/tensor_file.hpp"
#include "numerus/core/error.hpp"

namespace numerus::nets {

namespace {

/// How far training has come.
struct Position {
  History history;
  std::size_t step = 0;  ///< Those taken in the unfinished epoch.
  double loss_sum = 0;   ///< Over those.
};

class Checkpoint {
 public:
  Checkpoint(const Learner& learner, const TrainOptions& options)
      : learner_(learner), options_(options) {
    if (!options.checkpoint.empty()) identity_ = text_tensor(learner.identity());
  }

  /// Puts the learner where an earlier run left it.
  [[nodiscard]] Position resume() const {
    const std::filesystem::path& file = options_.checkpoint;
    if (file.empty() || !std::filesystem::exists(file)) return {};
    const NamedTensors stored = read_state(file);
    const auto identity = stored.find("training.identity");
    if (identity == stored.end() || !at::equal(identity->second, identity_)) {
      refuse("this is not a checkpoint of this model with these options, precision and data");
    }
    Position position = {
        .step = static_cast<std::size_t>(stored.at("training.step").item<double>()),
        .loss_sum = stored.at("training.loss_sum").item<double>()};
    const Tensor& curves = stored.at("training.history");
    for (std::int64_t epoch = 0; epoch < curves.size(0); ++epoch) {
      const double* row = host_values<double>(curves[epoch]);
      position.history.push_back({row[0], row[1], row[2]});
    }
    if (position.history.size() + (position.step > 0 ? 1 : 0) > options_.epochs) {
      refuse(
          fmt::format("this checkpoint is already past the {} epochs asked for", options_.epochs));
    }
    copy_state(file, stored, learner_.state());
    return position;
  }

  [[nodiscard]] bool is_due() const {
    return std::chrono::duration<double>(Clock::now() - saved_).count() >=
           options_.checkpoint_seconds;
  }

  void save(const Position& position) {
    if (options_.checkpoint.empty()) return;
    std::vector<double> curves;
    for (const Epoch& epoch : position.history) {
      curves.insert(curves.end(),
                    {epoch.training_loss, epoch.validation_loss, epoch.validation_accuracy});
    }
    NamedTensors state = learner_.state();
    state["training.identity"] = identity_;
    state["training.history"] =
        at::tensor(curves, at::kDouble).view({static_cast<std::int64_t>(curves.size() / 3), 3});
    state["training.step"] = at::scalar_tensor(static_cast<double>(position.step), at::kDouble);
    state["training.loss_sum"] = at::scalar_tensor(position.loss_sum, at::kDouble);
    save_state(options_.checkpoint, state);
    saved_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError({.file = options_.checkpoint.string(),
                      .cause = cause,
                      .remedy = "Name another file, or remove this one to train from the start."});
  }

  const Learner& learner_;
  const TrainOptions& options_;
  Tensor identity_;
  Clock::time_point saved_ = Clock::now();
};

/// Takes one step, and ends the epoch if it is the last.
void advance(Learner& learner, Position& position) {
  const std::size_t epoch = position.history.size();
  const double loss = learner.step(epoch, position.step);
  if (!std::isfinite(loss)) {
    throw InputError({.place = fmt::format("epoch {}, step {}", epoch + 1, position.step + 1),
                      .cause = "training diverged: the loss is no longer a number",
                      .remedy = "Lower the learning rate."});
  }
  position.loss_sum += loss;
  if (++position.step < learner.steps_per_epoch()) return;
  const Validation validation = learner.end_epoch();
  position.history.push_back(
      {position.loss_sum / position.step, validation.loss, validation.accuracy});
  position.step = 0;
  position.loss_sum = 0;
}

}  // namespace

History run_training(Learner& learner, const TrainOptions& options) {
  const std::size_t steps = learner.steps_per_epoch();
  if (options.epochs == 0 || steps == 0) {
    throw InputError({.cause = "training needs at least one epoch and one example"});
  }
  Position position;
  on_one_thread([&] {
    Checkpoint checkpoint(learner, options);
    position = checkpoint.resume();
    for (bool first = true; position.history.size() < options.epochs; first = false) {
      if (first || position.step == 0) learner.begin_epoch(position.history.size());
      advance(learner, position);
      const std::size_t done = position.history.size() * steps + position.step;
      const std::size_t total = options.epochs * steps;
      const bool canceled = options.progress && !options.progress(done, total);
      if (canceled || done == total || checkpoint.is_due()) checkpoint.save(position);
      if (canceled) throw Canceled();
    }
  });
  return position.history;
}

}  // namespace numerus::nets
