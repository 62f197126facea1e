#pragma once

#include <armadillo>
#include <cstddef>
#include <filesystem>
#include <vector>

#include "numerus/core/progress.hpp"

namespace numerus::nets {

/// Inputs with their classes.
struct Examples {
  arma::fmat inputs;  ///< Values x examples. An image is a column, row after row.
  arma::uvec labels;  ///< Counted from 0.
};

struct TrainOptions {
  /// In all, with those that a checkpoint already holds.
  std::size_t epochs = 1;
  /// If named, the state of training is saved here as it goes, and at the end or when canceled.
  /// Training resumes from it and ends bit for bit as an unbroken run would. A checkpoint of
  /// another model, other data or more epochs throws InputError and is left as it is.
  std::filesystem::path checkpoint;
  /// The least time between two checkpoints.
  double checkpoint_seconds = 10;
  /// Counts steps.
  Progress progress;
};

/// A point of the learning curves.
struct Epoch {
  double training_loss = 0;    ///< The mean over its steps.
  double validation_loss = 0;  ///< After its last step.
  /// The share of validation examples classified rightly; NaN for a model with no classes.
  double validation_accuracy = 0;
};

using History = std::vector<Epoch>;

}  // namespace numerus::nets
