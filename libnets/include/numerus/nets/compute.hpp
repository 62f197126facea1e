#pragma once

#include <string>

namespace numerus::nets {

enum class Device { cpu, cuda };

/// The type that large products take in. Weights, sums and optimizers are always 32-bit floats.
enum class Precision {
  automatic,  ///< bfloat16 where the processor multiplies it natively, else float32.
  float32,
  bfloat16,
};

/// Where and how a network runs.
struct Compute {
  Device device = Device::cpu;
  Precision precision = Precision::automatic;
  /// Zero uses every core. On one processor model, the result is the same for any count.
  unsigned threads = 0;
};

/// `compute` with an automatic precision and thread count settled.
///
/// Throws InputError if the device or the precision is not to be had here.
[[nodiscard]] Compute resolved(Compute compute);

/// Such as "LibTorch 1.13.1".
[[nodiscard]] std::string framework_version();

}  // namespace numerus::nets
