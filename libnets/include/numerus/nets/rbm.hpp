#pragma once

#include <armadillo>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "numerus/core/random.hpp"
#include "numerus/nets/compute.hpp"
#include "numerus/nets/readout.hpp"
#include "numerus/nets/training.hpp"

namespace numerus::nets {

/// The defaults are those of the Padova lab's networks (Testolin et al. 2013).
struct RbmOptions {
  std::size_t batch = 125;
  double learning_rate = 0.1;
  double weight_cost = 2e-4;
  double first_momentum = 0.5;  ///< For `first_epochs`, and then `momentum`.
  std::size_t first_epochs = 5;
  double momentum = 0.9;
  double weight_sd = 0.1;  ///< Of the first weights. Biases start at 0.
  std::uint64_t seed = default_seed;
};

/// A restricted Boltzmann machine, trained by one-step contrastive divergence. Only the first
/// hidden pass is sampled.
class Rbm {
 public:
  Rbm(std::size_t visible_units, std::size_t hidden_units, const RbmOptions& options = {},
      const Compute& compute = {});
  Rbm(Rbm&&) noexcept;
  Rbm& operator=(Rbm&&) noexcept;
  ~Rbm();

  /// Trains from the seed's first weights on visible units x examples, each value 0 to 1. The loss
  /// is the mean squared error of a reconstructed unit.
  History train(const arma::fmat& training, const arma::fmat& validation,
                const TrainOptions& options);

  /// The hidden units' probabilities, units x examples.
  [[nodiscard]] arma::fmat features(const arma::fmat& inputs) const;

  void save(const std::filesystem::path& file) const;
  /// Throws InputError unless the file holds the weights of a machine of this shape.
  void load(const std::filesystem::path& file);

 private:
  friend struct Dbn;
  struct Stack;
  struct State;
  std::unique_ptr<State> state_;
};

/// A deep belief network: machines from the bottom up, each reading the probabilities of the one
/// below.
struct Dbn {
  std::vector<Rbm> layers;

  /// The responses of the top layer, or of layer `depth` counted from 1: units x examples.
  [[nodiscard]] arma::fmat features(const arma::fmat& inputs) const;
  [[nodiscard]] arma::fmat features(const arma::fmat& inputs, std::size_t depth) const;

  /// As nets::classify() on the top layer's responses, which are never held whole.
  [[nodiscard]] arma::uvec classify(const Readout& readout, const arma::fmat& inputs) const;

  /// Trains `top` on the responses of the layers so far, which stay as they are, and adds it.
  History grow(Rbm top, const arma::fmat& training, const arma::fmat& validation,
               const TrainOptions& options);
};

}  // namespace numerus::nets
