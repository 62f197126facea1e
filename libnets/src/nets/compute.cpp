#include "numerus/nets/compute.hpp"

#include <torch/version.h>

#include "nets/device.hpp"
#include "nets/kernels/product.hpp"
#include "numerus/core/error.hpp"
#include "numerus/core/threads.hpp"

namespace numerus::nets {

Compute resolved(Compute compute) {
  compute.threads = thread_count(compute.threads);
  const bool on_gpu = compute.device == Device::cuda;
  if (on_gpu && !gpu()) {
    throw InputError({.cause = "the device cuda was asked for, but " + framework_version() +
                               " finds no GPU here",
                      .remedy = "Use the device cpu. A GPU needs an NVIDIA driver, and Numerus "
                                "built against a LibTorch with CUDA."});
  }
  const bool native = !on_gpu && processor_has_bfloat16();
  if (compute.precision == Precision::automatic) {
    compute.precision = native ? Precision::bfloat16 : Precision::float32;
  }
  if (compute.precision == Precision::bfloat16 && !on_gpu && !native) {
    throw InputError({.cause = "bfloat16 was asked for, but this processor has no such products",
                      .remedy = "Use the precision float32."});
  }
  return compute;
}

std::string framework_version() { return "LibTorch " TORCH_VERSION; }

}  // namespace numerus::nets
