#pragma once

// The convolutions of torchvision's AlexNet: their shapes, and their weights from a file.

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "nets/tensors.hpp"
#include "numerus/nets/alexnet.hpp"

namespace numerus::nets {

/// A ReLU follows each convolution.
struct AlexNetLayer {
  const char* name;  ///< In torchvision's state_dict, before ".weight" and ".bias".
  std::int64_t inputs;
  std::int64_t outputs;
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t padding;
  bool pooled;  ///< Whether the next convolution reads it through a max-pool of 3, stride 2.
};

inline constexpr std::array<AlexNetLayer, 5> alexnet_layers = {{
    {"features.0", 3, 64, 11, 4, 2, true},
    {"features.3", 64, 192, 5, 1, 2, true},
    {"features.6", 192, 384, 3, 1, 1, false},
    {"features.8", 384, 256, 3, 1, 1, false},
    {"features.10", 256, 256, 3, 1, 1, false},
}};

/// Dense 32-bit floats on the CPU.
struct AlexNetWeights {
  Tensor weight;  ///< Outputs x inputs x kernel x kernel.
  Tensor bias;
};

/// The first `count` convolutions in a file that read_tensors() takes. Other tensors are ignored.
///
/// Throws InputError if the file has another form, a layer is missing, a shape is wrong, or a value
/// is not a finite floating-point number.
[[nodiscard]] std::vector<AlexNetWeights> read_alexnet_weights(const std::filesystem::path& file,
                                                               std::size_t count);

/// All five convolutions, untrained.
[[nodiscard]] std::vector<AlexNetWeights> random_alexnet_weights(Initialization initialization,
                                                                 std::uint64_t seed);

/// The first layer's weight for one input channel: it responds to a gray image as the original does
/// to three copies of that image.
[[nodiscard]] Tensor for_gray_images(const Tensor& weight);

}  // namespace numerus::nets
