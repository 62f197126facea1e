#include "nets/safetensors.hpp"

#include <array>
#include <cstring>

#include <nlohmann/json.hpp>

#include "numerus/core/error.hpp"

namespace numerus::nets {

NamedTensors parse_safetensors(std::string_view bytes, const std::filesystem::path& file) {
  const auto damaged = [&](const std::string& what) {
    return InputError({.file = file.string(),
                       .cause = "this safetensors file is cut short or damaged, in " + what,
                       .remedy = "Download or save it again."});
  };
  const std::map<std::string, at::ScalarType> types = {
      {"F64", at::kDouble}, {"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16}};
  std::uint64_t header_size = 0;
  std::memcpy(&header_size, bytes.data(), sizeof header_size);
  bytes.remove_prefix(sizeof header_size);
  if (header_size > bytes.size()) throw damaged("its header");
  const std::string_view values = bytes.substr(header_size);

  NamedTensors tensors;
  try {
    const auto header = nlohmann::json::parse(bytes.substr(0, header_size));
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") continue;
      const auto type = types.find(entry.at("dtype").get<std::string>());
      if (type == types.end()) continue;
      const auto shape = entry.at("shape").get<std::vector<std::int64_t>>();
      const auto [first, end] = entry.at("data_offsets").get<std::array<std::uint64_t, 2>>();
      // As a double, a damaged shape cannot overflow into the right size.
      auto size = static_cast<double>(at::elementSize(type->second));
      for (const std::int64_t length : shape) size *= static_cast<double>(length);
      if (first > end || end > values.size() || size != static_cast<double>(end - first)) {
        throw damaged("'" + name + "'");
      }
      const Tensor& tensor = tensors[name] = at::empty(shape, type->second);
      values.copy(static_cast<char*>(host_values(tensor)), end - first, first);
    }
  } catch (const nlohmann::json::exception&) {
    throw damaged("its header");
  } catch (const c10::Error&) {
    throw damaged("a tensor's shape");
  }
  return tensors;
}

}  // namespace numerus::nets
