#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace numerus::fuzz {

/// Hands some bytes to a parser. It may throw InputError; any other way to fail is a finding.
using Target = void (*)(std::string_view bytes);

/// The one target that needs LibTorch.
void safetensors(std::string_view bytes);

/// By name, which is also that of the target's folder of seeds.
[[nodiscard]] const std::map<std::string, Target>& targets();

/// Writes a file in the working folder, and returns its name.
std::string saved(const std::filesystem::path& name, std::string_view bytes);

/// Several inputs in one: exactly `count` pieces, which form feeds divide.
[[nodiscard]] std::vector<std::string> pieces(std::string_view bytes, std::size_t count);

}  // namespace numerus::fuzz
