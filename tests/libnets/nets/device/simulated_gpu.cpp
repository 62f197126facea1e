#include "simulated_gpu.hpp"

#include <atomic>

#include <ATen/EmptyTensor.h>
#include <ATen/native/CPUFallback.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>
#include <torch/csrc/api/include/torch/version.h>
#include <torch/library.h>

namespace numerus::test {
namespace {

using at::IntArrayRef;
using at::Tensor;
template <class T>
using Maybe = c10::optional<T>;

std::atomic<std::size_t> operators_run = 0;

struct SimulatedMemory final : at::Allocator {
#if TORCH_VERSION_MAJOR >= 2
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
  at::DataPtr allocate(std::size_t bytes) override {
#else
  [[nodiscard]] at::DataPtr allocate(std::size_t bytes) const override {
#endif
    void* values = c10::alloc_cpu(bytes);
    return {values, values, &c10::free_cpu, simulated_gpu};
  }
} memory;

const c10::DispatchKeySet keys(c10::DispatchKey::PrivateUse1);

/// The same memory, as a tensor of the CPU.
Tensor on_host(const Tensor& tensor) {
  if (!tensor.defined() || tensor.is_cpu()) return tensor;
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.scalar_type());
}

Tensor empty(IntArrayRef shape, Maybe<at::ScalarType> type, Maybe<at::Layout>, Maybe<at::Device>,
             Maybe<bool>, Maybe<at::MemoryFormat> format) {
  return at::detail::empty_generic(shape, &memory, keys, type.value_or(at::kFloat), format);
}

Tensor empty_strided(IntArrayRef shape, IntArrayRef strides, Maybe<at::ScalarType> type,
                     Maybe<at::Layout>, Maybe<at::Device>, Maybe<bool>) {
  return at::detail::empty_strided_generic(shape, strides, &memory, keys,
                                           type.value_or(at::kFloat));
}

Tensor copy_values(const Tensor& from, const Tensor& to, bool) {
  on_host(to).copy_(on_host(from));
  return to;
}

Tensor copy_and_resize(const Tensor& from, const Tensor& to) {
  if (to.sizes() != from.sizes()) to.set_data(at::empty(from.sizes(), to.options()));
  return copy_values(from, to, false);
}

/// As on a GPU, a single number may stay on the CPU.
void check_device(const c10::IValue& argument, std::string_view name) {
  if (argument.isTensorList()) {
    for (const Tensor& tensor : argument.toTensorVector()) check_device(tensor, name);
  } else if (argument.isTensor() && argument.toTensor().defined()) {
    const Tensor& tensor = argument.toTensor();
    TORCH_CHECK(!tensor.is_cpu() || tensor.dim() == 0, name, " was given tensors of two devices");
  }
}

void run_on_cpu(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  ++operators_run;
  const c10::FunctionSchema& schema = operation.schema();
  for (const c10::IValue& argument : torch::jit::last(stack, schema.arguments().size())) {
    check_device(argument, schema.name());
  }
  at::native::cpu_fallback(operation, stack);
}

// A convolution chooses its kernel by device, so the fallback is never asked.
Tensor convolution(const Tensor& maps, const Tensor& weight, const Maybe<Tensor>& bias,
                   IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, bool transposed,
                   IntArrayRef output_padding, std::int64_t groups) {
  for (const Tensor& tensor : {maps, weight, bias.value_or(maps)}) check_device(tensor, "conv2d");
  return at::convolution(on_host(maps), on_host(weight), on_host(bias.value_or(Tensor())), stride,
                         padding, dilation, transposed, output_padding, groups)
      .to(simulated_gpu);
}

std::tuple<Tensor, Tensor, Tensor> convolution_backward(const Tensor& slopes, const Tensor& maps,
                                                        const Tensor& weight, IntArrayRef stride,
                                                        IntArrayRef padding, IntArrayRef dilation,
                                                        bool transposed, IntArrayRef output_padding,
                                                        std::int64_t groups, std::array<bool, 3>) {
  const auto [of_maps, of_weight, of_bias] = at::convolution_backward(
      on_host(slopes), on_host(maps), on_host(weight), weight.sizes().slice(0, 1), stride, padding,
      dilation, transposed, output_padding, groups, {true, true, true});
  return {of_maps.to(simulated_gpu), of_weight.to(simulated_gpu), of_bias.to(simulated_gpu)};
}

// Views only rearrange sizes and strides, which the CPU's code does for any device.
void view_as_on_cpu(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  operation.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

/// One device with one stream, whose work is done at once, so that no event need be waited for.
struct Guard final : c10::impl::DeviceGuardImplInterface {
  [[nodiscard]] at::DeviceType type() const override { return simulated_gpu.type(); }
  [[nodiscard]] at::DeviceIndex deviceCount() const noexcept override { return 1; }
  [[nodiscard]] at::Device getDevice() const override { return simulated_gpu; }
  [[nodiscard]] at::Device exchangeDevice(at::Device) const override { return simulated_gpu; }
  void setDevice(at::Device) const override {}
  void uncheckedSetDevice(at::Device) const noexcept override {}
  [[nodiscard]] c10::Stream getStream(at::Device) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, simulated_gpu);
  }
  [[nodiscard]] c10::Stream exchangeStream(c10::Stream stream) const noexcept override {
    return stream;
  }
  void record(void**, const c10::Stream&, at::DeviceIndex, c10::EventFlag) const override {}
  void block(void*, const c10::Stream&) const override {}
} const guard;
const c10::impl::DeviceGuardImplRegistrar registrar(at::DeviceType::PrivateUse1, &guard);

#if TORCH_VERSION_MAJOR >= 2
// Autograd asks for the current accelerator, which must have a name and hooks.
struct Hooks final : at::PrivateUse1HooksInterface {
  Hooks() {
    c10::register_privateuse1_backend("simulated");
    at::RegisterPrivateUse1HooksInterface(this);
  }
  [[nodiscard]] bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
} hooks;
#endif

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("_copy_from", copy_values);
  library.impl("_copy_from_and_resize", copy_and_resize);
  library.impl("convolution_overrideable", convolution);
  library.impl("convolution_backward_overrideable", convolution_backward);
  for (const char* name : {"as_strided", "view", "_reshape_alias", "resize_"}) {
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<view_as_on_cpu>());
  }
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<run_on_cpu>());
}

}  // namespace

std::size_t simulated_operators() { return operators_run; }

}  // namespace numerus::test
