#pragma once

// The training loop of every study.

#include <cstddef>
#include <string>

#include "nets/tensors.hpp"
#include "numerus/nets/training.hpp"

namespace numerus::nets {

struct Validation {
  double loss = 0;
  double accuracy = 0;
};

/// A model with its optimizer and data. It draws all its randomness from streams keyed by the epoch
/// and step, so its tensors are the whole of its state.
class Learner {
 public:
  Learner() = default;
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  virtual ~Learner() = default;

  /// Text that changes with any option, precision or data that could change a step.
  [[nodiscard]] virtual std::string identity() const = 0;
  [[nodiscard]] virtual std::size_t steps_per_epoch() const = 0;
  /// The live tensors, into which a checkpoint is copied. They may change only in place.
  [[nodiscard]] virtual NamedTensors state() const = 0;

  /// Called again if training resumes within the epoch.
  virtual void begin_epoch(std::size_t /*epoch*/) {}
  /// Updates the model, and returns the loss before the update.
  virtual double step(std::size_t epoch, std::size_t step) = 0;
  virtual Validation end_epoch() = 0;
};

/// Calls the learner inside on_one_thread(). Throws InputError if the loss stops being finite.
History run_training(Learner& learner, const TrainOptions& options);

}  // namespace numerus::nets
