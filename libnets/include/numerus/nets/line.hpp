#pragma once

#include <armadillo>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "numerus/core/random.hpp"
#include "numerus/nets/compute.hpp"
#include "numerus/nets/training.hpp"

namespace numerus::nets {

/// AlexNet's first two convolutions. Each matrix has a column per filter, in PyTorch's order.
struct PretrainedFront {
  std::array<arma::fmat, 2> weights;
  std::array<arma::fmat, 2> biases;
};

/// Reads torchvision's AlexNet, as safetensors or from torch.save(dict(model.state_dict()), FILE).
///
/// Throws InputError if the file has another form, or a layer is missing or of the wrong shape.
[[nodiscard]] PretrainedFront read_pretrained_front(const std::filesystem::path& file);

/// What the classifier sees of the embeddings before and after an action.
enum class ClassifierInput { all, no_difference, difference_only };

/// The defaults are those of Rabiichuk (2022).
struct LineOptions {
  std::size_t side = 227;  ///< Of the square images, from 40 to 512.
  /// Scales the convolutions' 64, 192, 256 and 128 filters; above 0 and at most 2.
  double width = 1;
  std::size_t dimensions = 2;  ///< Of the embedding, up to 1024.
  ClassifierInput input = ClassifierInput::all;
  /// Stays frozen, at its full width. Without it these layers start at random and learn too.
  std::optional<PretrainedFront> front;
  std::uint64_t seed = default_seed;
};

/// A run of scenes, with the action that led from each to the next.
struct Episode {
  arma::fmat images;   ///< Pixels x images, gray from 0 to 1. Each is encoded once.
  arma::uvec scenes;   ///< The column of `images` that shows each scene.
  arma::uvec actions;  ///< One fewer than the scenes. Each is 0, 1 or 2.
};

/// What a network learns from.
struct Lessons {
  /// The episode of a step, counted from 0 through all epochs. It must depend on nothing else.
  std::function<Episode(std::size_t step)> episode;
  std::string identity;  ///< Text that changes whenever the episodes would.
  Episode validation;
  std::size_t steps_per_epoch = 30;
  double learning_rate = 1e-4;  ///< Of Adam.
  /// Keeps the mean of the weights over the last epoch, taken at up to 20 even steps. Small batches
  /// at a constant rate jostle the weights, so that those of the last step are a matter of luck.
  /// The history is that of the moving weights either way.
  bool average_last_epoch = false;
};

/// Activation maximization, with the regularizers of Yosinski et al. (2015).
struct AscentOptions {
  std::size_t steps = 200;
  double rate = 0.02;  ///< The root mean square of a step, in pixel values.
  double decay = 0;    ///< The share of each pixel that a step takes away.
  double blur_sd = 0;  ///< Of a Gaussian blur after every fourth step, in pixels.
};

/// The Siamese network of Kondapaneni and Perona (2020). One encoder embeds the scenes before and
/// after an action, and a classifier names the action. It is never told a number.
///
/// Every function throws InputError if a shape does not fit the options.
class LineNetwork {
 public:
  explicit LineNetwork(const LineOptions& options = {}, const Compute& compute = {});
  LineNetwork(LineNetwork&&) noexcept;
  LineNetwork& operator=(LineNetwork&&) noexcept;
  ~LineNetwork();

  /// Trains from the seed's first weights.
  History train(const Lessons& lessons, const TrainOptions& options);

  /// Images x dimensions, of `images` (pixels x images).
  [[nodiscard]] arma::mat embed(const arma::fmat& images) const;
  /// The most probable action between the embeddings in each row of `before` and of `after`.
  [[nodiscard]] arma::uvec name_actions(const arma::mat& before, const arma::mat& after) const;
  /// The pixels, from 0 to 1, that gradient ascent finds to push the embedding along `direction`.
  [[nodiscard]] arma::fvec maximize(const arma::vec& direction,
                                    const AscentOptions& options = {}) const;

  void save(const std::filesystem::path& file) const;
  void load(const std::filesystem::path& file);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace numerus::nets
