#pragma once

#include <ATen/ATen.h>

namespace numerus::test {

/// A device that computes on the CPU, but is as strict as a GPU: an operator refuses tensors of two
/// devices, and its tensors are not is_cpu().
inline const at::Device simulated_gpu(at::DeviceType::PrivateUse1, 0);

/// How many operators it has run.
[[nodiscard]] std::size_t simulated_operators();

}  // namespace numerus::test
