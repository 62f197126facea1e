#include "nets/device.hpp"

#include <torch/cuda.h>

namespace numerus::nets {

std::optional<at::Device>& gpu() {
  static auto found =
      torch::cuda::is_available() ? std::optional(at::Device(at::kCUDA, 0)) : std::nullopt;
  return found;
}

at::Device device_of(const Compute& compute) {
  const std::optional<at::Device> device = compute.device == Device::cuda ? gpu() : at::kCPU;
  if (!device) throw std::logic_error("a device was used before it was resolved");
  return *device;
}

void* host_values(const at::Tensor& tensor) {
  if (!tensor.is_cpu()) throw std::logic_error("the CPU was asked to read a GPU's memory");
  return tensor.data_ptr();
}

}  // namespace numerus::nets
