#pragma once

// The seam between the CPU and a GPU. Only device_of() names a device, and only host_values() hands
// a tensor's memory to code that is not LibTorch's. tests/layers.cmake holds libnets to that.

#include <optional>
#include <stdexcept>

#include <ATen/ATen.h>

#include "numerus/nets/compute.hpp"

namespace numerus::nets {

/// What Device::cuda stands for; empty without a GPU. Tests put a simulated one here.
[[nodiscard]] std::optional<at::Device>& gpu();

/// `compute` must be resolved.
[[nodiscard]] at::Device device_of(const Compute& compute);

/// Throws std::logic_error unless the tensor is on the CPU.
[[nodiscard]] void* host_values(const at::Tensor& tensor);

/// Also throws it for a tensor of another type.
template <class T>
[[nodiscard]] T* host_values(const at::Tensor& tensor) {
  if (!tensor.dtype().Match<T>()) throw std::logic_error("a tensor was read as another type");
  return static_cast<T*>(host_values(tensor));
}

}  // namespace numerus::nets
