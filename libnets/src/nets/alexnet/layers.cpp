#include "nets/alexnet/layers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <string>

#include "nets/tensor_file.hpp"
#include "numerus/core/error.hpp"

namespace numerus::nets {
namespace {

constexpr const char* how_to_save =
    "Save torchvision's AlexNet with torch.save(dict(model.state_dict()), FILE).";

std::string shape_text(at::IntArrayRef shape) {
  return shape.empty() ? "a single number" : fmt::format("{}", fmt::join(shape, " x "));
}

/// What the file holds instead, which shows a prefix such as "module." at a glance.
std::string names_text(const NamedTensors& tensors) {
  if (tensors.empty()) return "no tensors";
  std::vector<std::string> names;
  for (const auto& entry : tensors) {
    names.push_back(names.size() < 4 ? "'" + entry.first + "'" : "...");
    if (names.size() > 4) break;
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

Tensor checked_tensor(const std::filesystem::path& file, const NamedTensors& tensors,
                      const std::string& name, at::IntArrayRef shape) {
  const auto found = tensors.find(name);
  if (found == tensors.end()) {
    throw InputError({.file = file.string(),
                      .cause = fmt::format("AlexNet's '{}' is missing; the file holds {}", name,
                                           names_text(tensors)),
                      .remedy = how_to_save});
  }
  const auto refusal = [&](const std::string& cause) {
    return InputError(
        {.file = file.string(), .place = "'" + name + "'", .cause = cause, .remedy = how_to_save});
  };
  const Tensor& tensor = found->second;
  if (tensor.sizes() != shape) {
    throw refusal(fmt::format("its shape is {}, but AlexNet's is {}", shape_text(tensor.sizes()),
                              shape_text(shape)));
  }
  if (!tensor.is_floating_point() || tensor.layout() != at::kStrided) {
    throw refusal("it is not a dense tensor of floating-point numbers");
  }
  Tensor values = tensor.detach().to(at::kFloat).contiguous();
  if (!values.isfinite().all().item<bool>()) throw refusal("it holds values that are not finite");
  return values;
}

}  // namespace

std::vector<AlexNetWeights> read_alexnet_weights(const std::filesystem::path& file,
                                                 std::size_t count) {
  const NamedTensors tensors = read_tensors(file);
  std::vector<AlexNetWeights> weights;
  for (std::size_t index = 0; index < count; ++index) {
    const AlexNetLayer& layer = alexnet_layers.at(index);
    const std::string name = layer.name;
    weights.push_back({checked_tensor(file, tensors, name + ".weight",
                                      {layer.outputs, layer.inputs, layer.kernel, layer.kernel}),
                       checked_tensor(file, tensors, name + ".bias", {layer.outputs})});
  }
  return weights;
}

std::vector<AlexNetWeights> random_alexnet_weights(Initialization initialization,
                                                   std::uint64_t seed) {
  std::vector<AlexNetWeights> weights;
  for (const AlexNetLayer& layer : alexnet_layers) {
    RandomStream random(seed, "AlexNet weights", weights.size());
    const std::array shape = {layer.outputs, layer.inputs, layer.kernel, layer.kernel};
    const double scale = 1 / std::sqrt(layer.inputs * layer.kernel * layer.kernel);
    if (initialization == Initialization::pytorch) {
      weights.push_back(
          {uniform_tensor(shape, scale, random), uniform_tensor({layer.outputs}, scale, random)});
    } else {
      weights.push_back(
          {normal_tensor(shape, std::sqrt(2) * scale, random), at::zeros({layer.outputs})});
    }
  }
  return weights;
}

Tensor for_gray_images(const Tensor& weight) { return weight.sum(1, /*keepdim=*/true); }

}  // namespace numerus::nets
