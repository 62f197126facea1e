#pragma once

#include <armadillo>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>

#include "numerus/core/random.hpp"
#include "numerus/nets/compute.hpp"
#include "numerus/nets/readout.hpp"
#include "numerus/nets/training.hpp"

namespace numerus::nets {

/// The defaults are those of Creatore, Sabathiel and Solstad (2021).
struct HcnnOptions {
  std::size_t side = 28;  ///< Of the square images; a multiple of 4.
  std::size_t dense_units = 90;
  std::size_t classes = 10;
  double dropout = 0.25;
  std::size_t batch = 128;
  double learning_rate = 5e-4;
  double smoothing = 0.7;  ///< Of RMSProp's mean square, which the paper calls the decay rate.
  std::uint64_t seed = default_seed;
  /// Follows the authors' code where it departs from their text: pixels are scaled to 255, the
  /// second convolution is not padded, dropout comes before the sigmoid, the loss takes the softmax
  /// twice, every epoch has one order, and the last epoch's weights are kept.
  bool authors_code = false;
};

/// The hierarchical convolutional network: 8 filters of 5 x 5 and 64 of 3 x 3, each with ReLU and
/// 2 x 2 pooling, then a dense sigmoid layer and a softmax.
class Hcnn {
 public:
  explicit Hcnn(const HcnnOptions& options = {}, const Compute& compute = {});
  Hcnn(Hcnn&&) noexcept;
  Hcnn& operator=(Hcnn&&) noexcept;
  ~Hcnn();

  /// Trains from the seed's first weights. Accuracy jumps between epochs, so the network keeps the
  /// weights of the first epoch that did best on `validation`. The history has every epoch.
  History train(const Examples& training, const Examples& validation, const TrainOptions& options);

  /// The dense layer's responses, units x images, to `images` (pixels x images, 0 to 1).
  [[nodiscard]] arma::fmat features(const arma::fmat& images) const;
  /// The softmax over those responses.
  [[nodiscard]] Readout readout() const;

  void save(const std::filesystem::path& file) const;
  /// Throws InputError unless the file holds the weights of a network of this shape.
  void load(const std::filesystem::path& file);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace numerus::nets
