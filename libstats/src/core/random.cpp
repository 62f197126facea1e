#include "numerus/core/random.hpp"

#include <cmath>

namespace numerus {

RandomStream::RandomStream(std::uint64_t seed, std::string_view purpose, std::uint64_t index)
    : state_(seed) {
  for (const char letter : purpose) state_ = bits() ^ static_cast<unsigned char>(letter);
  state_ = bits() ^ index;
  state_ = bits();
}

std::uint64_t RandomStream::bits() {
  std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

std::uint64_t RandomStream::below(std::uint64_t limit) {
  // The high half of bits x limit, less the few draws that would bias it (Lemire 2019).
  for (;;) {
    const __uint128_t product = static_cast<__uint128_t>(bits()) * limit;
    const auto low = static_cast<std::uint64_t>(product);
    if (low >= limit || low >= -limit % limit) return static_cast<std::uint64_t>(product >> 64);
  }
}

double RandomStream::uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

double RandomStream::normal() {
  if (std::exchange(has_spare_normal_, false)) return spare_normal_;
  // Marsaglia's polar method gives two draws at a time.
  for (;;) {
    const double x = 2 * uniform() - 1;
    const double y = 2 * uniform() - 1;
    const double radius_squared = x * x + y * y;
    if (radius_squared >= 1 || radius_squared == 0) continue;
    const double scale = std::sqrt(-2 * std::log(radius_squared) / radius_squared);
    spare_normal_ = y * scale;
    has_spare_normal_ = true;
    return x * scale;
  }
}

}  // namespace numerus
