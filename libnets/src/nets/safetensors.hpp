#pragma once

#include <filesystem>
#include <string_view>

#include "nets/tensors.hpp"

namespace numerus::nets {

/// Such a file starts with eight bytes of length, and then JSON.
[[nodiscard]] inline bool is_safetensors(std::string_view bytes) {
  return bytes.size() > 8 && bytes[8] == '{';
}

/// The tensors of floats of 16 to 64 bits in the `bytes` of `file`. Others are left out.
///
/// Throws InputError if the header is damaged or does not fit the bytes.
[[nodiscard]] NamedTensors parse_safetensors(std::string_view bytes,
                                             const std::filesystem::path& file);

}  // namespace numerus::nets
