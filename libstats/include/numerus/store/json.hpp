#pragma once

#include <cstdint>
#include <string>

#include <nlohmann/json_fwd.hpp>

namespace numerus {

/// Keeps keys in the order they were added. Include <nlohmann/json.hpp> to build or read one.
using Json = nlohmann::ordered_json;

/// Indented, with a final newline. Numbers read back exactly, and NaN becomes null.
[[nodiscard]] std::string json_text(const Json& json);

/// Throws the JSON library's type error for anything but a whole number of 0 or more. Its own get()
/// would cut 3.7 to 3, and is undefined for 1e21.
template <class AnyJson>
[[nodiscard]] std::uint64_t whole_number(const AnyJson& json) {
  return json.template get_ref<const std::uint64_t&>();
}

}  // namespace numerus
