#include "nets/tensor_file.hpp"

#include <optional>

#include <ATen/EmptyTensor.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <torch/csrc/jit/serialization/pickle.h>

#include "nets/safetensors.hpp"
#include "numerus/core/error.hpp"
#include "numerus/tables/files.hpp"

namespace numerus::nets {

namespace {

constexpr std::int64_t state_format_version = 1;
constexpr const char* version_key = "format_version";
constexpr const char* checksum_key = "checksum";

/// LibTorch takes a file's word for a tensor's extent.
bool lies_in_its_storage(const Tensor& tensor) {
  return at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.itemsize(),
                                          tensor.storage_offset()) <= tensor.storage().nbytes();
}

/// Nothing unless the bytes are a dict of tensors.
std::optional<NamedTensors> unpickled(const std::string& bytes) {
  try {
    const c10::IValue value = torch::jit::pickle_load({bytes.begin(), bytes.end()});
    NamedTensors tensors;
    for (const auto& entry : value.toGenericDict()) {
      const Tensor& tensor = entry.value().toTensor();
      if (!lies_in_its_storage(tensor)) return std::nullopt;
      tensors[entry.key().toStringRef()] = tensor.detach().cpu();
    }
    return tensors;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

/// LibTorch does not check the CRCs of its archives.
Tensor checksum_of(const NamedTensors& state) {
  std::string text;
  for (const auto& [name, tensor] : state) text += name + fingerprint(tensor);
  return text_tensor(tables::hash_bytes(text));
}

std::string shape_text(const Tensor& tensor) {
  return fmt::format("[{}]", fmt::join(tensor.sizes(), ", "));
}

}  // namespace

Tensor text_tensor(const std::string& text) {
  return at::tensor(std::vector<std::uint8_t>(text.begin(), text.end()), at::kByte);
}

NamedTensors read_tensors(const std::filesystem::path& file) {
  std::optional<NamedTensors> tensors;
  on_one_thread([&] {
    const std::string bytes = tables::read_file(file);
    tensors = is_safetensors(bytes) ? parse_safetensors(bytes, file) : unpickled(bytes);
  });
  if (tensors) return *tensors;
  throw InputError({.file = file.string(),
                    .cause = "this is neither safetensors nor a plain dict of tensors from PyTorch",
                    .remedy = "In Python, with the model on the CPU, save it as: "
                              "torch.save(dict(model.state_dict()), FILE)"});
}

void save_state(const std::filesystem::path& file, const NamedTensors& state) {
  on_one_thread([&] {
    NamedTensors stored;
    // A view would bring its whole storage.
    for (const auto& [name, tensor] : state) {
      stored[name] = tensor.detach().cpu().clone(at::MemoryFormat::Contiguous);
    }
    stored[version_key] = at::scalar_tensor(state_format_version, at::kLong);
    c10::Dict<std::string, Tensor> dict;
    for (const auto& [name, tensor] : stored) dict.insert(name, tensor);
    dict.insert(checksum_key, checksum_of(stored));
    const std::vector<char> bytes = torch::jit::pickle_save(dict);
    tables::write_file(file, {bytes.data(), bytes.size()});
  });
}

NamedTensors read_state(const std::filesystem::path& file) {
  NamedTensors stored;
  on_one_thread([&] {
    stored = unpickled(tables::read_file(file)).value_or(NamedTensors());
    const auto version = stored.find(version_key);
    if (version != stored.end() && version->second.numel() == 1 &&
        version->second.item<double>() > state_format_version) {
      throw InputError({.file = file.string(),
                        .cause = fmt::format("its format is version {}, and this Numerus reads {}",
                                             version->second.item<double>(), state_format_version),
                        .remedy = "Use the newer Numerus that wrote it."});
    }
    const auto checksum = stored.extract(checksum_key);
    if (!checksum || fingerprint(checksum.mapped()) != fingerprint(checksum_of(stored))) {
      throw InputError({.file = file.string(),
                        .cause = "this is damaged, or is not a network that Numerus saved",
                        .remedy = "Restore it from a copy, or remove it and train again."});
    }
  });
  return stored;
}

void copy_state(const std::filesystem::path& file, const NamedTensors& stored,
                const NamedTensors& state) {
  for (const auto& [name, tensor] : state) {
    const auto found = stored.find(name);
    if (found == stored.end()) {
      throw InputError({.file = file.string(),
                        .cause = fmt::format("it has no '{}', so it is of another model", name)});
    }
    if (found->second.sizes() != tensor.sizes()) {
      throw InputError({.file = file.string(),
                        .cause = fmt::format("its '{}' has the shape {}, and this model's has {}",
                                             name, shape_text(found->second), shape_text(tensor))});
    }
  }
  on_one_thread([&] {
    for (const auto& [name, tensor] : state) tensor.detach().copy_(stored.at(name));
  });
}

void load_state(const std::filesystem::path& file, const NamedTensors& state) {
  copy_state(file, read_state(file), state);
}

}  // namespace numerus::nets
