#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

namespace numerus::app {

/// Keeps keys in the order they were added. Include <nlohmann/json.hpp> to build or read one.
using Json = nlohmann::ordered_json;

/// Indented, with a final newline. Numbers read back exactly, and NaN becomes null.
[[nodiscard]] std::string json_text(const Json& json);

}  // namespace numerus::app
