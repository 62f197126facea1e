#pragma once

// A padded convolution, 2 x 2 max pooling and ReLU in one pass on the CPU, for layers with so few
// channels that vectors across them would be mostly empty. Here the vectors run across images.

#include <cstdint>

namespace numerus::nets {

/// Inputs are channels x height x width x images, and outputs filters x height/2 x width/2 x
/// images. Weights are filters x channels x kernel x kernel. The kernel is odd, the height and
/// width even.
struct ConvolutionShape {
  std::int64_t channels = 0;
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t images = 0;
  std::int64_t filters = 0;
  std::int64_t kernel = 0;
};

struct PooledConvolution {
  ConvolutionShape shape;
  float* inputs = nullptr;
  float* weights = nullptr;
  std::uint8_t* corners = nullptr;  ///< One for each output; forward() leaves it for backward().

  void forward(const float* bias, float* outputs) const;
  /// Adds to each of the three gradients. That of the inputs may be null.
  void backward(const float* slopes, float* of_inputs, float* of_weights, float* of_bias) const;
};

}  // namespace numerus::nets
