// libFuzzer's entry. NUMERUS_FUZZ_TARGET names the parser; see tests/long/fuzz.sh.

#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "numerus/core/error.hpp"
#include "targets.hpp"

namespace numerus::fuzz {

std::string saved(const std::filesystem::path& name, std::string_view bytes) {
  std::filesystem::remove(name);  // Some file systems flush a file that is truncated.
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

std::vector<std::string> pieces(std::string_view bytes, std::size_t count) {
  std::vector<std::string> found;
  while (found.size() + 1 < count) {
    found.emplace_back(bytes.substr(0, bytes.find('\f')));
    bytes.remove_prefix(std::min(bytes.size(), found.back().size() + 1));
  }
  found.emplace_back(bytes);
  return found;
}

}  // namespace numerus::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("NUMERUS_FUZZ_TARGET");
  static const auto target = numerus::fuzz::targets().at(name == nullptr ? "" : name);
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const numerus::InputError&) {
    return 0;
  }
  return 0;
}
