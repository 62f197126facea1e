#include "nets/safetensors.hpp"

#include "../targets.hpp"

namespace numerus::fuzz {

void safetensors(std::string_view bytes) {
  if (nets::is_safetensors(bytes)) static_cast<void>(nets::parse_safetensors(bytes, "weights"));
}

}  // namespace numerus::fuzz
