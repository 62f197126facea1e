#pragma once

#include <armadillo>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "numerus/core/random.hpp"
#include "numerus/nets/compute.hpp"

namespace numerus::nets {

enum class Initialization {
  pytorch,    ///< PyTorch's default: weights and biases uniform within 1 / sqrt(fan-in).
  he_normal,  ///< Weights normal with variance 2 / fan-in, and no biases (He et al. 2015).
};

struct AlexNetOptions {
  Initialization initialization = Initialization::pytorch;
  std::uint64_t seed = default_seed;
  /// If named, the weights come from this file of torch.save(dict(model.state_dict()), FILE).
  std::filesystem::path weights;
};

/// A layer whose responses are given, channel after channel and then row after row.
struct RecordedLayer {
  std::string name;  ///< "conv2" to "conv5".
  std::size_t channels = 0;
  std::size_t side = 0;

  [[nodiscard]] std::size_t units() const { return channels * side * side; }
};

/// The five convolutions of torchvision's AlexNet, for gray images.
class AlexNet {
 public:
  static constexpr std::size_t image_side = 227;

  /// Throws InputError if the file of weights has another form, lacks a layer, or holds a wrong
  /// shape or a value that is not finite.
  explicit AlexNet(const AlexNetOptions& options = {}, const Compute& compute = {});
  AlexNet(AlexNet&&) noexcept;
  AlexNet& operator=(AlexNet&&) noexcept;
  ~AlexNet();

  [[nodiscard]] static std::vector<RecordedLayer> layers();
  /// Of all layers() together.
  [[nodiscard]] static std::size_t units();

  /// Sets `responses` to units x images: each of layers() in turn, after its ReLU. `images` is
  /// pixels x images, and each stands for three equal color channels. On the CPU, the response to
  /// an image does not depend on the others. Passing the same `responses` again reuses its memory.
  ///
  /// Throws InputError if the images have another size.
  void respond(const arma::fmat& images, arma::fmat& responses) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace numerus::nets
